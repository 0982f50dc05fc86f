// SPDX-License-Identifier: GPL-2.0

//! What the device tree says about the memory. What it does not say stays unknown.

use crate::Family;
use kernel::{
    device::Device,
    prelude::*, //
};
use rust_perf::sdram::Channel;

/// A type of DRAM.
pub(crate) struct Dram {
    channel: &'static CStr,
    burst_length: u32,
    on_mp1: bool,
    /// Its code in DRAMINF and in `st,dram-type`, if MP2 has one.
    pub(crate) mp2_code: Option<u32>,
    pub(crate) has_masked_writes: bool,
}

const fn dram(
    channel: &'static CStr,
    burst_length: u32,
    on_mp1: bool,
    mp2_code: Option<u32>,
    has_masked_writes: bool,
) -> Dram {
    Dram {
        channel,
        burst_length,
        on_mp1,
        mp2_code,
        has_masked_writes,
    }
}

pub(crate) static LPDDR4: Dram = dram(c"jedec,lpddr4-channel", 16, false, Some(0), true);
static LPDDR3: Dram = dram(c"jedec,lpddr3-channel", 8, true, Some(1), true);
static LPDDR2: Dram = dram(c"jedec,lpddr2-channel", 8, true, None, false);
pub(crate) static DDR4: Dram = dram(c"jedec,ddr4-channel", 8, false, Some(2), false);
static DDR3: Dram = dram(c"jedec,ddr3-channel", 8, true, Some(3), false);

#[derive(Clone, Copy, Default)]
pub(crate) struct Memory {
    pub(crate) dram: Option<&'static Dram>,
    pub(crate) bus_bits: Option<u32>,
}

impl Memory {
    pub(crate) fn describe(dev: &Device, family: Family) -> Self {
        let mut drams = [&LPDDR4, &LPDDR3, &LPDDR2, &DDR4, &DDR3]
            .into_iter()
            .filter(|dram| match family {
                Family::Mp1 => dram.on_mp1,
                Family::Mp2 => dram.mp2_code.is_some(),
            });

        let Some(channel) = Channel::of(dev) else {
            let code =
                (dev.fwnode()).and_then(|node| node.property_read(c"st,dram-type").optional());
            return Self {
                dram: code.and_then(|code| drams.find(|dram| dram.mp2_code == Some(code))),
                bus_bits: None,
            };
        };
        Self {
            dram: drams.find(|dram| channel.is(dram.channel)),
            bus_bits: channel.bits(&[8, 16, 32]),
        }
    }

    /// What one read or write command moves.
    pub(crate) fn burst_bytes(self) -> Option<u32> {
        Some(self.dram?.burst_length * self.bus_bits? / 8)
    }
}
