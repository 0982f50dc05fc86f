// SPDX-License-Identifier: GPL-2.0

//! The C functions through which the perf core reaches a driver's [`Operations`].
//!
//! # Safety
//!
//! All of them have one requirement: they are called only as callbacks of a registered [`Pmu<T>`],
//! under the perf core's contract for the callback of the same name.

use super::{
    Context,
    Operations,
    Pmu,
    Transaction, //
};
use crate::{
    bindings::{
        self,
        perf_event,
        pmu, //
    },
    context::IrqsOff,
    event::{
        data_slot,
        Event,
        NewEvent, //
    },
    format::Config, //
};
use kernel::{
    error::from_result,
    prelude::*,
    sync::rcu, //
};

pub(super) fn table<T: Operations>() -> pmu {
    let batches = T::HAS_DISABLE || T::HAS_ENABLE;
    let unless = |condition: bool, capability: u32| if condition { 0 } else { capability as c_int };
    pmu {
        task_ctx_nr: match T::CONTEXT {
            Context::System => bindings::perf_event_task_context_perf_invalid_context,
            Context::Task | Context::Core => bindings::perf_event_task_context_perf_hw_context,
        },
        capabilities: unless(
            T::CONTEXT == Context::Core,
            bindings::PERF_PMU_CAP_NO_EXCLUDE,
        ) | unless(T::SAMPLES, bindings::PERF_PMU_CAP_NO_INTERRUPT),
        event_init: Some(event_init::<T>),
        add: Some(add::<T>),
        del: Some(del::<T>),
        start: Some(start::<T>),
        stop: Some(stop::<T>),
        read: Some(read::<T>),
        pmu_disable: batches.then_some(disable::<T>),
        pmu_enable: batches.then_some(enable::<T>),
        // Even if empty: the perf core's stand-ins nest one more batch, which costs more.
        start_txn: Some(start_txn::<T>),
        commit_txn: Some(commit_txn::<T>),
        cancel_txn: Some(cancel_txn::<T>),
        ..Default::default()
    }
}

/// # Safety
///
/// `pmu` must belong to a [`Pmu<T>`] that lives for `'a`.
#[inline]
unsafe fn driver<'a, T>(pmu: *mut pmu) -> &'a T {
    // SAFETY: `Pmu` is `repr(C)`, and the `struct pmu` is its first field.
    unsafe { &(*pmu.cast::<Pmu<T>>()).driver }
}

