// SPDX-License-Identifier: GPL-2.0

//! `struct pmu`: what a driver implements for the perf core, and how it registers.
//!
//! Requests that the PMU's [`Context`] rules out get [`Operations::UNSUPPORTED`], and those with a
//! bit outside [`Operations::FORMAT`] get `EINVAL`, before the driver sees them.
//!
//! # Examples
//!
//! A PMU whose events count how often they are read:
//!
//! ```
//! use kernel::prelude::*;
//! use rust_perf::{context::IrqsOff, event::{Event, NewEvent}, pmu, prelude::*};
//!
//! struct Reads;
//!
//! #[vtable]
//! impl pmu::Operations for Reads {
//!     type EventData = ();
//!
//!     const FORMAT: &'static [Field] = &[];
//!
//!     fn event_init(&self, _event: &mut NewEvent<()>) -> Result {
//!         Ok(())
//!     }
//!
//!     fn add(&self, _event: &Event<()>, _irqs: &IrqsOff) -> Result {
//!         Ok(())
//!     }
//!
//!     fn del(&self, _event: &Event<()>, _irqs: &IrqsOff) {}
//!
//!     fn read(&self, event: &Event<()>) {
//!         event.add_count(1);
//!     }
//! }
//!
//! struct Module(Pin<KBox<pmu::Registration<Reads>>>);
//!
//! impl kernel::Module for Module {
//!     fn init(_module: &'static ThisModule) -> Result<Self> {
//!         let pmu = pmu::Registration::new(c"reads", Files::default(), Ok(Reads));
//!         KBox::pin_init(pmu, GFP_KERNEL).map(Self)
//!     }
//! }
//!
//! module! {
//!     type: Module,
//!     name: "reads_pmu",
//!     license: "GPL",
//! }
//! # fn main() {}
//! ```

mod callbacks;
mod migration;
mod orphans;

use crate::{
    bindings,
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    format::Field,
    names,
    scope::Scope,
    sysfs::{
        Files,
        Groups, //
    }, //
};
use core::{
    cell::Cell,
    ptr, //
};
use kernel::{
    cpu::CpuId,
    device::Device,
    error::to_result,
    module::this_module,
    prelude::*,
    str::CString,
    types::Opaque, //
};

/// What a PMU can watch.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    /// All that happens on a CPU, or in the system. The perf core refuses exclude bits and cgroups.
    System,
    /// Tasks and cgroups too.
    Task,
    /// The CPU's own PMU. It also gets the generic and raw events, and the exclude bits, and samples
    /// if [`Operations::SAMPLES`] is set.
    Core,
}

/// What a series of calls between [`Operations::start_txn`] and its end is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Transaction {
    /// An `add` for each member of a group. If one fails, the earlier ones get a `del`.
    Add,
    /// A `read` for each member of a group. It is always committed.
    Read,
}

/// The callbacks of a PMU.
///
/// Only `event_init`, `event_destroy` and `cpu` may sleep or allocate. The others run with
/// interrupts off and under a raw spinlock, so they must not take a [`kernel::sync::SpinLock`]
/// either. They run on the event's CPU, but see [`Self::scope`] for `read`.
#[vtable]
pub trait Operations: Send + Sync + Sized {
    /// What the driver keeps with each event. It is stored in the event, which has room for at
    /// least 48 bytes.
    type EventData: Send + Sync;

    /// The fields of the configuration words.
    const FORMAT: &'static [Field];

    /// What the PMU can watch.
    const CONTEXT: Context = Context::System;

    /// Whether it takes sampling events.
    const SAMPLES: bool = false;

    /// The error for a kind of event that the PMU does not do. perf explains `EINVAL` too.
    const UNSUPPORTED: Error = EOPNOTSUPP;

    /// Accepts or refuses a request. Runs on any CPU, concurrently with everything else, and
    /// before the permission check: anyone can reach it, so do not log.
    fn event_init(&self, event: &mut NewEvent<Self::EventData>) -> Result<Self::EventData>;

    /// Undoes a successful `event_init`. The event is not counting.
    fn event_destroy(&self, _data: Self::EventData) {}

    /// Starts counting. After an error, the perf core lets events take turns.
    fn add(&self, event: &Event<Self::EventData>, irqs: &IrqsOff) -> Result;

    /// Brings the count up to date, and stops counting.
    fn del(&self, event: &Event<Self::EventData>, irqs: &IrqsOff);

    /// Brings the count up to date. BPF programs and sampling events call this too, so it can
    /// arrive in an NMI and in the middle of any other callback, itself included. That can
    /// even be just before `add` or just after `del`.
    fn read(&self, event: &Event<Self::EventData>);

    /// Pauses an event, to throttle it or to change its period. This can be in an NMI.
    ///
    /// Counting events get this too when their group is throttled. Their running time goes on, so
    /// they had best ignore it.
    fn stop(&self, _event: &Event<Self::EventData>) {}

    /// Ends a pause. This can be in an NMI.
    fn start(&self, _event: &Event<Self::EventData>) {}

    /// Opens a batch of changes. Every `add` and `del` is inside one, and batches do not nest. The
    /// hardware need not stop.
    fn disable(&self, _irqs: &IrqsOff) {}

    /// Ends a batch of changes.
    fn enable(&self, _irqs: &IrqsOff) {}

    /// Opens a transaction.
    fn start_txn(&self, _kind: Transaction, _irqs: &IrqsOff) {}

