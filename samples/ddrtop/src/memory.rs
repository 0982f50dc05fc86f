// SPDX-License-Identifier: GPL-2.0

//! Finds the DDR PMUs, and what their counts mean in bytes.

use crate::sysfs::Pmu;
use anyhow::{bail, ensure, Context, Result};

pub const MIB: f64 = 1024.0 * 1024.0;

pub struct Family {
    /// The events for reads and for writes.
    pub traffic: [&'static str; 2],
    pub clock: &'static str,
    /// Transfers on the DRAM bus in a tick of `clock`.
    pub transfers_per_tick: f64,
    /// The fastest DRAM that the family takes, in MT/s.
    pub top_data_rate: f64,
}

const IMX8: Family = Family {
    traffic: ["read-cycles", "write-cycles"],
    clock: "cycles",
    transfers_per_tick: 4.0,
    top_data_rate: 4266.0,
};

const STM32MP1: Family = Family {
    traffic: ["read_cnt", "write_cnt"],
    clock: "time_cnt",
    transfers_per_tick: 2.0,
    top_data_rate: 1066.0,
};

const STM32MP1_BURST_LENGTH: f64 = 8.0;

const STM32MP2: Family = Family {
    traffic: ["read_bytes", "write_bytes"],
    clock: "time_cnt",
    transfers_per_tick: 16.0,
    top_data_rate: 2400.0,
};

/// The board's memory, as its PMUs show it.
pub struct Memory {
    /// One for each memory controller. They are alike.
    pub pmus: Vec<Pmu>,
    pub family: &'static Family,
    pub mib_per_count: f64,
    pub has_masters: bool,
    bus_bits: Option<f64>,
    bus_is_assumed: bool,
    part: String,
}

impl Memory {
    pub fn find(bus_bits: Option<u32>) -> Result<Self> {
        let mut pmus = Pmu::all()?;
        pmus.retain(|pmu| pmu.name == "ddrperfm" || pmu.name.starts_with("imx8_ddr"));
        ensure!(
            !pmus.is_empty(),
            "no DDR PMU: load stm32_ddr_rust or imx8_ddr_rust, and check its device tree node"
        );
        let bus_bits = bus_bits.map(f64::from);
        match &pmus[0] {
            pmu if pmu.name != "ddrperfm" => Self::imx8(pmus, bus_bits),
            pmu if pmu.has("idle_cnt") => Self::stm32mp1(pmus, bus_bits),
            _ => Self::stm32mp2(pmus, bus_bits),
        }
    }

    fn imx8(pmus: Vec<Pmu>, given_bits: Option<f64>) -> Result<Self> {
        let part = pmus[0].file("identifier").unwrap_or("i.MX8".to_owned());
        let transfers = IMX8.transfers_per_tick;
        let known_bits = given_bits.or(match part.as_str() {
            "i.MX8DXL" => {
                bail!("no byte conversion is known for the {part}: use perf stat for raw counts")
            }
            "i.MX8MN" => Some(16.0),
            // Its byte events need the filter that the masters share, and tell no width.
            "i.MX8MP" => None,
            _ => bits_in(&pmus[0], "read-bytes", transfers),
        });
        // perf's metrics make the same assumption for the 8MQ and 8MM.
        let usual_bits = part.starts_with("i.MX8M").then_some(32.0);
        let bits = known_bits.or(usual_bits).context(NO_WIDTH)?;
        Ok(Self {
            family: &IMX8,
            mib_per_count: mib(transfers, bits),
            has_masters: part == "i.MX8MP",
            bus_bits: Some(bits),
            bus_is_assumed: known_bits.is_none(),
            pmus,
            part,
        })
    }

    fn stm32mp1(pmus: Vec<Pmu>, given_bits: Option<f64>) -> Result<Self> {
        let bits = given_bits.or(bits_in(&pmus[0], "read_bytes", STM32MP1_BURST_LENGTH));
        let bits = bits.context(NO_WIDTH)?;
        Ok(Self {
            family: &STM32MP1,
            mib_per_count: mib(STM32MP1_BURST_LENGTH, bits),
            has_masters: false,
            bus_bits: Some(bits),
            bus_is_assumed: false,
            pmus,
            part: "STM32MP1".to_owned(),
        })
    }

    /// Bursts are 8 or 16 long, so the size of one does not tell the width of the bus.
    fn stm32mp2(pmus: Vec<Pmu>, given_bits: Option<f64>) -> Result<Self> {
        Ok(Self {
            family: &STM32MP2,
            mib_per_count: pmus[0].mib_per_count("read_bytes").context(
                "no byte conversion, as the DRAM is not described: \
                 add memory-channel to the PMU's device tree node",
            )?,
            has_masters: false,
            bus_bits: given_bits,
            bus_is_assumed: false,
            pmus,
            part: "STM32MP2".to_owned(),
        })
    }

    /// What all buses together could move in a tick of the clock.
    pub fn peak_mib_per_tick(&self) -> Option<f64> {
        Some(mib(self.family.transfers_per_tick, self.bus_bits?) * self.pmus.len() as f64)
    }

    pub fn title(&self) -> String {
        let names: Vec<&str> = self.pmus.iter().map(|pmu| pmu.name.as_str()).collect();
        let assumed = if self.bus_is_assumed { " assumed" } else { "" };
        let bus = self
            .bus_bits
            .map(|bits| format!(", {bits}-bit bus{assumed}"));
        format!(
            "{} ({}{})",
            self.part,
            names.join(" + "),
            bus.unwrap_or_default()
        )
    }
}

const NO_WIDTH: &str = "no byte conversion, as the width of the DRAM bus is unknown: \
    give --bus-width 16 or 32, as the board is wired";

fn mib(transfers: f64, bus_bits: f64) -> f64 {
    transfers * bus_bits / 8.0 / MIB
}

/// The width of the bus, from a byte event that counts once in so many `transfers`.
fn bits_in(pmu: &Pmu, event: &str, transfers: f64) -> Option<f64> {
    Some((pmu.mib_per_count(event)? / mib(transfers, 1.0)).round())
}
