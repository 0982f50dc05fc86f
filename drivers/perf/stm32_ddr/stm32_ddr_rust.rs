// SPDX-License-Identifier: GPL-2.0

//! STM32MP DDR performance monitor (DDRPERFM).
//!
//! Limits of the hardware:
//!
//! - All counters start and stop together, and one overflow freezes them all.
//! - The interrupt comes only after the freeze, so a timer empties the counters in time.
//! - Nothing says that a running counter may be read, so every read pauses the block.
//!
//! See `Documentation/stm32-ddr.rst`.

#![forbid(unsafe_code)]

mod block;
mod events;
mod memory;
mod regs;

use crate::{
    block::Ddrperfm,
    events::Catalog,
    memory::Memory, //
};
use kernel::{
    device::Bound,
    of,
    platform,
    prelude::*,
    time::Delta, //
};
use rust_perf::{
    reset,
    sysfs::Files,
    uncore::{
        self,
        Clocks,
        Setup, //
    }, //
};

const RESET_PULSE: Delta = Delta::from_micros(2);

/// The two register layouts.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Mp1,
    Mp2,
}

kernel::of_device_table!(
    OF_TABLE,
    Family,
    [
        (of::DeviceId::new(c"st,stm32-ddr-pmu"), Family::Mp1),
        (of::DeviceId::new(c"st,stm32mp131-ddr-pmu"), Family::Mp1),
        (of::DeviceId::new(c"st,stm32mp151-ddr-pmu"), Family::Mp1),
        (of::DeviceId::new(c"st,stm32mp25-ddr-pmu"), Family::Mp2),
        (of::DeviceId::new(c"st,stm32mp251-ddr-pmu"), Family::Mp2),
    ]
);

struct Stm32Ddr;

#[vtable]
impl uncore::Driver for Stm32Ddr {
    type IdInfo = Family;
    type Block<'bound> = Ddrperfm<'bound>;

    const OF_ID_TABLE: of::IdTable<Family> = &OF_TABLE;

    fn probe<'bound>(
        pdev: &'bound platform::Device<Bound>,
        &family: &'bound Family,
    ) -> Result<Setup<'bound, Ddrperfm<'bound>>> {
        let dev = pdev.as_ref();
        let node = dev.fwnode().ok_or(ENODEV)?;

        // On MP25 the block shares the DDR controller's clock, which firmware keeps to itself.
        let mut clocks = Clocks::default();
        if family == Family::Mp1 || node.property_present(c"clocks") {
            clocks.add(dev, None)?;
        }

        let memory = Memory::describe(node, family);
        let catalog = Catalog { family, memory };
        let block = Ddrperfm::new(pdev, catalog)?;
        clocks.while_on(|| {
            reset::pulse(dev, RESET_PULSE)?;
            block.try_out(dev)
        })?;
        memory.report_gaps(dev, family);

        let mut files = Files::default();
        files.file("alias", "stm32_ddr_pmu")?;
        catalog.publish(&mut files)?;

        Ok(Setup {
            name: c"ddrperfm".try_into()?,
            files,
            block,
            clocks,
            irq: None,
        })
    }
}

rust_perf::module_uncore_driver! {
    type: Stm32Ddr,
    name: "stm32_ddr_rust",
    description: "STM32MP DDR performance monitor",
    license: "GPL",
}
