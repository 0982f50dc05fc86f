// SPDX-License-Identifier: GPL-2.0

//! Safe Rust drivers for performance monitoring units (PMUs).
//!
//! A driver builds on one of these:
//!
//! - [`pmu`] is `struct pmu` itself: the callbacks of the perf core, and registration.
//! - [`free_running`] serves counters that can only be read. The driver says how.
//! - `cpu_core` drives the counters of each CPU, for tasks and with sampling. So far on POWER only.
//! - `uncore` drives a block of narrow counters that the whole system shares. The driver
//!   says how to program and read the block, and the layer does all the rest.
//!
//! The last two, and the modules `x86` and `powerpc`, exist only where the kernel has use for them.
//! A driver holds no `unsafe` code. Most need only the [`prelude`] beside their layer.
//!
//! C header: [`include/linux/perf_event.h`](srctree/include/linux/perf_event.h)

// rustdoc ignores the attribute that Kbuild passes while it looks for examples.
#![cfg_attr(doctest, no_std)]
#![doc(test(attr(
    no_main,
    allow(missing_docs, unreachable_pub, dead_code),
    forbid(unsafe_code)
)))]

mod bindings;
pub mod clock;
pub mod context;
pub mod event;
pub mod format;
pub mod free_running;
mod hotplug;
mod list;
mod names;
pub mod pmu;
pub mod prelude;
pub mod reset;
pub mod scope;
pub mod sdram;
mod syscore;
pub mod sysfs;

#[cfg(all(CONFIG_COMMON_CLK, CONFIG_HAS_IOMEM))]
pub mod uncore;

#[cfg(CONFIG_PPC_BOOK3S_64)]
pub mod cpu_core;
#[cfg(CONFIG_PPC_BOOK3S_64)]
pub mod powerpc;

#[cfg(CONFIG_X86)]
pub mod x86;

const __LOG_PREFIX: &[u8] = b"rust_perf\0";
