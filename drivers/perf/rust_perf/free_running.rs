// SPDX-License-Identifier: GPL-2.0

//! PMUs for counters that always run and can only be read, such as clocks and residencies.
//!
//! A driver implements [`Source`]. `samples/rust_clock_pmu` is a whole one. This layer does the
//! rest:
//!
//! - Readers on several CPUs, and nested ones, neither lose nor double a count.
//! - An event misses nothing when the perf core reschedules it for the sake of another.
//! - An event moves to another CPU of its domain when its own goes offline.
//! - Counts go on across a sleep that resets the counters.
//!
//! # Examples
//!
//! ```
//! use kernel::prelude::*;
//! use rust_perf::{clock, free_running::{Registration, Source}, prelude::*};
//!
//! struct Uptime;
//!
//! #[vtable]
//! impl Source for Uptime {
//!     type Counter = ();
//!
//!     const FORMAT: &'static [Field] = &[];
//!     const RESETS_IN_SLEEP: bool = false;
//!
//!     fn decode(&self, _config: &Config) -> u64 {
//!         0
//!     }
//!
//!     fn counter(&self, number: usize) -> Option<()> {
//!         (number == 0).then_some(())
//!     }
//!
//!     fn read((): ()) -> Option<u64> {
//!         Some(clock::boottime())
//!     }
//! }
//!
//! fn register() -> impl PinInit<Registration<Uptime>, Error> {
//!     Registration::new(c"uptime", Files::default(), Scope::System, Uptime)
//! }
//! # struct Module;
//! # impl kernel::Module for Module { fn init(_: &'static ThisModule) -> Result<Self> { Ok(Self) } }
//! # module! { type: Module, name: "uptime", license: "GPL", }
//! # fn main() {}
//! ```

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
use core::{
    ptr::NonNull,
    sync::atomic::{
        AtomicU32,
        AtomicUsize,
        Ordering::SeqCst, //
    }, //
};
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
    /// What it takes to read one counter. It is kept with each event.
    type Counter: Copy + Send + Sync;

    /// The fields of the configuration words.
    const FORMAT: &'static [Field];

    /// Whether the counters may lose their values when the CPUs lose power.
    const RESETS_IN_SLEEP: bool;

    /// See [`pmu::Operations::UNSUPPORTED`].
    const UNSUPPORTED: Error = EOPNOTSUPP;

    /// The number of the counter that a request is for.
    fn decode(&self, config: &Config) -> u64;

    /// The counter of that number, if there is one. This can be with interrupts off.
    fn counter(&self, number: usize) -> Option<Self::Counter>;

    /// The counter's value, if this CPU can read it. This can be in an NMI.
    fn read(counter: Self::Counter) -> Option<u64>;
}

const NO_CPU: u32 = u32::MAX;

struct FreeRunning<S> {
    source: S,
    scope: Scope,
    /// One for all domains. It changes only in sleep, which no other domain's events survive.
    offsets: [Offset; MAX_COUNTERS],
    /// The CPU that went offline last, or is doing so. [`NO_CPU`] once any has come online.
    leaving: AtomicU32,
    /// How many events have ever been opened, and closed.
    opened: AtomicUsize,
    closed: AtomicUsize,
}

/// # Invariants
///
/// `offset` points into the PMU, which is pinned and outlives its events.
struct Tap<S: Source> {
    counter: S::Counter,
    offset: NonNull<Offset>,
    odometer: Odometer,
}

// SAFETY: `offset` acts as a shared reference to atomics, and the rest is `Send`.
unsafe impl<S: Source> Send for Tap<S> {}

// SAFETY: As above. The odometer's one cell is used only by `add`, under the lock of the event's
// context, and the rest is `Sync`.
unsafe impl<S: Source> Sync for Tap<S> {}

impl<S: Source> Tap<S> {
    #[inline]
    fn value(&self) -> Option<u64> {
        // SAFETY: By the type invariants.
        S::read(self.counter).map(|value| unsafe { self.offset.as_ref() }.apply(value))
    }
}

#[vtable]
impl<S: Source> pmu::Operations for FreeRunning<S> {
    type OwnerModule = S::OwnerModule;
    type EventData = Tap<S>;

    const FORMAT: &'static [Field] = S::FORMAT;
    const UNSUPPORTED: Error = S::UNSUPPORTED;

    #[inline]
    fn event_init(&self, event: &mut NewEvent<Tap<S>>) -> Result<Tap<S>> {
        let number: usize = self.source.decode(&event.config()).try_into()?;
        let tap = Tap {
            // INVARIANT: Only a registered PMU is asked.
            offset: self.offsets.get(number).ok_or(EINVAL)?.into(),
            counter: self.source.counter(number).ok_or(EINVAL)?,
            odometer: Odometer::stopped(),
        };
        // Either `offline` waits for this event, or this sees the CPU leave.
        self.opened.fetch_add(1, SeqCst);
        if event
            .cpu()
            .is_some_and(|cpu| cpu.as_u32() == self.leaving.load(SeqCst))
        {
            self.event_destroy(tap);
            return Err(ENODEV);
        }
        Ok(tap)
    }

    #[inline]
    fn event_destroy(&self, _tap: Tap<S>) {
        self.closed.fetch_add(1, SeqCst);
    }

    /// Never fails: the perf core would then wake the CPU at every tick to try again.
    #[inline]
    fn add(&self, event: &Event<Tap<S>>, irqs: &IrqsOff) -> Result {
        let tap = event.data();
        tap.odometer.start(event.downtime(irqs), || tap.value());
        Ok(())
    }

    #[inline]
    fn del(&self, event: &Event<Tap<S>>, _irqs: &IrqsOff) {
        let tap = event.data();
        if let Some(growth) = tap.odometer.stop(|| tap.value()) {
            event.add_count(growth);
        }
    }

    #[inline]
    fn read(&self, event: &Event<Tap<S>>) {
        let tap = event.data();
        if let Some(growth) = tap.odometer.advance(|| tap.value()) {
            event.add_count(growth);
        }
    }

    fn scope(&self) -> Option<Scope> {
        Some(self.scope)
    }
}

/// The perf core itself moves only the events of the CPU that is in `cpumask`.
impl<S: Source> hotplug::Handler for Pmu<FreeRunning<S>> {
    fn online(&self, _cpu: CpuId) {
        self.driver.leaving.store(NO_CPU, SeqCst);
    }

    fn offline(&self, cpu: CpuId) {
        let driver = &self.driver;
        let Some(heir) = driver.scope.heir(cpu) else {
            return;
        };
        driver.leaving.store(cpu.as_u32(), SeqCst);
        self.evacuate(cpu, heir, || {
            // In this order, events that come or go meanwhile cannot hide one that is missing.
            let closed = driver.closed.load(SeqCst);
            // SAFETY: The PMU is registered before the handler is.
            let away = unsafe { self.events_away_from(cpu) };
            driver.opened.load(SeqCst).wrapping_sub(closed) == away
        });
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
            action(offset, self.source.counter(counter).and_then(S::read));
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
    /// Registers `source` as the PMU `name`. If that is taken, the error is `EBUSY`.
    pub fn new(name: &CStr, files: Files, scope: Scope, source: S) -> impl PinInit<Self, Error> {
        let offsets = Default::default();
        let pmu = pmu::Registration::new(
            name,
            files,
            Ok(FreeRunning {
                source,
                scope,
                offsets,
                leaving: AtomicU32::new(NO_CPU),
                opened: AtomicUsize::new(0),
                closed: AtomicUsize::new(0),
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
