// SPDX-License-Identifier: GPL-2.0

//! `struct perf_event`, as a driver sees it.

use crate::{
    bindings,
    context::IrqsOff,
    format::Config,
    list, //
};
#[cfg(CONFIG_64BIT)]
use core::sync::atomic::{
    AtomicU64,
    Ordering::Relaxed, //
};
use core::{
    iter,
    marker::PhantomData,
    mem::{
        align_of,
        offset_of,
        size_of, //
    }, //
};
use kernel::{
    build_assert::const_assert,
    cpu::CpuId,
    types::Opaque, //
};

/// An event that the driver has accepted, and the data `D` that the driver keeps with it.
///
/// # Invariants
///
/// The event is valid, and `data_slot` holds a valid `D`.
#[repr(transparent)]
pub struct Event<D>(Opaque<bindings::perf_event>, PhantomData<D>);

/// Where `event` keeps its `D`: in the part of `hw` that the perf core leaves to the PMU.
///
/// # Safety
///
/// `event` must be valid.
#[inline]
pub(crate) unsafe fn data_slot<D>(event: *mut bindings::perf_event) -> *mut D {
    type Slot = bindings::hw_perf_event__bindgen_ty_1;
    // Whatever the PMU, the perf core tests a bit of this field.
    const ROOM: usize = offset_of!(bindings::hw_perf_event__bindgen_ty_1__bindgen_ty_1, flags);
    const_assert!(
        size_of::<D>() <= ROOM && align_of::<D>() <= align_of::<Slot>(),
        "EventData does not fit into the event: put it in a KBox"
    );
    // SAFETY: `event` is valid.
    unsafe { &raw mut (*event).hw.__bindgen_anon_1 }.cast()
}

impl<D> Event<D> {
    /// # Safety
    ///
    /// `event` must meet the type invariants for `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw<'a>(event: *mut bindings::perf_event) -> &'a Self {
        // SAFETY: `Self` is a transparent wrapper, and the caller vouches for the invariants.
        unsafe { &*event.cast() }
    }

    /// What `event_init` returned for this event.
    #[inline]
    pub fn data(&self) -> &D {
        // SAFETY: By the type invariants, the event is valid and its slot holds a `D`.
        unsafe { &*data_slot(self.0.get()) }
    }

    #[inline]
    pub(crate) fn as_raw(&self) -> *mut bindings::perf_event {
        self.0.get()
    }

    /// The CPU that the event is bound to, unless it follows a task.
    #[inline]
    pub fn cpu(&self) -> Option<CpuId> {
        // SAFETY: By the type invariants, the event is valid. The perf core changes `cpu` only while
        // the event is in no context, when no callback can see the event.
        CpuId::from_i32(unsafe { (*self.as_raw()).cpu })
    }

    /// Grows only while the event is not running. The perf core stops its clock while it removes
    /// events and adds them back, so then this stays as it is.
    #[inline]
    pub(crate) fn downtime(&self, _in_add_or_del: &IrqsOff) -> u64 {
        // SAFETY: The event is valid. The lock of its context, which those callbacks run under,
        // guards the two fields.
        unsafe {
            (*self.as_raw())
                .tstamp
                .wrapping_sub((*self.as_raw()).total_time_running)
        }
    }

    /// Adds `delta` to the count that users read. Calls may nest, and may come from any CPU.
    #[inline]
    pub fn add_count(&self, delta: u64) {
        // SAFETY: By the type invariants, the event is valid.
        let count = unsafe { &raw mut (*self.as_raw()).count };
        // Here `local64_add()` would be a call, and on x86 not atomic against other CPUs.
        #[cfg(CONFIG_64BIT)]
        // SAFETY: A `local64_t` is an aligned word that C reads and writes in single accesses.
        unsafe { AtomicU64::from_ptr(count.cast()) }.fetch_add(delta, Relaxed);
        #[cfg(not(CONFIG_64BIT))]
        // SAFETY: `count` is valid. Here it is a true atomic.
        unsafe {
            bindings::rust_perf_local64_add(delta, count)
        };
    }
}

/// An event that perf names the same way on every CPU. The codes are those of the user-space ABI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generic {
    /// `PERF_COUNT_HW_*`
    Hardware(u64),
    /// `PERF_COUNT_HW_CACHE_*`: which cache, which operation, and whether accesses or misses.
    Cache([u8; 3]),
}

/// What an event must not count.
#[derive(Clone, Copy, Default)]
pub struct Excluded {
    /// User space.
    pub user: bool,
    /// The kernel.
    pub kernel: bool,
    /// The hypervisor.
    pub hypervisor: bool,
    /// The time that the CPU idles.
    pub idle: bool,
}

/// A request to open an event, which the driver has yet to accept.
///
/// # Invariants
///
/// The perf core is inside `event_init` for this event. All the accepted
/// events of its PMU are [`Event<D>`].
pub struct NewEvent<D>(*mut bindings::perf_event, PhantomData<D>);

