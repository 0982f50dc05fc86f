// SPDX-License-Identifier: GPL-2.0

//! What all modelled devices have in common: traffic, switches, a tally and supply lines.

use crate::{
    cstate::Residency,
    imx8::{Monitor, Part},
    power8::{
        interface::{Call, Reply, Trace},
        Processor,
    },
    qemu::Msr,
    stm32::Ddrperfm,
    traffic::Traffic,
};
use anyhow::{bail, ensure, Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;

/// A `[[device]]` of a board file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    kind: String,
    #[serde(default)]
    pub base: u64,
    pub spi: Option<i32>,
    #[serde(default)]
    rates: BTreeMap<String, u64>,
    #[serde(default)]
    switches: BTreeMap<String, u64>,
}

/// The part of a device that its registers work on, and that the guest can query.
#[derive(Default)]
pub struct World {
    /// The time up to which the device has counted, in nanoseconds.
    pub now: u64,
    pub traffic: Traffic,
    switches: BTreeMap<&'static str, u64>,
    tally: BTreeMap<&'static str, u64>,
}

impl World {
    /// Declares switches and tallies. All start at zero.
    pub fn declare(&mut self, switches: &[&'static str], tallies: &[&'static str]) {
        self.switches.extend(switches.iter().map(|&name| (name, 0)));
        self.tally.extend(tallies.iter().map(|&name| (name, 0)));
    }

    pub fn switch(&self, name: &str) -> u64 {
        self.switches[name]
    }

    pub fn is(&self, name: &str) -> bool {
        self.switch(name) != 0
    }

    pub fn tally(&mut self, name: &str, amount: u64) {
        *self.tally.get_mut(name).expect("a declared tally") += amount;
    }

    pub fn tallied(&self, name: &str) -> u64 {
        self.tally[name]
    }

    pub fn tally_highest(&mut self, name: &str, value: u64) {
        self.tally(name, value.saturating_sub(self.tally[name]));
    }
}

/// The registers and counters of one kind of device. Offsets are of aligned 32-bit accesses.
pub trait Registers: Send {
    fn reset(&mut self, world: &World);

    /// How many bytes of memory-mapped registers it has.
    fn size(&self) -> u64 {
        0
    }

    /// Counts from `world.now` until `to`.
    fn count(&mut self, _world: &mut World, _to: u64) {}

    fn read(&mut self, _world: &mut World, _offset: u64) -> Result<u32> {
        bail!("it has no window")
    }

    fn write(&mut self, _world: &mut World, _offset: u64, _value: u32) -> Result<()> {
        bail!("it has no window")
    }

    fn read_msr(&mut self, _world: &mut World, _cpu: u32, _number: u32) -> Msr {
        Msr::default()
    }

    fn call_power8(&mut self, _world: &mut World, _call: &Call, _trace: &Trace) -> Option<Reply> {
        None
    }

    /// The value of a key that only this kind of device has.
    fn peek(&self, _key: &str) -> Option<u64> {
        None
    }

    /// The guest, or the board file, has set `name`.
    fn switched(&mut self, _world: &World, _name: &str) {}

    fn running(&self) -> bool {
        true
    }

    /// Brings the rates that follow from other rates, or from switches, up to date.
    fn derive_rates(&self, _world: &mut World) {}

    fn interrupting(&self, _world: &World) -> bool {
        false
    }

    /// When the interrupt line will change by itself.
    fn wake_at(&self, _world: &World) -> Option<u64> {
        None
    }
}

/// The lines that the guest drives through the port.
#[derive(Clone, Copy)]
pub struct Supply {
    pub powered: bool,
    pub gate_open: bool,
    pub in_reset: bool,
}

pub struct Device {
    pub description: Description,
    pub world: World,
    pub registers: Box<dyn Registers>,
    supply: Supply,
}

