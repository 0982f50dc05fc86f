// SPDX-License-Identifier: GPL-2.0

//! PMUs for a block of up to 15 counters that the whole system shares, such as a DDR monitor.
//!
//! A driver implements four traits:
//!
//! - [`Signal`]: what a counter can be set to, and which counters can do that.
//! - [`Catalog`]: the events that users can ask for.
//! - [`Block`]: the register sequences.
//! - [`Driver`]: which devices to bind to, and what each needs.
//!
//! This layer does the rest:
//!
//! - It hands out counters, shares one among equal events, and refuses groups that cannot fit.
//! - It widens the counters to 64 bits, and collects them from a timer before they overflow.
//! - It keeps all events and the interrupt on one CPU, and moves them when that CPU goes offline.
//! - It runs the clocks and the timer only while events are open, and restores the block after
//!   suspend.
//! - It offers the event `overruns`, which counts each time that counts were lost, and sets up a
//!   block again that has stopped.
//! - It serialises the driver's methods, and turns away a read that interrupts one.
//!
//! # Examples
//!
//! A whole driver, for four counters that wrap, each with a register that selects its signal:
//!
//! ```
//! use kernel::prelude::*;
//! use rust_perf::uncore::prelude::*;
//!
//! register! {
//!     SELECT(u32)[4] @ 0x00 {
//!         31:31 enable => bool;
//!         7:0 code;
//!     }
//!     COUNT(u32)[4] @ 0x10 {}
//! }
//!
//! const EVENT: Field = Field::new("event", Word::Config, 0..=7);
//!
//! #[derive(Clone, Copy, Default, PartialEq)]
//! struct Code(u8);
//!
//! impl uncore::Signal for Code {
//!     const COUNTERS: usize = 4;
//!
//!     fn counters(self) -> CounterSet {
//!         CounterSet::range(0..4)
//!     }
//! }
//!
//! struct Events;
//!
//! impl Catalog for Events {
//!     type Request = Code;
//!
//!     const FORMAT: &'static [Field] = &[EVENT];
//!
//!     fn publish(&self, files: &mut Files, _dev: &Device) -> Result {
//!         files.events(EVENT, [("reads", 1u8), ("writes", 2)])
//!     }
//!
//!     fn decode(&self, config: &Config) -> Option<Code> {
//!         Some(Code(config.get(EVENT) as u8))
//!     }
//!
//!     // At 1 GHz a counter wraps in 4.3 s.
//!     fn period(&self, _code: Code) -> Delta {
//!         Delta::from_secs(2)
//!     }
//! }
//!
//! struct Monitor<'bound>(Registers<'bound, 0x20>);
//!
//! impl Monitor<'_> {
//!     // The remainder proves to the compiler that the register exists.
//!     fn select(&self, counter: usize, code: Option<Code>) {
//!         let select = SELECT::zeroed().with_enable(code.is_some());
//!         self.0.write(SELECT::at(counter % 4), select.with_code(code.unwrap_or_default().0));
//!     }
//!
//!     fn count(&self, counter: usize) -> u64 {
//!         self.0.read(COUNT::at(counter % 4)).into_raw().into()
//!     }
//! }
//!
//! impl Block for Monitor<'_> {
//!     type Signal = Code;
//!
//!     fn try_out(&mut self) -> bool {
//!         self.select(0, Some(Code(1)));
//!         let obeys = self.0.read(SELECT::at(0)).code().get() == 1;
//!         (0..4).for_each(|counter| self.select(counter, None));
//!         obeys
//!     }
//!
//!     fn program(&mut self, counters: &mut Counters<Code>, change: Change) {
//!         for counter in change.before - change.after {
//!             self.select(counter, None);
//!         }
//!         for counter in change.after - change.kept {
//!             self.select(counter, Some(counters.signal(counter)));
//!             counters.restart(counter, self.count(counter));
//!         }
//!     }
//!
//!     fn read(&mut self, counters: &mut Counters<Code>, wanted: impl Iterator<Item = usize>) {
//!         wanted.for_each(|counter| counters.record(counter, self.count(counter)));
//!     }
//!
//!     fn collect(&mut self, counters: &mut Counters<Code>) -> Result {
//!         self.read(counters, counters.running());
//!         Ok(())
//!     }
//! }
//!
//! kernel::of_device_table!(OF_TABLE, (), [(DeviceId::new(c"vendor,bus-pmu"), ())]);
//!
//! struct BusPmu;
//!
//! #[vtable]
//! impl uncore::Driver for BusPmu {
//!     type IdInfo = ();
//!     type Catalog = Events;
//!     type Block<'bound> = Monitor<'bound>;
//!
//!     const OF_ID_TABLE: Option<IdTable<()>> = Some(&OF_TABLE);
//!
//!     fn probe<'bound>(setup: &mut Setup<'bound>, _: &()) -> Result<(Events, Monitor<'bound>)> {
//!         setup.numbered_name("bus")?;
//!         Ok((Events, Monitor(setup.registers()?)))
//!     }
//! }
//!
//! rust_perf::module_uncore_driver! {
//!     type: BusPmu,
//!     name: "bus_pmu",
//!     description: "Bus monitor",
//!     license: "GPL",
//! }
//! # fn main() {}
//! ```