    /// Ends a transaction that has gone well so far.
    fn commit_txn(&self, _irqs: &IrqsOff) -> Result {
        Ok(())
    }

    /// Ends a transaction in which an `add` or the commit failed.
    fn cancel_txn(&self, _irqs: &IrqsOff) {}

    /// Which CPUs share the counters, for a PMU that any of them can read. The perf core then
    /// makes a `cpumask` file, and calls `read` on any CPU of the event's domain, even on several
    /// at once.
    fn scope(&self) -> Option<Scope> {
        None
    }

    /// The one CPU on which perf should open events. A PMU that implements this has a `cpumask`
    /// file. Nothing moves its events when that CPU goes offline: the `uncore` layer is for that.
    fn cpu(&self) -> Option<CpuId> {
        None
    }
}

/// A `struct pmu` with everything that it points to.
///
/// # Invariants
///
/// `raw` is initialised, with the callbacks for `T`. If `registered` is set, the perf core has it.
#[pin_data]
#[repr(C)]
pub(crate) struct Pmu<T> {
    #[pin]
    raw: Opaque<bindings::pmu>,
    #[pin]
    pub(crate) driver: T,
    name: CString,
    groups: Groups,
    registered: Cell<bool>,
}

// SAFETY: The perf core's functions take a PMU from any thread, and `groups` owns what it points to.
unsafe impl<T: Send> Send for Pmu<T> {}

// SAFETY: The perf core locks `raw`, `groups` is only read, and the callers of the two methods
// that touch `registered` keep each other out.
unsafe impl<T: Sync> Sync for Pmu<T> {}

impl<T: Operations> Pmu<T> {
    pub(crate) fn new(
        name: CString,
        mut files: Files,
        driver: impl PinInit<T, Error>,
    ) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            raw: Opaque::new(bindings::pmu {
                module: this_module::<T::OwnerModule>().as_ptr(),
                ..callbacks::table::<T>()
            }),
            driver <- driver,
            name,
            groups: {
                T::FORMAT.iter().try_for_each(|field| files.format(field))?;
                if T::HAS_CPU {
                    files.live("cpumask", callbacks::show_cpumask::<T>)?;
                }
                Groups::new(files)?
            },
            registered: Cell::new(false),
        })
    }

    /// # Safety
    ///
    /// Call this once, on a pinned `self`. Then call [`Self::unregister`], before `self` is dropped,
    /// before `parent` is removed and before anything that `T` borrows goes away.
    pub(crate) unsafe fn register(&self, parent: Option<&Device>) -> Result {
        // The perf core would notice only after sysfs has logged a stack trace.
        if names::is_taken(&self.name) {
            // insmod would take `EEXIST` to mean that the module is loaded already.
            return Err(EBUSY);
        }
        let number = match T::CONTEXT {
            Context::Core => bindings::perf_type_id_PERF_TYPE_RAW as c_int,
            Context::System | Context::Task => -1,
        };
        let raw = self.as_raw();
        // SAFETY: Nothing else uses these fields yet. What `raw` points to lives until it is
        // unregistered, and `Device` is a transparent wrapper of `struct device`.
        to_result(unsafe {
            (*raw).parent = parent.map_or(ptr::null(), ptr::from_ref).cast_mut().cast();
            (*raw).scope = self.driver.scope().map_or(0, |scope| scope as u32);
            (*raw).attr_groups = self.groups.as_raw();
            bindings::perf_pmu_register(raw, self.name.as_char_ptr(), number)
        })?;
        self.registered.set(true);
        Ok(())
    }
}

impl<T> Pmu<T> {
    #[inline]
    pub(crate) fn as_raw(&self) -> *mut bindings::pmu {
        self.raw.get()
    }

    /// Revokes the open events, through `del` and `event_destroy`. No callback runs after this.
    /// It waits until software events that were in a group with them are closed.
    ///
    /// # Safety
    ///
    /// Must not run concurrently with itself or with [`Self::register`].
    pub(crate) unsafe fn unregister(&self) {
        if self.registered.replace(false) {
            // SAFETY: The PMU is registered. It has no `event_unmapped`, so this cannot fail.
            unsafe {
                orphans::await_in_unregister(self.as_raw());
                bindings::perf_pmu_unregister(self.as_raw());
            }
        }
    }
}

/// A PMU that is registered for as long as this value lives.
#[pin_data(PinnedDrop)]
pub struct Registration<T: Operations> {
    #[pin]
    pub(crate) pmu: Pmu<T>,
}

impl<T: Operations + 'static> Registration<T> {
    /// Registers `driver` as the PMU `name`. If that is taken, the error is `EBUSY`.
    ///
    /// `T` cannot borrow, because safe code can leak the registration. A driver that borrows from
    /// its device lets an adapter hold the registration, as `uncore` does.
    pub fn new(
        name: &CStr,
        files: Files,
        driver: impl PinInit<T, Error>,
    ) -> impl PinInit<Self, Error> {
        let pmu = CString::try_from(name).map(|name| Pmu::new(name, files, driver));
        try_pin_init!(Self { pmu <- pmu? }).pin_chain(|this| {
            // SAFETY: `this` is pinned and unregisters when dropped, and `T` borrows nothing.
            unsafe { this.pmu.register(None) }
        })
    }
}

#[pinned_drop]
impl<T: Operations> PinnedDrop for Registration<T> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: Nobody else can reach `self`.
        unsafe { self.pmu.unregister() };
    }
}
