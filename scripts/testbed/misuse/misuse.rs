// SPDX-License-Identifier: GPL-2.0

//! What a safe driver must not be able to compile.
//!
//! Each module is a sound driver for one layer. Code under `#[cfg(error = "...")]` is a misuse.
//! `make test` turns on one at a time, and expects only errors that have all those words.

#![forbid(unsafe_code)]

#[cfg(layer = "cpu_core")]
pub mod cpu_core;
#[cfg(layer = "free_running")]
pub mod free_running;
#[cfg(layer = "pmu")]
pub mod pmu;
#[cfg(layer = "uncore")]
pub mod uncore;

use kernel::prelude::*;

/// Stands for storing `value` where it outlives the call.
fn keep(_value: impl Sized + 'static) {}

/// Stands for handing `value` to another task or CPU.
fn send(_value: impl Send) {}

pub struct Misuse;

impl kernel::Module for Misuse {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        Ok(Self)
    }
}

module! {
    type: Misuse,
    name: "misuse",
    description: "Never loaded",
    license: "GPL",
}
