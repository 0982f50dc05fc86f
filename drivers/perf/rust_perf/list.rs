// SPDX-License-Identifier: GPL-2.0

//! Walking the perf core's lists of events.

use crate::bindings;
use core::{
    iter,
    mem::offset_of, //
};

/// The events on the list at `head`, which are linked through the field at offset `link`.
///
/// # Safety
///
/// `head` must be such a list, and must not change while the iterator lives.
#[inline]
pub(crate) unsafe fn events(
    head: *const bindings::list_head,
    link: usize,
) -> impl Iterator<Item = *mut bindings::perf_event> {
    let mut node = head;
    iter::from_fn(move || {
        // SAFETY: `node` is the head or a member of a list that is not changing.
        let next = unsafe { (*node).next };
        if next.cast_const() == head {
            return None;
        }
        node = next;
        Some(next.wrapping_byte_sub(link).cast())
    })
}

/// How many events of `pmu` are `wanted`. Each is valid during its call, which must not sleep.
///
/// # Safety
///
/// `pmu` must have been registered at some time.
pub(crate) unsafe fn count_events_of(
    pmu: *mut bindings::pmu,
    wanted: impl Fn(*mut bindings::perf_event) -> bool,
) -> usize {
    // SAFETY: Registering set up the list and its lock, which keeps the members on it.
    unsafe {
        let lock = (&raw mut (*pmu).events_lock).cast();
        bindings::spin_lock(lock);
        let all = events(
            &raw const (*pmu).events,
            offset_of!(bindings::perf_event, pmu_list),
        );
        let count = all.filter(|&event| wanted(event)).count();
        bindings::spin_unlock(lock);
        count
    }
}
