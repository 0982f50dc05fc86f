// SPDX-License-Identifier: GPL-2.0

//! The C declarations that `kernel::bindings` lacks, generated for each kernel configuration.

#![allow(
    clippy::all,
    clippy::cast_lossless,
    clippy::ptr_as_ptr,
    clippy::ref_as_ptr,
    clippy::undocumented_unsafe_blocks,
    dead_code,
    improper_ctypes,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals,
    unknown_lints,
    unnecessary_transmutes,
    unreachable_pub,
    unsafe_op_in_unsafe_fn
)]

// What is generated here hides the kernel crate's item of the same name.
pub(crate) use kernel::bindings::*;
use kernel::ffi;

include!(env!("RUST_PERF_BINDINGS"));
