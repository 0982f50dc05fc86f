// SPDX-License-Identifier: GPL-2.0

//! i.MX8 DDR performance monitor.
//!
//! Limits of the hardware:
//!
//! - Counter 0 counts only cycles, and the other three count only while it runs.
//! - Its overflow freezes them all before it interrupts, so a timer restarts it in time.
//! - On 8MP a full counter halts without a sign, and a byte counter can fill in 268 ms.
//! - The 8M parts have one AXI ID filter for all counters.
//!
//! See `Documentation/imx8-ddr.rst`.

#![forbid(unsafe_code)]

mod block;
mod events;
mod instance;
mod parts;
mod regs;

use crate::{
    block::Monitor,
    instance::Instance,
    parts::{
        Filter,
        Part, //
    }, //
};
use kernel::{
    device::Bound,
    of,
    platform,
    prelude::*,
    str::CString, //
};
use rust_perf::{
    sysfs::Files,
    uncore::{
        self,
        Clocks,
        Registers,
        Setup, //
    }, //
};

kernel::of_device_table!(
    OF_TABLE,
    Part,
    [
        (of::DeviceId::new(c"fsl,imx8-ddr-pmu"), parts::IMX8),
        (of::DeviceId::new(c"fsl,imx8m-ddr-pmu"), parts::IMX8M),
        (of::DeviceId::new(c"fsl,imx8mq-ddr-pmu"), parts::IMX8MQ),
        (of::DeviceId::new(c"fsl,imx8mm-ddr-pmu"), parts::IMX8MM),
        (of::DeviceId::new(c"fsl,imx8mn-ddr-pmu"), parts::IMX8MN),
        (of::DeviceId::new(c"fsl,imx8mp-ddr-pmu"), parts::IMX8MP),
        (of::DeviceId::new(c"fsl,imx8dxl-ddr-pmu"), parts::IMX8DXL),
        (of::DeviceId::new(c"fsl,imx8dxl-db-pmu"), parts::IMX8DXL_DB),
    ]
);

struct Imx8Ddr;

#[vtable]
impl uncore::Driver for Imx8Ddr {
    type IdInfo = Part;
    type Block<'bound> = Monitor<'bound>;

    const OF_ID_TABLE: of::IdTable<Part> = &OF_TABLE;

    fn probe<'bound>(
        pdev: &'bound platform::Device<Bound>,
        &part: &'bound Part,
    ) -> Result<Setup<'bound, Monitor<'bound>>> {
        let (dev, irq) = (pdev.as_ref(), pdev.irq_by_index(0)?);
        let mut clocks = Clocks::default();
        if part.is_db {
            clocks.add(dev, Some(c"ipg"))?;
            clocks.add(dev, Some(c"cnt"))?;
        }

        let instance = Instance::first_free(part.is_db)?;
        let name = CString::try_from_fmt(fmt!("imx8_{}", instance))?;
        let mut files = Files::default();
        if !part.is_db {
            files.file("alias", &instance)?;
        }
        if let Some(identifier) = part.identifier {
            files.file("identifier", identifier)?;
        }
        files.capability("filter", u8::from(part.filter == Filter::Shared))?;
        files.capability("enhanced_filter", u8::from(part.counts_bytes))?;
        files.capability("super_filter", u8::from(part.filter == Filter::PerCounter))?;
        events::publish(&mut files, dev, part)?;

        let mut block = Monitor::new(Registers::map(pdev)?, part, instance);
        clocks.while_on(|| block.try_out(dev))?;
        Ok(Setup {
            name,
            files,
            block,
            clocks,
            irq: Some(irq),
        })
    }
}

rust_perf::module_uncore_driver! {
    type: Imx8Ddr,
    name: "imx8_ddr_rust",
    description: "i.MX8 DDR performance monitor",
    license: "GPL",
}