impl<D> NewEvent<D> {
    /// # Safety
    ///
    /// `event` must meet the type invariants for as long as the value lives.
    #[inline]
    pub(crate) unsafe fn from_raw(event: *mut bindings::perf_event) -> Self {
        Self(event, PhantomData)
    }

    #[inline]
    fn attr(&self) -> &bindings::perf_event_attr {
        // SAFETY: The event is valid and not yet shared.
        unsafe { &(*self.0).attr }
    }

    /// The configuration words. Unless the event is [`Self::generic`], no bit is set outside the
    /// fields of the driver's format.
    #[inline]
    pub fn config(&self) -> Config {
        let attr = self.attr();
        // SAFETY: Each union overlays only integers of one size.
        let (config1, config2) =
            unsafe { (attr.__bindgen_anon_3.config1, attr.__bindgen_anon_4.config2) };
        Config([attr.config, config1, config2, attr.config3, attr.config4])
    }

    /// The generic event that is asked for, if it is one.
    #[inline]
    pub fn generic(&self) -> Option<Generic> {
        let [cache, operation, result, ..] = self.attr().config.to_le_bytes();
        match self.attr().type_ {
            bindings::perf_type_id_PERF_TYPE_HARDWARE => {
                Some(Generic::Hardware(self.attr().config))
            }
            bindings::perf_type_id_PERF_TYPE_HW_CACHE => {
                Some(Generic::Cache([cache, operation, result]))
            }
            _ => None,
        }
    }

    /// What the event must not count.
    #[inline]
    pub fn excluded(&self) -> Excluded {
        let attr = self.attr();
        Excluded {
            user: attr.exclude_user() != 0,
            kernel: attr.exclude_kernel() != 0,
            hypervisor: attr.exclude_hv() != 0,
            idle: attr.exclude_idle() != 0,
        }
    }

    /// Whether the event has a sampling period or frequency.
    #[inline]
    pub fn samples(&self) -> bool {
        // SAFETY: The union overlays only integers of one size.
        unsafe { self.attr().__bindgen_anon_1.sample_period != 0 }
    }

    /// Whether its samples are to hold the latest branches.
    #[inline]
    pub fn wants_branch_stack(&self) -> bool {
        self.attr().sample_type
            & u64::from(bindings::perf_event_sample_format_PERF_SAMPLE_BRANCH_STACK)
            != 0
    }

    /// Whether it counts for a task, and so never while the CPU idles.
    #[inline]
    pub fn is_per_task(&self) -> bool {
        // SAFETY: The event is valid and not yet shared.
        unsafe { (*self.0).attach_state & bindings::PERF_ATTACH_TASK != 0 }
    }

    /// The CPU that the user asked for, if any.
    #[inline]
    pub fn cpu(&self) -> Option<CpuId> {
        // SAFETY: The event is valid and not yet shared.
        CpuId::from_i32(unsafe { (*self.0).cpu })
    }

    /// Moves the event to `cpu`, whichever CPU the user asked for.
    #[inline]
    pub fn set_cpu(&mut self, cpu: CpuId) {
        // SAFETY: The event is valid and not yet shared.
        unsafe { (*self.0).cpu = cpu.into() };
    }

    /// Whether the event joins a group, rather than leading a new one.
    #[inline]
    pub fn joins_group(&self) -> bool {
        // SAFETY: The event is valid and not yet shared.
        unsafe { (*self.0).group_leader != self.0 }
    }

    /// The members of the group that this event joins, as far as they are this PMU's.
    ///
    /// Disabled members are among them, since users can enable those at any time.
    pub fn peers(&self) -> impl Iterator<Item = &Event<D>> {
        // SAFETY: The event is valid and not yet shared.
        let (leader, pmu) = unsafe { ((*self.0).group_leader, (*self.0).pmu) };
        // SAFETY: If the event joins a group, the perf core holds a reference to the leader and the
        // mutex of its context around `event_init`, which keeps the sibling list as it is.
        let mut siblings = unsafe {
            // A "leader" that is itself a sibling has no list. The perf core refuses it only later.
            (self.joins_group() && (*leader).group_leader == leader).then(|| {
                let link = offset_of!(bindings::perf_event, sibling_list);
                list::events(&raw const (*leader).sibling_list, link)
            })
        };
        let mut first = siblings.is_some().then_some(leader);
        let members = iter::from_fn(move || first.take().or_else(|| siblings.as_mut()?.next()));
        members.filter_map(move |member| {
            // SAFETY: Members stay valid under that mutex. Those of our PMU were accepted by it,
            // and it cannot revoke them while an `event_init` is in flight.
            unsafe { ((*member).pmu == pmu).then(|| Event::from_raw(member)) }
        })
    }
}
