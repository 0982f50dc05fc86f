// SPDX-License-Identifier: GPL-2.0

//! PMUs for a block of 32-bit counters that the whole system shares, such as a DDR monitor.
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
    /// late timer. Less than a millisecond counts as one.
    fn period(&self, request: Self::Request) -> Delta;
}

/// The step from one set of running counters to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Running until now. Those that are not kept need not be read.
    pub before: CounterSet,
    /// Running before and after, on the same signal. They must not lose counts.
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
    fn try_out(&mut self) -> bool;

    /// Carries out `change`. If no counter ran before, the registers may have lost power. If none
    /// runs after, the block must be at rest and not interrupting, since its clocks may go off next.
    fn program(&mut self, counters: &mut Counters<Self::Signal>, change: Change);

    /// Records the values of at least `wanted`, which are running. This can be in an NMI.
    fn read(&mut self, counters: &mut Counters<Self::Signal>, wanted: impl Iterator<Item = usize>);

    /// Records all running counters, and makes sure that none stops or wraps unseen within the
    /// next [`Catalog::period`]. This also has to acknowledge the interrupt, and to report an
    /// overflow through [`Counters::overrun`].
    ///
    /// If the block turns out not to be running at all, record nothing and fail.
    fn collect(&mut self, counters: &mut Counters<Self::Signal>) -> Result;

    /// Whether the block is raising the interrupt of [`Setup::use_irq`].
    fn is_interrupting(&self) -> bool {
        false
    }
}
