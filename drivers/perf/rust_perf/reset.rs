// SPDX-License-Identifier: GPL-2.0

//! Reset lines, which the kernel crate has no abstraction for.
//!
//! C header: [`include/linux/reset.h`](srctree/include/linux/reset.h)

use crate::bindings;
use core::ptr;
use kernel::{
    device::Device,
    error::{
        from_err_ptr,
        to_result, //
    },
    prelude::*,
    time::{
        delay::fsleep,
        Delta, //
    },
    types::ScopeGuard, //
};

/// Holds `dev` in reset for `duration`. Does nothing to a device that has no reset line.
pub fn pulse(dev: &Device, duration: Delta) -> Result {
    let dev = ptr::from_ref(dev).cast_mut().cast();
    // SAFETY: `Device` is a transparent wrapper of a valid `struct device`.
    let line = unsafe { bindings::rust_perf_reset_control_get_optional_exclusive(dev) };
    // SAFETY: `line` came from the call above, and the guard ends its last use.
    let line = ScopeGuard::new_with_data(from_err_ptr(line)?, |line| unsafe {
        bindings::rust_perf_reset_control_put(line)
    });
    // SAFETY: `line` is a reset control that we hold, or null, which stands for none.
    to_result(unsafe { bindings::rust_perf_reset_control_assert(*line) })?;
    fsleep(duration);
    // SAFETY: As above.
    to_result(unsafe { bindings::rust_perf_reset_control_deassert(*line) })
}
