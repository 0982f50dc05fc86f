// SPDX-License-Identifier: GPL-2.0

//! Clocks that any callback may read. [`kernel::time::Instant::now`] can deadlock in an NMI.

use crate::bindings;

/// Nanoseconds since boot, without the time spent suspended.
#[inline]
pub fn monotonic() -> u64 {
    // SAFETY: Callable from any context.
    unsafe { bindings::ktime_get_mono_fast_ns() }
}

/// Nanoseconds since boot, with the time spent suspended.
#[inline]
pub fn boottime() -> u64 {
    // SAFETY: Callable from any context.
    unsafe { bindings::ktime_get_boot_fast_ns() }
}
