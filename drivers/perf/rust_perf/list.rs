// SPDX-License-Identifier: GPL-2.0

//! Walking the perf core's lists of events.

use crate::bindings;
use core::iter;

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
