// SPDX-License-Identifier: GPL-2.0

//! What programs in a guest need: perf events, and the way to the device models.

#![deny(unsafe_code)]

pub mod calls;
pub mod machine;
pub mod model;
pub mod perf;
pub mod samples;
#[allow(unsafe_code)]
pub mod sys;
pub mod workload;
