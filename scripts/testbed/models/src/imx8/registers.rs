// SPDX-License-Identifier: GPL-2.0

//! The register map of the i.MX8 monitors.

use super::{Monitor, Part};
use crate::device::{Registers, World};
use anyhow::{bail, ensure, Result};

impl Registers for Monitor {
    fn size(&self) -> u64 {
        0x1000
    }

    fn reset(&mut self, _world: &World) {
        self.state = Default::default();
    }

    fn count(&mut self, world: &mut World, to: u64) {
        self.run_until(world, to);
    }

    fn derive_rates(&self, world: &mut World) {
        self.signals.derive_rates(world);
    }

    fn running(&self) -> bool {
        self.state.counters[0].enabled
    }

    fn interrupting(&self, world: &World) -> bool {
        let raised = |since| world.now >= since + world.switch("irq_delay_ns");
        let is_faulty = world.is("irq_stuck") || world.now < self.state.glitch_until;
        is_faulty || self.state.irq_since.is_some_and(raised)
    }

    fn wake_at(&self, world: &World) -> Option<u64> {
        let cause = self.state.irq_since.or(self.overflow_time(world));
        let raised = cause.map(|at| at + world.switch("irq_delay_ns"));
        let changes = raised.into_iter().chain([self.state.glitch_until]);
        changes.filter(|&at| at > world.now).min()
    }

    fn switched(&mut self, world: &World, name: &str) {
        if name == "irq_glitch_ns" {
            self.state.glitch_until = world.now + world.switch(name);
        }
    }

    fn read(&mut self, world: &mut World, offset: u64) -> Result<u32> {
        let counter = &self.state.counters[offset as usize / 4 % 4];
        let shown = |value| match counter.halted && world.is("halted_reads_zero") {
            true => 0,
            false => value,
        };
        Ok(match (self.part, offset) {
            (_, 0x00..0x10) => {
                let flags = [counter.over, !counter.held_clear, counter.enabled];
                let flags = flags
                    .iter()
                    .rfold(0, |bits, &flag| bits * 2 + u32::from(flag));
                (counter.code << 24) | (counter.parameter << 16) | flags
            }
            (_, 0x20..0x30) => shown(counter.value),
            (Part::M | Part::Mp, 0x30) => self.state.shared_filter,
            (Part::Mp, 0x34..0x40) => shown(counter.bytes),
            _ => bail!("no readable register is known there"),
        })
    }

    fn write(&mut self, world: &mut World, offset: u64, value: u32) -> Result<()> {
        let filtered = &mut self.state.counters[(offset as usize / 16) % 4];
        match (self.part, offset) {
            (_, 0x00..0x10) => {
                ensure!(
                    offset != 0 || value >> 24 == 0,
                    "counter 0 counts only cycles"
                );
                self.control(world, offset as usize / 4, value);
            }
            (Part::M | Part::Mp, 0x30) => self.state.shared_filter = value,
            (Part::Dxl | Part::DxlDb, 0x50 | 0x60 | 0x70) => filtered.mux = value,
            (Part::Dxl | Part::DxlDb, 0x54 | 0x64 | 0x74) => filtered.filter = value,
            _ => bail!("no writable register is known there"),
        }
        Ok(())
    }
}
