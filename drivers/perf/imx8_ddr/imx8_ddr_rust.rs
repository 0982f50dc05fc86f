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
mod regs;

use block::Monitor;
use events::Events;
use kernel::prelude::*;
use rust_perf::uncore::prelude::*;
use Design::*;

/// How the monitors of the family differ.
#[derive(Clone, Copy, PartialEq)]
enum Design {
    /// 8QXP and 8QM
    NoFilter,
    /// 8MQ, 8MM and 8MN have one filter for all counters.
    SharedFilter,
    /// So has 8MP. There filtered events are in bytes, and counter 0 takes a start value.
    ByteFilter,
    /// 8DXL has a filter for each counter, with a choice of channel.
    OwnFilters,
    /// So has its second monitor, with a choice of port too. It has only cycles and those events.
    DataBus,
}

impl Design {
    fn shares_filter(self) -> bool {
        matches!(self, SharedFilter | ByteFilter)
    }

    fn has_own_filters(self) -> bool {
        matches!(self, OwnFilters | DataBus)
    }
}

/// The design, what perf chooses its metrics by, and the width of the bus if it is fixed.
type Part = (Design, Option<&'static str>, Option<u32>);

kernel::of_device_table! { OF_TABLE, Part, [
    (DeviceId::new(c"fsl,imx8-ddr-pmu"),    (NoFilter,     None,             None)),
    (DeviceId::new(c"fsl,imx8m-ddr-pmu"),   (SharedFilter, None,             None)),
    (DeviceId::new(c"fsl,imx8mq-ddr-pmu"),  (SharedFilter, Some("i.MX8MQ"),  None)),
    (DeviceId::new(c"fsl,imx8mm-ddr-pmu"),  (SharedFilter, Some("i.MX8MM"),  None)),
    (DeviceId::new(c"fsl,imx8mn-ddr-pmu"),  (SharedFilter, Some("i.MX8MN"),  Some(16))),
    (DeviceId::new(c"fsl,imx8mp-ddr-pmu"),  (ByteFilter,   Some("i.MX8MP"),  None)),
    (DeviceId::new(c"fsl,imx8dxl-ddr-pmu"), (OwnFilters,   Some("i.MX8DXL"), None)),
    (DeviceId::new(c"fsl,imx8dxl-db-pmu"),  (DataBus,      Some("i.MX8DXL"), None)),
]}

struct Imx8Ddr;

#[vtable]
impl uncore::Driver for Imx8Ddr {
    type IdInfo = Part;
    type Catalog = Events;
    type Block<'bound> = Monitor<'bound>;

    const OF_ID_TABLE: Option<IdTable<Part>> = Some(&OF_TABLE);

    fn probe<'bound>(setup: &mut Setup<'bound>, part: &Part) -> Result<(Events, Monitor<'bound>)> {
        let &(design, identifier, bus_bits) = part;
        setup.use_irq()?;
        if design == DataBus {
            setup.use_clock(Some(c"ipg"))?;
            setup.use_clock(Some(c"cnt"))?;
            setup.numbered_name("imx8_db")?;
        } else {
            let number = setup.numbered_name("imx8_ddr")?;
            setup.files.file("alias", fmt!("ddr{}", number))?;
        }

        let files = &mut setup.files;
        if let Some(identifier) = identifier {
            files.file("identifier", identifier)?;
        }
        files.capability("filter", u8::from(design.shares_filter()))?;
        files.capability("enhanced_filter", u8::from(design == ByteFilter))?;
        files.capability("super_filter", u8::from(design.has_own_filters()))?;
        let monitor = Monitor::new(setup.registers()?, design);
        Ok((Events { design, bus_bits }, monitor))
    }
}

rust_perf::module_uncore_driver! {
    type: Imx8Ddr,
    name: "imx8_ddr_rust",
    description: "i.MX8 DDR performance monitor",
    license: "GPL",
}
