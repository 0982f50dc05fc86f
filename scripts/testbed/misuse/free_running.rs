// SPDX-License-Identifier: GPL-2.0

//! Misuses of the layer for counters that can only be read.

use crate::keep;
use core::cell::Cell;
use kernel::prelude::*;
use rust_perf::{
    free_running::{
        Registration,
        Source, //
    },
    prelude::*, //
};

#[cfg(not(error = "E0277 Cell<u8> shared"))]
type Shared = u8;
// Events are opened on several CPUs at once.
#[cfg(error = "E0277 Cell<u8> shared")]
type Shared = Cell<u8>;

#[cfg(not(error = "E0277 Copy"))]
type Counter = u8;
// `read` would free it, and can be in an NMI.
#[cfg(error = "E0277 Copy")]
type Counter = KBox<u8>;

pub struct Driver(Shared);

#[vtable]
impl Source for Driver {
    type Counter = Counter;

    const FORMAT: &'static [Field] = &[];
    const RESETS_IN_SLEEP: bool = false;

    fn decode(&self, _config: &Config) -> u64 {
        0
    }

    fn counter(&self, _number: usize) -> Option<Counter> {
        None
    }

    fn read(_counter: Counter) -> Option<u64> {
        None
    }
}

/// A registration can be leaked, so this must compile.
pub fn sources_borrow_nothing(source: impl Source) {
    keep(source);
}

pub fn load() -> Result {
    let driver = Driver(Shared::default());
    let pmu = Registration::new(c"misuse", Files::default(), Scope::System, driver);
    let pmu = KBox::pin_init(pmu, GFP_KERNEL)?;
    // The perf core and the hotplug state point into it.
    #[cfg(error = "E0277 unpinned")]
    Pin::into_inner(pmu);
    Ok(())
}