mod allocator;
mod bank;
mod claim;
mod clocks;
mod counter_set;
mod counters;
mod driver;
mod engine;
mod lock;
mod owner;
pub mod prelude;
mod registers;
mod setup;
mod timer;
mod users;

pub use self::{
    counter_set::CounterSet,
    counters::Counters,
    driver::{
        Adapter,
        Driver, //
    },
    registers::Registers,
    setup::Setup, //
};
use crate::prelude::*;
use core::iter;
use kernel::{
    device::Device,
    prelude::*,
    time::Delta, //
};

/// All that one counter can be set to count. Events with equal signals share a counter.
pub trait Signal: Copy + Default + PartialEq + Send + Sync {
    /// All counter numbers are below this, which is at most [`CounterSet::CAPACITY`].
    const COUNTERS: usize;

    /// The width at which a counter wraps, from 1 to 64.
    const BITS: u32 = 32;

    /// The counters that can count this signal. For any two signals these must be the same or
    /// have none in common, because counters are handed out first come, first served.
    fn counters(self) -> CounterSet;

    /// What the signal needs in a register that counters share, such as a filter. Signals that need
    /// different values take turns.
    #[inline]
    fn shared(self) -> Option<u32> {
        None
    }
}

/// What an event counts: the sum of one or more signals, which fit into an idle block.
///
/// Each [`Signal`] is a request for just itself, so only a driver with sums implements this.
pub trait Request: Copy + Send + Sync {
    /// See [`Signal`].
    type Signal: Signal;

    /// Whether no request has more than one signal, which makes counting cheaper.
    const IS_SINGLE: bool = false;

    /// The signals, each once.
    fn signals(self) -> impl Iterator<Item = Self::Signal>;
}

impl<S: Signal> Request for S {
    type Signal = S;

    const IS_SINGLE: bool = true;

    #[inline]
    fn signals(self) -> impl Iterator<Item = S> {
        iter::once(self)
    }
}

/// The events of a device. The methods may sleep, and run on any CPU beside those of the [`Block`].
pub trait Catalog: Send + Sync {
    /// A parsed event. In most drivers this is their [`Signal`].
    type Request: Request;

    /// The fields of the configuration words. The top bit of `config` is the layer's.
    const FORMAT: &'static [Field];

    /// Names the events. `dev` is for properties that they depend on, and for the log.
    fn publish(&self, files: &mut Files, dev: &Device) -> Result;

    /// Parses a request, unless the block cannot count it. Anyone can reach this, so do not log.
    fn decode(&self, config: &Config) -> Option<Self::Request>;

    /// The longest time between calls of [`Block::collect`] that `request` allows. Leave room for a
    /// late timer: about half of the time in which a counter can fill. Less than a millisecond
    /// counts as one.
    fn period(&self, request: Self::Request) -> Delta;
}

/// The step from one set of running counters to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Running until now. Those that are not kept need not be read: the layer has their counts.
    pub before: CounterSet,
    /// Running before and after, on the same signal. They must not lose counts, so if the
    /// hardware has to clear them, [`Counters::record`] them first and [`Counters::restart`] them
    /// after.
    pub kept: CounterSet,
    /// Running from now on. Those that are not kept have a new signal, and need a
    /// [`Counters::restart`].
    pub after: CounterSet,
}

/// A block of counters.
///
/// The methods run one at a time, with the clocks on. All but `try_out` have interrupts off. They
/// must not sleep, allocate or panic, nor log: they can run under the scheduler's locks. The same
/// holds for the methods of [`Signal`] and [`Request`].
pub trait Block: Send {
    /// See [`Signal`].
    type Signal: Signal;

    /// Whether [`Self::read`] stops the whole block. If so, one call serves a whole group.
    const READ_PAUSES: bool = false;

    /// Returns whether the block obeys, and leaves it at rest, whatever state firmware left it in.
    /// This runs once, after [`Driver::probe`]. If it fails, the layer says so and does not bind.
    /// A driver that cannot tell returns `true`.
    fn try_out(&mut self) -> bool;

    /// Carries out `change`. `counters` already has the signals and the running set that follow it.
    ///
    /// If no counter ran before, the registers may have lost power. If none runs after, the block
    /// must be at rest and not interrupting, since its clocks may go off next.
    fn program(&mut self, counters: &mut Counters<Self::Signal>, change: Change);

    /// Records the values of at least `wanted`, which are running.
    ///
    /// This can be in an NMI, but never inside another of these methods. So it needs no more care
    /// than they do.
    fn read(&mut self, counters: &mut Counters<Self::Signal>, wanted: impl Iterator<Item = usize>);

    /// Records all running counters, and makes sure that none stops or wraps unseen within the
    /// next [`Catalog::period`]. This also has to acknowledge the interrupt, and to report an
    /// overflow through [`Counters::overrun`].
    ///
    /// If the block turns out not to be running at all, record nothing and fail. The layer then sets
    /// it up afresh. A driver that cannot tell never fails.
    fn collect(&mut self, counters: &mut Counters<Self::Signal>) -> Result;

    /// Whether the block is raising the interrupt of [`Setup::use_irq`].
    fn is_interrupting(&self) -> bool {
        false
    }
}
