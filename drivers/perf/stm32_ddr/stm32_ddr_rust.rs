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
    events::Events,
    memory::Memory, //
};
use kernel::prelude::*;
use rust_perf::{
    reset,
    uncore::prelude::*, //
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
        (DeviceId::new(c"st,stm32-ddr-pmu"), Family::Mp1),
        (DeviceId::new(c"st,stm32mp131-ddr-pmu"), Family::Mp1),
        (DeviceId::new(c"st,stm32mp151-ddr-pmu"), Family::Mp1),
        (DeviceId::new(c"st,stm32mp25-ddr-pmu"), Family::Mp2),
        (DeviceId::new(c"st,stm32mp251-ddr-pmu"), Family::Mp2),
    ]
);

struct Stm32Ddr;

#[vtable]
impl uncore::Driver for Stm32Ddr {
    type IdInfo = Family;
    type Catalog = Events;
    type Block<'bound> = Ddrperfm<'bound>;

    const OF_ID_TABLE: Option<IdTable<Family>> = Some(&OF_TABLE);

    fn probe<'bound>(
        setup: &mut Setup<'bound>,
        &family: &Family,
    ) -> Result<(Events, Ddrperfm<'bound>)> {
        setup.name("ddrperfm")?;
        setup.files.file("alias", "stm32_ddr_pmu")?;

        // On MP25 the block shares the DDR controller's clock, which firmware keeps to itself.
        let dev: &Device<_> = setup.device().as_ref();
        if family == Family::Mp1 || dev.fwnode().ok_or(ENODEV)?.property_present(c"clocks") {
            setup.use_clock(None)?;
        }
        let io = setup.registers()?;
        reset::pulse(dev, RESET_PULSE)?;

        let memory = Memory::describe(dev, family);
        let dram_type = memory.dram.and_then(|dram| dram.mp2_code);
        Ok((
            Events { family, memory },
            Ddrperfm::new(io, family, dram_type),
        ))
    }
}

rust_perf::module_uncore_driver! {
    type: Stm32Ddr,
    name: "stm32_ddr_rust",
    description: "STM32MP DDR performance monitor",
    license: "GPL",
}
