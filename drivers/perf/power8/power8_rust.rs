// SPDX-License-Identifier: GPL-2.0

//! POWER8 core PMU.
//!
//! Each thread has six counters. PMC1 to PMC4 are programmable, PMC5 counts only instructions and
//! PMC6 only cycles. Event-based branches and branch stacks are not supported.
//!
//! See `Documentation/power8.rst`.

#![forbid(unsafe_code)]

mod code;
mod events;
mod monitor;
mod plan;
mod regs;
mod sample;

use crate::monitor::Power8;
use kernel::prelude::*;
use rust_perf::{
    cpu_core::Registration,
    powerpc,
    prelude::*, //
};

/// POWER8E, POWER8NVL and POWER8
const VERSIONS: [u16; 3] = [0x4b, 0x4c, 0x4d];

struct Power8Module {
    _pmu: Pin<KBox<Registration<Power8>>>,
}

impl kernel::Module for Power8Module {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        let version = powerpc::processor_version();
        if !VERSIONS.contains(&version) {
            pr_err!(
                "CPU version {:#06x} is not a POWER8: use the built-in driver, by booting without \
                 initcall_blacklist=init_ppc64_pmu\n",
                version
            );
            return Err(ENODEV);
        }

        let mut files = Files::default();
        files.capability("pmu_name", "POWER8")?;
        events::publish(&mut files)?;
        let pmu = KBox::pin_init(Registration::new(files, Power8::new()), GFP_KERNEL);
        if pmu.as_ref().is_err_and(|&error| error == EBUSY) {
            pr_err!(
                "the built-in driver has the PMU: boot with initcall_blacklist=init_ppc64_pmu\n"
            );
        }
        Ok(Self { _pmu: pmu? })
    }
}

module! {
    type: Power8Module,
    name: "power8_rust",
    description: "POWER8 core PMU",
    license: "GPL",
}