impl Device {
    pub fn new(description: Description, now: u64, supply: Supply) -> Result<Self> {
        let mut world = World::default();
        world.declare(
            &["gated", "retains_in_suspend", "dead"],
            &["reads", "writes", "resets", "power_losses"],
        );
        let registers: Box<dyn Registers> = match description.kind.as_str() {
            "stm32mp1" => Box::new(Ddrperfm::mp1(&mut world)),
            "stm32mp2" => Box::new(Ddrperfm::mp2(&mut world)),
            "imx8" => Box::new(Monitor::new(&mut world, Part::Plain)),
            "imx8m" => Box::new(Monitor::new(&mut world, Part::M)),
            "imx8mp" => Box::new(Monitor::new(&mut world, Part::Mp)),
            "imx8dxl" => Box::new(Monitor::new(&mut world, Part::Dxl)),
            "imx8dxl-db" => Box::new(Monitor::new(&mut world, Part::DxlDb)),
            "cstate" => Box::new(Residency::new(&mut world)),
            "power8" => Box::new(Processor::new(&mut world)),
            other => bail!("no model is called {other}"),
        };
        world.now = now;
        let mut device = Self {
            description: description.clone(),
            world,
            registers,
            supply,
        };
        for (name, &rate) in &description.rates {
            device.set(&format!("rate.{name}"), rate)?;
        }
        for (name, &value) in &description.switches {
            device.set(name, value)?;
        }
        device.registers.reset(&device.world);
        Ok(device)
    }

    fn clocked(&self) -> bool {
        self.supply.powered && (self.supply.gate_open || !self.world.is("gated"))
    }

    pub fn advance(&mut self, to: u64) {
        if self.clocked() {
            self.registers.count(&mut self.world, to);
        }
        self.world.now = to;
    }

    pub fn interrupting(&self) -> bool {
        !self.world.is("dead") && self.registers.interrupting(&self.world)
    }

    pub fn wake_at(&self) -> Option<u64> {
        (self.registers.wake_at(&self.world)).filter(|_| self.clocked())
    }

    pub fn supply(&mut self, supply: Supply) {
        let before = std::mem::replace(&mut self.supply, supply);
        if supply.in_reset && !before.in_reset {
            self.world.tally("resets", 1);
            self.registers.reset(&self.world);
        }
        if before.powered && !supply.powered {
            self.lose_power();
        }
    }

    pub fn lose_power(&mut self) {
        self.world.tally("power_losses", 1);
        if !self.world.is("retains_in_suspend") {
            self.registers.reset(&self.world);
        }
    }

    pub fn access(&mut self, offset: u64, size: u32, written: Option<u32>) -> Result<u32> {
        ensure!(self.clocked(), "the clock is off");
        ensure!(!self.supply.in_reset, "the block is held in reset");
        ensure!(size == 4 && offset % 4 == 0, "not an aligned 32-bit access");
        let world = &mut self.world;
        world.tally(written.map_or("reads", |_| "writes"), 1);
        match (world.switch("dead"), written) {
            (0, None) => self.registers.read(world, offset),
            (0, Some(value)) => self.registers.write(world, offset, value).map(|()| 0),
            (1, _) => Ok(0),
            _ => Ok(u32::MAX),
        }
    }

    pub fn get(&self, key: &str) -> Result<u64> {
        let World { now, traffic, .. } = &self.world;
        Ok(match key.split_once('.').unwrap_or((key, "")) {
            ("rate", signal) => traffic.rate(traffic.find(signal)?),
            ("total", signal) => traffic.total(traffic.find(signal)?, *now),
            ("counted", signal) => traffic.counted(traffic.find(signal)?),
            ("accesses", "") => self.get("reads")? + self.get("writes")?,
            ("interrupting", "") => self.interrupting().into(),
            ("clocked", "") => self.clocked().into(),
            ("running", "") => self.registers.running().into(),
            _ => (self.world.tally.get(key))
                .or(self.world.switches.get(key))
                .copied()
                .or_else(|| self.registers.peek(key))
                .with_context(|| format!("nothing is called {key}"))?,
        })
    }

    pub fn set(&mut self, key: &str, value: u64) -> Result<()> {
        let World { now, traffic, .. } = &mut self.world;
        match key.split_once('.').unwrap_or((key, "")) {
            ("rate", signal) => traffic.set_rate(traffic.find(signal)?, *now, value),
            ("reset", "") => self.registers.reset(&self.world),
            ("traffic", "") => traffic.set_halted(*now, value == 0),
            _ => {
                let switch = self.world.switches.get_mut(key);
                *switch.with_context(|| format!("no switch is called {key}"))? = value;
                self.registers.switched(&self.world, key);
            }
        }
        self.registers.derive_rates(&mut self.world);
        Ok(())
    }
}
