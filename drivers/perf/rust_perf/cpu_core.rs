// SPDX-License-Identifier: GPL-2.0

//! The PMU `cpu`: counters in each CPU, for tasks and with sampling.
//!
//! A driver implements [`Core`], which says which events fit together and how to set up the
//! registers. This layer does the rest:
//!
//! - It keeps each CPU's events, and refuses groups that cannot fit.
//! - It widens the counters, keeps the periods, and reports and throttles samples.
//! - It holds back the interrupt, which can be an NMI, whenever the driver runs. So the driver's
//!   methods get a plain `&mut` to their CPU's state.
//!
//! Sampling needs exports that Linux 7.3 lacks. Without them it is refused with `EOPNOTSUPP`.

mod interrupt;
mod sample;
mod slots;

pub use sample::{
    Access,
    Place,
    Privilege,
    Sample,
    Source,
    Wanted, //
};

use crate::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    format::Field,
    hotplug,
    names,
    pmu::{
        self,
        Context, //
    },
    powerpc::pmi::{
        PerCpu,
        Reservation, //
    },
    sysfs::Files, //
};
use core::ptr::NonNull;
use kernel::{
    cpu::CpuId,
    prelude::*, //
};
use slots::Slots;

/// How many counters a CPU has. Each is 32 bits wide, and interrupts when its top bit sets.
pub const COUNTERS: usize = 6;

/// Whether the kernel has the exports. If not, the calls to them compile away.
const SAMPLING: bool = cfg!(RUST_PERF_SAMPLING);

/// The counters of a CPU core.
///
/// Only `decode` may sleep, allocate, log or panic. The other methods, and making or dropping a
/// `State`, can run with interrupts off. Those that get a `State` run on its CPU.
#[vtable]
pub trait Core: Send + Sync + 'static {
    /// A parsed event. It is stored in the event, so it must not exceed 56 bytes.
    type Request: Send + Sync;

    /// How the events of a CPU fit together. The default is that of no events.
    type Plan: Copy + Default + Send;

    /// What the driver knows about a CPU's registers. The default is nothing.
    type State: Default + Send;

    /// The fields of the configuration words.
    const FORMAT: &'static [Field];

    /// Parses a request.
    fn decode(&self, event: &NewEvent<Self::Request>) -> Result<Self::Request>;

    /// Whether [`Self::sample`] keeps only some kinds of what the counter counts. The event's count is
    /// then the sum of the periods that are kept.
    fn is_filtered(request: &Self::Request) -> bool;

    /// Fits at most [`COUNTERS`] events together, if it can.
    fn plan(&self, requests: &[&Self::Request]) -> Option<Self::Plan>;

    /// The quick way to a plan: adds request number `index` to `plan`, if the others can stay as
    /// they are.
    fn extend(
        &self,
        plan: &Self::Plan,
        request: &Self::Request,
        index: usize,
    ) -> Option<Self::Plan>;

    /// Sets up the stopped counters, and fills in the counter of each request. Returns whether the
    /// counters still hold what they held when they were stopped.
    fn prepare<'a>(
        &self,
        state: &mut Self::State,
        requests: impl Iterator<Item = (&'a Self::Request, &'a mut u8)>,
        plan: &Self::Plan,
    ) -> bool;

    /// Sets a counter.
    fn write(&self, state: &mut Self::State, counter: usize, value: u32);

    /// Starts the counters as prepared.
    fn run(&self, state: &mut Self::State);

    /// Stops the counters, and wipes what the next task must not see, apart from them.
    fn freeze(&self, state: &mut Self::State);

    /// Ends an interrupt. With `state` the counters go on, and without it they stay stopped.
    fn acknowledge(&self, state: Option<&mut Self::State>);

    /// Describes the instruction that ended a period of `request`, unless it is of no use.
    fn sample(
        &self,
        state: &Self::State,
        request: &Self::Request,
        wanted: Wanted,
    ) -> Option<Sample>;
}

struct CpuPmu<C: Core> {
    core: C,
    cpus: PerCpu<Slots<C>>,
}

