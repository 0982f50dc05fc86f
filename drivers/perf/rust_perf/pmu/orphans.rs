// SPDX-License-Identifier: GPL-2.0

//! Software events that were in a group with the events of a PMU that goes away.
//!
//! Such an event belongs to the PMU's context until it is closed. Linux 7.3 does not revoke it
//! with the PMU, and oopses at its next use. So unregistering has to wait for it.

use crate::bindings;
use kernel::{
    cpu::nr_cpu_ids,
    prelude::*,
    sync::atomic::{
        Acquire,
        Atomic, //
    },
    time::{
        delay::fsleep,
        Delta, //
    }, //
};

/// Has the next `perf_pmu_unregister()` wait. It deletes the PMU's device after it has revoked the
/// PMU's events, so that no group can form any more, and before it frees the contexts.
///
/// # Safety
///
/// `pmu` must be registered, and the caller must unregister it next.
pub(super) unsafe fn await_in_unregister(pmu: *mut bindings::pmu) {
    // SAFETY: The PMU is registered, so it has a device unless this is early in boot, when there
    // are no users. The action runs within the caller's `perf_pmu_unregister()`.
    unsafe {
        let dev = (*pmu).dev;
        // An action is a few bytes, so waiting for memory is all the handling that it needs.
        while !dev.is_null() && bindings::devm_add_action(dev, Some(wait), pmu.cast()) != 0 {
            fsleep(Delta::from_millis(10));
        }
    }
}

/// # Safety
///
/// `pmu` must be a `struct pmu` that still has its contexts.
unsafe extern "C" fn wait(pmu: *mut c_void) {
    let pmu = pmu.cast::<bindings::pmu>();
    let mut told = false;
    // SAFETY: The caller's promise passes on.
    while unsafe { has_orphans(pmu) } {
        if !core::mem::replace(&mut told, true) {
            // SAFETY: A PMU keeps its name until it is unregistered.
            let name = unsafe { CStr::from_char_ptr((*pmu).name) };
            pr_notice!(
                "{}: waiting for the software events of its groups to be closed\n",
                name
            );
        }
        fsleep(Delta::from_millis(10));
    }
}

/// # Safety
///
/// `pmu` must still have its contexts.
unsafe fn has_orphans(pmu: *mut bindings::pmu) -> bool {
    let in_use = |cpu| {
        // SAFETY: The context of a possible CPU is valid, and its count is an `atomic_t`.
        unsafe {
            let context = bindings::rust_perf_cpu_pmu_context(pmu, cpu);
            // One reference is the PMU's own.
            !context.is_null()
                && Atomic::from_ptr(&raw mut (*context).epc.refcount.counter).load(Acquire) > 1
        }
    };
    // SAFETY: The lock is taken and released in a task that may sleep. It keeps out migration,
    // during which an event is in no context.
    unsafe {
        bindings::cpus_read_lock();
        let found = (0..nr_cpu_ids()).any(in_use);
        bindings::cpus_read_unlock();
        found
    }
}
