// SPDX-License-Identifier: GPL-2.0

//! The two register maps of DDRPERFM.

use super::{Ddrperfm, Layout, TIME};
use crate::device::{Registers, World};
use anyhow::{bail, Result};

impl Registers for Ddrperfm {
    fn size(&self) -> u64 {
        0x400
    }

    fn reset(&mut self, world: &World) {
        self.state = Default::default();
        if self.layout == Layout::Mp2 && world.is("dirty_reset") {
            self.state.values = [0xfff0_0000; TIME + 1];
            self.state.selection = 0x2425_2627_2829_2a2b;
            (self.state.enabled, self.state.dram_type) = (0xff, 1);
        }
    }

    fn count(&mut self, world: &mut World, to: u64) {
        self.run_until(world, to);
    }

    fn running(&self) -> bool {
        self.state.busy
    }

    fn read(&mut self, world: &mut World, offset: u64) -> Result<u32> {
        let s = &self.state;
        let (events_over, time_over) = (s.overflowed & 0xff, s.overflowed >> TIME);
        Ok(match (self.layout, offset) {
            (_, 0x00 | 0x0c) | (Layout::Mp1, 0x18) => 0,
            (Layout::Mp1, 0x04) => ((s.selection as u32) << 16) | s.enabled,
            (Layout::Mp1, 0x08) => (time_over << 31) | (u32::from(s.busy) << 16) | events_over,
            (Layout::Mp1, 0x10) => s.interrupt_enable,
            (Layout::Mp1, 0x14) => (s.overflowed != 0).into(),
            (Layout::Mp1, 0x20) | (Layout::Mp2, 0x60) => self.value(world, TIME),
            (Layout::Mp1, 0x30 | 0x38 | 0x40 | 0x48) => {
                self.value(world, (offset as usize - 0x30) / 8)
            }
            (Layout::Mp1, 0x3f0) => 4,
            (Layout::Mp1, 0x3f4) => 0x10,
            (Layout::Mp1, 0x3f8) => 0x0014_0061,
            (Layout::Mp1, 0x3fc) => 0xa3c5_dd01,
            (Layout::Mp2, 0x10) => s.selection as u32,
            (Layout::Mp2, 0x14) => (s.selection >> 32) as u32,
            (Layout::Mp2, 0x24) => s.enabled,
            (Layout::Mp2, 0x28) => s.dram_type,
            (Layout::Mp2, 0x40..0x60) => self.value(world, (offset as usize - 0x40) / 4),
            (Layout::Mp2, 0x80) => (u32::from(s.busy) << 31) | (time_over << 16) | events_over,
            _ => bail!("no readable register is known there"),
        })
    }

    fn write(&mut self, world: &mut World, offset: u64, value: u32) -> Result<()> {
        let settable = !self.state.busy || world.is("selects_while_running");
        let s = &mut self.state;
        match (self.layout, offset) {
            (_, 0x00) => match value {
                0 => (),
                1 => self.start(world),
                2 => self.stop(world),
                _ => bail!("{value:#x} is neither START nor STOP"),
            },
            (Layout::Mp1, 0x04) | (Layout::Mp2, 0x10 | 0x14) if !settable => (),
            (Layout::Mp1, 0x04) => {
                (s.selection, s.enabled) = (((value >> 16) & 3).into(), value & 0xf)
            }
            (Layout::Mp1, 0x0c) => self.clear(world, (value >> 31 << TIME) | value & 0xf),
            (Layout::Mp1, 0x10) => s.interrupt_enable = value & 1,
            (Layout::Mp1, 0x18) if value & 1 != 0 && world.is("flags_need_icr") => s.overflowed = 0,
            (Layout::Mp1, 0x18) => (),
            (Layout::Mp2, 0x0c) => self.clear(world, value & 0x1ff),
            (Layout::Mp2, 0x10) => s.selection = (s.selection >> 32 << 32) | u64::from(value),
            (Layout::Mp2, 0x14) => {
                s.selection = (u64::from(value) << 32) | s.selection & 0xffff_ffff
            }
            (Layout::Mp2, 0x24) if s.busy => bail!("the enables must not change while running"),
            (Layout::Mp2, 0x24) => s.enabled = value & 0xff,
            (Layout::Mp2, 0x28) => s.dram_type = value & 3,
            // MP2's interrupt, filter and limit registers too: nobody knows what a value does.
            _ => bail!("no writable register is known there"),
        }
        Ok(())
    }
}