#[vtable]
impl<C: Core> pmu::Operations for CpuPmu<C> {
    type OwnerModule = C::OwnerModule;
    type EventData = C::Request;

    const FORMAT: &'static [Field] = C::FORMAT;
    const CONTEXT: Context = Context::Core;
    const SAMPLES: bool = SAMPLING;

    fn event_init(&self, event: &mut NewEvent<C::Request>) -> Result<C::Request> {
        if event.wants_branch_stack() {
            return Err(EOPNOTSUPP);
        }
        let request = self.core.decode(event)?;
        let (mut group, mut members) = ([&request; COUNTERS], 1);
        for peer in event.peers() {
            *group.get_mut(members).ok_or(EINVAL)? = peer.data();
            members += 1;
        }
        self.core.plan(&group[..members]).ok_or(EINVAL)?;
        Ok(request)
    }

    #[inline]
    fn add(&self, event: &Event<C::Request>, _irqs: &IrqsOff) -> Result {
        // SAFETY: The perf core keeps an added event alive until it has called `del` on this CPU.
        let added = self
            .cpus
            .with(|slots| unsafe { slots.add(&self.core, event) });
        added.flatten().ok_or(EAGAIN)
    }

    #[inline]
    fn del(&self, event: &Event<C::Request>, _irqs: &IrqsOff) {
        // This is never nested in another callback, so the slots are free.
        self.cpus.with(|slots| slots.remove(&self.core, event));
    }

    #[inline]
    fn read(&self, event: &Event<C::Request>) {
        self.cpus.with(|slots| slots.update(event));
    }

    fn stop(&self, event: &Event<C::Request>) {
        self.cpus
            .with(|slots| slots.set_paused(&self.core, event, true));
    }

    fn start(&self, event: &Event<C::Request>) {
        self.cpus
            .with(|slots| slots.set_paused(&self.core, event, false));
    }

    #[inline]
    fn disable(&self, _irqs: &IrqsOff) {
        self.cpus.with(|slots| slots.freeze(&self.core));
    }

    #[inline]
    fn enable(&self, _irqs: &IrqsOff) {
        self.cpus.with(|slots| slots.thaw(&self.core));
    }
}

impl<C: Core> hotplug::Handler for CpuPmu<C> {
    fn online(&self, _cpu: CpuId) {
        // SAFETY: A hotplug callback is a task of its own.
        unsafe { IrqsOff::during(|_| _ = self.cpus.with(Slots::forget_registers)) };
    }

    fn offline(&self, _cpu: CpuId) {}
}

/// The PMU `cpu`, registered for as long as this value lives.
#[pin_data(PinnedDrop)]
pub struct Registration<C: Core> {
    // These two are dropped before the PMU that they point to.
    #[pin]
    hotplug: hotplug::Registration<CpuPmu<C>>,
    interrupt: Reservation<CpuPmu<C>>,
    #[pin]
    pmu: pmu::Pmu<CpuPmu<C>>,
}

impl<C: Core> Registration<C> {
    /// Registers `core`. If another driver has the name, the error is `EBUSY`.
    pub fn new(files: Files, core: C) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            pmu <- {
                // Reserving the hardware would make the other driver's next open fail.
                if names::is_taken(c"cpu") {
                    return Err(EBUSY);
                }
                let cpus = PerCpu::new()?;
                pmu::Pmu::new(c"cpu".try_into()?, files, Ok(CpuPmu { core, cpus }))
            },
            // SAFETY: `pmu` is pinned and initialised, and is dropped after this field.
            interrupt: unsafe { Reservation::new(NonNull::from(&pmu.driver)) }?,
            // SAFETY: As above.
            hotplug <- unsafe { hotplug::Registration::new(NonNull::from(&pmu.driver)) },
        })
        // SAFETY: `this` is pinned and unregisters when dropped, and `C` borrows nothing.
        .pin_chain(|this| unsafe { this.pmu.register(None) })
    }
}

#[pinned_drop]
impl<C: Core> PinnedDrop for Registration<C> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: Nobody else can reach `self`.
        unsafe { self.pmu.unregister() };
    }
}