/// # Safety
///
/// A [`Pmu<T>`] must have accepted `event`, and not destroy it during `'a`.
#[inline]
unsafe fn accepted<'a, T: Operations>(event: *mut perf_event) -> (&'a T, &'a Event<T::EventData>) {
    // SAFETY: `event_init` stored the PMU and the data, and a PMU outlives its events.
    unsafe { (driver((*event).pmu_private.cast()), Event::from_raw(event)) }
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn event_init<T: Operations>(event: *mut perf_event) -> c_int {
    from_result(|| {
        // SAFETY: The event is valid and not yet shared, and `pmu` is the one that is being asked.
        let (pmu, ours) = unsafe {
            (
                (*event).pmu,
                (*event).attr.type_ == (*(*event).pmu).type_ as u32,
            )
        };
        // SAFETY: This is `event_init`, and only this function accepts events for the PMU.
        let mut new = unsafe { NewEvent::from_raw(event) };
        if !ours && (T::CONTEXT != Context::Core || new.generic().is_none()) {
            return Err(ENOENT);
        }
        if (new.samples() && !T::SAMPLES) || (new.is_per_task() && T::CONTEXT == Context::System) {
            return Err(T::UNSUPPORTED);
        }
        if ours
            && !new
                .config()
                .is_within(&const { Config::covered_by(T::FORMAT) })
        {
            return Err(EINVAL);
        }
        // SAFETY: Unregistering waits for this call.
        let data = unsafe { driver::<T>(pmu) }.event_init(&mut new)?;

        // SAFETY: The event is valid and not yet shared, and these fields are the PMU's.
        unsafe {
            data_slot::<T::EventData>(event).write(data);
            // `event->pmu` can be gone by the time of `destroy`.
            (*event).pmu_private = pmu.cast();
            (*event).destroy = Some(destroy::<T>);
        }
        Ok(0)
    })
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn destroy<T: Operations>(event: *mut perf_event) {
    // SAFETY: The event is valid.
    let (state, caps) = unsafe { ((*event).state, (*event).event_caps as u32) };
    // A BPF program keeps an event from being closed, but not from being revoked. With a scope it
    // may still be reading on another CPU, with interrupts off.
    if state == bindings::perf_event_state_PERF_EVENT_STATE_REVOKED
        && caps & bindings::RUST_PERF_EV_CAP_READ_SCOPE != 0
    {
        // With the flag, its next read would also follow `event->pmu`, which is about to be null.
        // SAFETY: The event is valid, and has left its group, so nobody else writes these.
        unsafe {
            for caps in [&raw mut (*event).event_caps, &raw mut (*event).group_caps] {
                caps.write_volatile(
                    caps.read() & !(bindings::RUST_PERF_EV_CAP_READ_SCOPE as c_int),
                );
            }
        }
        rcu::synchronize_rcu();
    }

    // SAFETY: The perf core destroys an accepted event once, and its last other callback is over, so
    // the data can be moved out. Unregistering waits for this call.
    let (driver, data) = unsafe {
        let data = data_slot::<T::EventData>(event).read();
        (driver::<T>((*event).pmu_private.cast()), data)
    };
    driver.event_destroy(data);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn add<T: Operations>(event: *mut perf_event, _flags: c_int) -> c_int {
    // SAFETY: The perf core adds only accepted events, under the context's lock with interrupts
    // off. It always passes `PERF_EF_START`.
    let ((driver, event), irqs) = unsafe { (accepted::<T>(event), IrqsOff::assume()) };
    from_result(|| driver.add(event, &irqs).map(|()| 0))
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn del<T: Operations>(event: *mut perf_event, _flags: c_int) {
    // SAFETY: The event was added, and the perf core holds the context's lock with interrupts off.
    let ((driver, event), irqs) = unsafe { (accepted::<T>(event), IrqsOff::assume()) };
    driver.del(event, &irqs);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn start<T: Operations>(event: *mut perf_event, _flags: c_int) {
    // SAFETY: The perf core starts only active events, on their own CPU.
    let (driver, event) = unsafe { accepted::<T>(event) };
    driver.start(event);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn stop<T: Operations>(event: *mut perf_event, _flags: c_int) {
    // SAFETY: The perf core stops only active events, on their own CPU.
    let (driver, event) = unsafe { accepted::<T>(event) };
    driver.stop(event);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn read<T: Operations>(event: *mut perf_event) {
    // SAFETY: The perf core reads only active events, and `destroy` comes after this call.
    let (driver, event) = unsafe { accepted::<T>(event) };
    driver.read(event);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn disable<T: Operations>(pmu: *mut pmu) {
    // SAFETY: The PMU has events, so it lives. The perf core opens batches only for
    // the scheduling of events, which runs with interrupts off and never in an NMI.
    let (driver, irqs) = unsafe { (driver::<T>(pmu), IrqsOff::assume()) };
    driver.disable(&irqs);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn enable<T: Operations>(pmu: *mut pmu) {
    // SAFETY: As in `disable`.
    let (driver, irqs) = unsafe { (driver::<T>(pmu), IrqsOff::assume()) };
    driver.enable(&irqs);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn start_txn<T: Operations>(pmu: *mut pmu, flags: c_uint) {
    // SAFETY: The PMU has events, so it lives. The context's lock is held with interrupts off.
    let (driver, irqs) = unsafe { (driver::<T>(pmu), IrqsOff::assume()) };
    let kind = match flags {
        bindings::PERF_PMU_TXN_READ => Transaction::Read,
        _ => Transaction::Add,
    };
    driver.start_txn(kind, &irqs);
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn commit_txn<T: Operations>(pmu: *mut pmu) -> c_int {
    // SAFETY: As in `start_txn`.
    let (driver, irqs) = unsafe { (driver::<T>(pmu), IrqsOff::assume()) };
    from_result(|| driver.commit_txn(&irqs).map(|()| 0))
}

/// # Safety
///
/// See the module's documentation.
unsafe extern "C" fn cancel_txn<T: Operations>(pmu: *mut pmu) {
    // SAFETY: As in `start_txn`.
    let (driver, irqs) = unsafe { (driver::<T>(pmu), IrqsOff::assume()) };
    driver.cancel_txn(&irqs);
}

/// # Safety
///
/// Must be called only as the `show` of a file of a [`Pmu<T>`].
pub(super) unsafe extern "C" fn show_cpumask<T: Operations>(
    dev: *mut bindings::device,
    _attribute: *mut bindings::device_attribute,
    page: *mut c_char,
) -> isize {
    // SAFETY: The data of a PMU's device is the PMU, and unregistering waits for this call.
    let Some(cpu) = unsafe { driver::<T>((*dev).driver_data.cast()) }.cpu() else {
        return 0;
    };
    // SAFETY: `page` is the buffer from sysfs, and the argument matches the format.
    unsafe { bindings::sysfs_emit(page, c"%u\n".as_char_ptr(), cpu.as_u32()) as isize }
}
