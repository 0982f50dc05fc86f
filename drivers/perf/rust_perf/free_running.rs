// SPDX-License-Identifier: GPL-2.0

//! PMUs for counters that always run and can only be read, such as clocks and residencies.
//!
//! A driver implements [`Source`]. `samples/rust_clock_pmu` is a whole one. This layer does the
//! rest:
//!
//! - Readers on several CPUs, and nested ones, neither lose nor double a count.
//! - An event moves to another CPU of its domain when its own goes offline.
//! - Counts go on across a sleep that resets the counters.

mod odometer;

use crate::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    format::{
        Config,
        Field, //
    },
    hotplug,
    pmu::{
        self,
        Pmu, //
    },
    scope::Scope,
    syscore,
    sysfs::Files, //
};
use core::ptr::NonNull;
use kernel::{
    cpu::CpuId,
    prelude::*, //
};
use odometer::{
    Odometer,
    Offset, //
};

/// Counters go by numbers below this one.
pub const MAX_COUNTERS: usize = 16;

/// A set of free-running counters, each at least 60 bits wide.
#[vtable]
pub trait Source: Send + Sync + 'static {
    /// The fields of the configuration words.
    const FORMAT: &'static [Field];

    /// Whether the counters may lose their values when the CPUs lose power.
    const RESETS_IN_SLEEP: bool;

    /// See [`pmu::Operations::UNSUPPORTED`].
    const UNSUPPORTED: Error = EOPNOTSUPP;

    /// The number of the counter that a request is for, or `EINVAL`.
    fn decode(&self, config: &Config) -> Result<usize>;

    /// The counter's value, if it exists and this CPU can read it. This can be in an NMI.
    fn read(&self, counter: usize) -> Option<u64>;
}

struct FreeRunning<S> {
    source: S,
    scope: Scope,
    /// One for all domains. It changes only in sleep, which no other domain's events survive.
    offsets: [Offset; MAX_COUNTERS],
}

struct Tap {
    counter: usize,
    odometer: Odometer,
}

impl<S: Source> FreeRunning<S> {
    #[inline]
    fn value(&self, counter: usize) -> Option<u64> {
        let counter = counter % MAX_COUNTERS;
        Some(self.offsets[counter].apply(self.source.read(counter)?))
    }
}

#[vtable]
impl<S: Source> pmu::Operations for FreeRunning<S> {
    type OwnerModule = S::OwnerModule;
    type EventData = Tap;

    const FORMAT: &'static [Field] = S::FORMAT;
    const UNSUPPORTED: Error = S::UNSUPPORTED;

    #[inline]
    fn event_init(&self, event: &mut NewEvent<Tap>) -> Result<Tap> {
        Ok(Tap {
            counter: self.source.decode(&event.config())?,
            odometer: Odometer::stopped(),
        })
    }

    /// Never fails: the perf core would then wake the CPU at every tick to try again.
    #[inline]
    fn add(&self, event: &Event<Tap>, _irqs: &IrqsOff) -> Result {
        let tap = event.data();
        if let Some(value) = self.value(tap.counter) {
            tap.odometer.start(value);
        }
        Ok(())
    }

    #[inline]
    fn del(&self, event: &Event<Tap>, _irqs: &IrqsOff) {
        self.read(event);
        event.data().odometer.stop();
    }

    #[inline]
    fn read(&self, event: &Event<Tap>) {
        let tap = event.data();
        if let Some(growth) = tap.odometer.advance(|| self.value(tap.counter)) {
            event.add_count(growth);
        }
    }

    fn scope(&self) -> Option<Scope> {
        Some(self.scope)
    }
}

/// The perf core itself moves only the events of the CPU that is in `cpumask`.
impl<S: Source> hotplug::Handler for Pmu<FreeRunning<S>> {
    fn offline(&self, cpu: CpuId) {
        if let Some(heir) = self.driver.scope.heir(cpu) {
            self.migrate(cpu, heir);
        }
    }
}

impl<S: Source> FreeRunning<S> {
    fn for_each_reset_counter(&self, action: fn(&Offset, Option<u64>)) {
        for (counter, offset) in self
            .offsets
            .iter()
            .enumerate()
            .filter(|_| S::RESETS_IN_SLEEP)
        {
            action(offset, self.source.read(counter));
        }
    }
}

impl<S: Source> syscore::Handler for FreeRunning<S> {
    fn suspend(&self) {
        self.for_each_reset_counter(Offset::save);
    }

    fn resume(&self) {
        self.for_each_reset_counter(Offset::restore);
    }
}

/// A PMU for a [`Source`], registered for as long as this value lives.
#[pin_data]
pub struct Registration<S: Source> {
    // These two are dropped before the PMU that they point to.
    #[pin]
    hotplug: hotplug::Registration<Pmu<FreeRunning<S>>>,
    #[pin]
    syscore: syscore::Registration<FreeRunning<S>>,
    #[pin]
    pmu: pmu::Registration<FreeRunning<S>>,
}

impl<S: Source> Registration<S> {
    /// Registers `source` as the PMU `name`. If that is taken, the error is `EEXIST`.
    pub fn new(name: &CStr, files: Files, scope: Scope, source: S) -> impl PinInit<Self, Error> {
        let offsets = Default::default();
        let pmu = pmu::Registration::new(
            name,
            files,
            Ok(FreeRunning {
                source,
                scope,
                offsets,
            }),
        );
        try_pin_init!(Self {
            pmu <- pmu,
            // SAFETY: `pmu` is pinned and initialised, and is dropped after this field.
            syscore <- unsafe { syscore::Registration::new(NonNull::from(&pmu.pmu.driver)) },
            // SAFETY: As above.
            hotplug <- unsafe { hotplug::Registration::new(NonNull::from(&pmu.pmu)) },
        })
    }
}
