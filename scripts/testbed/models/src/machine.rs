// SPDX-License-Identifier: GPL-2.0

//! The devices of a board and the port, as windows in the guest's address space.

use crate::{
    device::{Description, Device, Supply},
    port,
    qemu::{Instant, Placement},
    ram::{self, Ram},
};
use anyhow::{bail, Context, Result};
use serde::Deserialize;
use std::{
    collections::VecDeque,
    io::{stdout, Write},
};

#[derive(Deserialize)]
struct Board {
    port: u64,
    device: Vec<Description>,
    ram: Option<ram::Wiring>,
}

/// Window `n` is device `n`, and then come the port and the RAM.
pub struct Machine {
    pub devices: Vec<Device>,
    ram: Option<Ram>,
    port: u64,
    supply: Supply,
    instructions: u64,
    request: String,
    reply: VecDeque<u8>,
}

impl Machine {
    pub fn from_environment() -> Result<Self> {
        let board: Board = toml::from_str(&std::env::var("BOARD_TOML")?)?;
        let supply = Supply {
            powered: true,
            gate_open: false,
            in_reset: false,
        };
        let devices = board.device.into_iter().map(|d| Device::new(d, 0, supply));
        Ok(Self {
            devices: devices.collect::<Result<_>>()?,
            ram: board.ram.map(Ram::new),
            port: board.port,
            supply,
            instructions: 0,
            request: String::new(),
            reply: VecDeque::new(),
        })
    }

    pub fn placement(&self, window: usize) -> Placement {
        let (base, size, spi) = match self.devices.get(window) {
            Some(d) => (d.description.base, d.registers.size(), d.description.spi),
            None if window == self.devices.len() => (self.port, port::SIZE, None),
            None if window == self.devices.len() + 1 && self.ram.is_some() => {
                return ram::PLACEMENT
            }
            None => return Placement::default(),
        };
        let spi = spi.unwrap_or(-1);
        Placement { base, size, spi }
    }

    pub fn advance(&mut self, now: Instant) {
        self.instructions = now.instructions;
        if let Some(ram) = &mut self.ram {
            ram.drive(&mut self.devices[0], now.ns);
        }
        for device in &mut self.devices {
            device.advance(now.ns.max(device.world.now));
        }
    }

    pub fn wake_at(&self) -> Option<u64> {
        self.devices.iter().filter_map(Device::wake_at).min()
    }

    pub fn irq_levels(&self) -> u32 {
        let levels = self.devices.iter().map(Device::interrupting);
        levels.rfold(0, |bits, level| (bits << 1) | u32::from(level))
    }

    pub fn access(
        &mut self,
        now: Instant,
        window: usize,
        offset: u64,
        size: u32,
        written: Option<u64>,
    ) -> Result<u64> {
        if let Some(ram) = self.ram.as_mut().filter(|_| window > self.devices.len()) {
            return Ok(ram.access(offset as usize, size as usize, written));
        }
        self.advance(now);
        match self.devices.get_mut(window) {
            Some(device) => {
                (device.access(offset, size, written.map(|value| value as u32))).map(u64::from)
            }
            None => self.access_port(offset, written),
        }
        .with_context(|| {
            let address = self.placement(window).base + offset;
            let verb = written.map_or("read", |_| "write");
            format!("forbidden {verb} at {address:#x}")
        })
    }

    fn access_port(&mut self, offset: u64, written: Option<u64>) -> Result<u64> {
        let supply = &mut self.supply;
        match (offset, written) {
            (port::REQUEST, Some(letters)) => {
                let letters = (letters as u32)
                    .to_le_bytes()
                    .into_iter()
                    .take_while(|&letter| letter != 0);
                self.request.extend(letters.map(char::from));
                if self.request.ends_with('\n') {
                    let request = std::mem::take(&mut self.request);
                    let reply = self.answer(&request).map(|value| value.to_string());
                    self.reply =
                        (reply.unwrap_or_else(|error| error.to_string()).bytes()).collect();
                }
            }
            (port::REPLY, None) => {
                let letters = [(); 4].map(|()| self.reply.pop_front().unwrap_or(0));
                return Ok(u32::from_le_bytes(letters).into());
            }
            (port::INSTRUCTIONS, None) => return Ok(self.instructions & 0xffff_ffff),
            (port::OUTPUT, Some(byte)) => stdout().write_all(&[byte as u8])?,
            (port::EXIT, Some(status)) => {
                stdout().flush()?;
                std::process::exit((port::EXIT_STATUS_BASE + status.min(127)) as i32)
            }
            (port::GPIO, None) => {
                return Ok(u64::from(supply.powered) | (u64::from(supply.gate_open) << 1))
            }
            (port::RESET, None) => return Ok(supply.in_reset.into()),
            (port::GPIO | port::RESET, Some(bits)) => {
                match offset {
                    port::GPIO => {
                        (supply.powered, supply.gate_open) = (bits & 1 != 0, bits & 2 != 0)
                    }
                    _ => supply.in_reset = bits & 1 != 0,
                }
                self.devices.iter_mut().for_each(|d| d.supply(*supply));
            }
            _ => bail!("the port has no such register"),
        }
        Ok(0)
    }

    fn answer(&mut self, request: &str) -> Result<u64> {
        match request.split_whitespace().collect::<Vec<_>>()[..] {
            ["get", key] => self.device(key).and_then(|(device, key)| device.get(key)),
            ["set", key, value] => {
                let (device, key) = self.device(key)?;
                let number = value.replace(['_', ','], "").parse();
                let number = number.with_context(|| format!("{value} is not a whole number"))?;
                device.set(key, number).map(|()| number)
            }
            ["restore"] => {
                for d in &mut self.devices {
                    *d = Device::new(d.description.clone(), d.world.now, self.supply)?;
                }
                Ok(0)
            }
            _ => bail!("usage: model get KEY | set KEY NUMBER | restore"),
        }
    }

    /// A key is the first device's, unless it starts with a number and a slash.
    fn device<'k>(&mut self, key: &'k str) -> Result<(&mut Device, &'k str)> {
        let (number, key) = key.split_once('/').unwrap_or(("0", key));
        let device = (number.parse().ok()).and_then(|n: usize| self.devices.get_mut(n));
        Ok((device.with_context(|| format!("no device {number}"))?, key))
    }
}
