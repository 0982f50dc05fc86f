// SPDX-License-Identifier: GPL-2.0

//! Safe Rust drivers for performance monitoring units (PMUs).
//!
//! There are two layers to build on:
//!
//! - [`pmu`] is `struct pmu` itself: the callbacks of the perf core, and registration.
//! - [`uncore`] drives a block of narrow counters that the whole system shares. The driver
//!   says how to program and read the block, and the layer does all the rest.
//!
//! C header: [`include/linux/perf_event.h`](srctree/include/linux/perf_event.h)

mod bindings;
pub mod clock;
pub mod context;
pub mod event;
pub mod format;
mod list;
pub mod pmu;
pub mod reset;
pub mod sdram;
pub mod sysfs;

#[cfg(all(CONFIG_COMMON_CLK, CONFIG_HAS_IOMEM))]
pub mod uncore;

const __LOG_PREFIX: &[u8] = b"rust_perf\0";
