// SPDX-License-Identifier: GPL-2.0

//! Software events that were in a group with the events of a PMU that goes away.
//!
//! Such an event belongs to the PMU's context until it is closed. Linux 7.3 does not revoke it
//! with the PMU, and oopses at its next use. So unregistering has to wait for it.

use crate::{
    bindings,
    list, //
};
use core::{
    mem::offset_of,
    ptr, //
};
use kernel::{
    cpu::{
        nr_cpu_ids,
        CpuId, //
    },
    error::from_err_ptr,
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
/// `pmu` must be a `struct pmu` that still has its contexts and its device.
unsafe extern "C" fn wait(pmu: *mut c_void) {
    let pmu = pmu.cast::<bindings::pmu>();
    let mut told = false;
    // SAFETY: The caller's promise passes on.
    while unsafe { has_orphans_on_cpus(pmu) || has_orphans_in_tasks(pmu) } {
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
unsafe fn has_orphans_on_cpus(pmu: *mut bindings::pmu) -> bool {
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

/// Tasks' contexts are on no list, so this goes through the events of the software PMUs.
///
/// # Safety
///
/// `pmu` must still have its device.
unsafe fn has_orphans_in_tasks(pmu: *mut bindings::pmu) -> bool {
    // SAFETY: `pmu` is valid.
    if unsafe { (*pmu).task_ctx_nr } == bindings::perf_event_task_context_perf_invalid_context {
        return false;
    }
    let named = [
        c"software",
        c"tracepoint",
        c"kprobe",
        c"uprobe",
        c"breakpoint",
    ];
    // SAFETY: The device is on the bus of all PMUs, whose devices have their PMU as their data.
    let named = named.into_iter().filter_map(|name| unsafe {
        let (bus, name) = ((*(*pmu).dev).bus, name.as_char_ptr().cast());
        let dev = bindings::bus_find_device(
            bus,
            ptr::null_mut(),
            name,
            Some(bindings::device_match_name),
        );
        let software = dev.as_ref().map(|dev| dev.driver_data.cast());
        bindings::put_device(dev);
        software
    });
    let clocks = [
        bindings::perf_sw_ids_PERF_COUNT_SW_CPU_CLOCK,
        bindings::perf_sw_ids_PERF_COUNT_SW_TASK_CLOCK,
    ];
    let mut all = Iterator::chain(named.map(Ok), clocks.map(clock_pmu));
    // SAFETY: All of these are built in, and stay registered. After an error, ask again later.
    all.any(|software| software.map_or(true, |software| unsafe { has_events_in(software, pmu) }))
}

/// The PMUs of the two clocks have no device, so only an event leads to them.
fn clock_pmu(config: u32) -> Result<*mut bindings::pmu> {
    let mut attr = bindings::perf_event_attr {
        type_: bindings::perf_type_id_PERF_TYPE_SOFTWARE,
        size: size_of::<bindings::perf_event_attr>() as u32,
        config: config.into(),
        ..Default::default()
    };
    attr.set_disabled(1);
    // Any CPU that is online will do. A task would not, if it were exiting.
    let cpu = {
        let _here = kernel::interrupt::local_interrupt_disable();
        CpuId::current()
    };
    // SAFETY: The arguments are valid, and the event is released after its only use.
    unsafe {
        let (task, context) = (ptr::null_mut(), ptr::null_mut());
        let event =
            bindings::perf_event_create_kernel_counter(&mut attr, cpu.into(), task, None, context);
        let pmu = (*from_err_ptr(event)?).pmu;
        bindings::perf_event_release_kernel(event);
        Ok(pmu)
    }
}

/// Whether an event of `software` is in a context of `pmu`.
///
/// # Safety
///
/// `software` must be registered.
unsafe fn has_events_in(software: *mut bindings::pmu, pmu: *mut bindings::pmu) -> bool {
    // SAFETY: The PMU is registered, and its events are valid. The field is read as `READ_ONCE()`
    // would. An event can still point to a context that it has let go of, so the access to that
    // must not fault. Junk from it can only put the answer off until the next try.
    unsafe {
        list::count_events_of(software, |event| {
            let context = (&raw const (*event).pmu_ctx).read_volatile();
            let field =
                context.wrapping_byte_add(offset_of!(bindings::perf_event_pmu_context, pmu));
            let mut owner: *mut bindings::pmu = ptr::null_mut();
            let size = size_of_val(&owner);
            !context.is_null()
                && bindings::copy_from_kernel_nofault((&raw mut owner).cast(), field.cast(), size)
                    == 0
                && owner == pmu
        }) != 0
    }
}
