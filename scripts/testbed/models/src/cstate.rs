// SPDX-License-Identifier: GPL-2.0

//! Intel's C-state residency MSRs. A signal is named after its MSR and its domain, as `60d-1`.

use crate::{
    device::{Registers, World},
    qemu::Msr,
    traffic::SignalId,
};
use std::collections::BTreeMap;

const MAX_CPUS: u32 = 8;

/// Each MSR, and the switch that says how many CPUs share one of it.
const MSRS: [(u32, &str); 17] = [
    (0x3f8, "cpus_per_die"),
    (0x3f9, "cpus_per_die"),
    (0x3fa, "cpus_per_die"),
    (0x3fc, "cpus_per_core"),
    (0x3fd, "cpus_per_core"),
    (0x3fe, "cpus_per_core"),
    (0x3ff, "cpus_per_core"),
    (0x60d, "cpus_per_die"),
    (0x630, "cpus_per_die"),
    (0x631, "cpus_per_die"),
    (0x632, "cpus_per_die"),
    (0x658, "cpus_per_die"),
    (0x659, "cpus_per_die"),
    (0x65a, "cpus_per_die"),
    (0x65b, "cpus_per_die"),
    (0x660, "cpus_per_core"),
    (0x664, "cpus_per_module"),
];

pub struct Residency {
    /// By MSR and domain: the signal, and its total at the last reset.
    counters: BTreeMap<(u32, u32), (SignalId, u64)>,
    was_reset: bool,
}

impl Residency {
    pub fn new(world: &mut World) -> Self {
        let switches = [
            "cpus_per_core",
            "cpus_per_module",
            "cpus_per_die",
            "faulting_msr",
            "faulting_cpus",
            "deep_package_bits",
            "head_start",
        ];
        world.declare(&switches, &["faults"]);
        let places = MSRS
            .iter()
            .flat_map(|msr| (0..MAX_CPUS).map(|domain| (msr.0, domain)));
        let counters = places.map(|(msr, domain)| {
            (
                (msr, domain),
                (world.traffic.add(&format!("{msr:x}-{domain}")), 0),
            )
        });
        Self {
            counters: counters.collect(),
            was_reset: false,
        }
    }
}

impl Registers for Residency {
    fn reset(&mut self, world: &World) {
        for (signal, at_reset) in self.counters.values_mut() {
            *at_reset = world.traffic.total(*signal, world.now);
        }
        self.was_reset = world.tallied("power_losses") > 0;
    }

    fn read_msr(&mut self, world: &mut World, cpu: u32, number: u32) -> Msr {
        let Some((_, sharing)) = MSRS.iter().find(|msr| msr.0 == number) else {
            return Msr::default();
        };
        let chosen = [0, number.into()].contains(&world.switch("faulting_msr"));
        let faults = chosen && (world.switch("faulting_cpus") >> cpu) % 2 == 1;
        world.tally(if faults { "faults" } else { "reads" }, 1);

        let domain = cpu / world.switch(sharing).max(1) as u32;
        let (signal, at_reset) = self.counters[&(number, domain)];
        let start = if self.was_reset {
            0
        } else {
            world.switch("head_start")
        };
        let value = start.wrapping_add(world.traffic.total(signal, world.now) - at_reset);
        let bits = match (number, world.switch("deep_package_bits")) {
            (0x630..=0x632, bits @ 1..) => bits,
            _ => 64,
        };
        Msr {
            value: value & (u64::MAX >> (64 - bits)),
            modelled: true,
            faults,
        }
    }
}
