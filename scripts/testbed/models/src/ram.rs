// SPDX-License-Identifier: GPL-2.0

//! RAM behind a cache, whose read misses add to the first device's traffic.
//!
//! It lies just above the guest's usual 512 MiB, so only a guest with more has it. QEMU hands over
//! every access to it, which is slow: `suites.toml` keeps the kernel's own data out.

use crate::{device::Device, qemu::Placement};
use serde::Deserialize;

const SIZE: usize = 32 << 20;
pub const PLACEMENT: Placement = Placement {
    base: 0x6000_0000,
    size: SIZE as u64,
    spi: -1,
};

/// The cache is direct-mapped, and as big as any that these SoCs have.
const CACHE_BYTES: usize = 1 << 20;
const LINE_BYTES: usize = 64;

/// The `ram` of a board file: what a read from the DRAM makes tick.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wiring {
    signal: String,
    bytes_per_tick: u64,
}

pub struct Ram {
    wiring: Wiring,
    bytes: Vec<u8>,
    cached_lines: Vec<Option<usize>>,
    /// Those that the device has not seen yet.
    fetched_bytes: u64,
}

impl Ram {
    pub fn new(wiring: Wiring) -> Self {
        Self {
            wiring,
            bytes: vec![0; SIZE],
            cached_lines: vec![None; CACHE_BYTES / LINE_BYTES],
            fetched_bytes: 0,
        }
    }

    /// QEMU splits accesses until they are aligned, so none spans two lines.
    pub fn access(&mut self, offset: usize, size: usize, written: Option<u64>) -> u64 {
        let line = offset / LINE_BYTES;
        let missed =
            self.cached_lines[line % (CACHE_BYTES / LINE_BYTES)].replace(line) != Some(line);
        let (cells, mut value) = (&mut self.bytes[offset..][..size], [0; 8]);
        match written {
            Some(written) => cells.copy_from_slice(&written.to_le_bytes()[..size]),
            None => {
                value[..size].copy_from_slice(cells);
                self.fetched_bytes += u64::from(missed) * LINE_BYTES as u64;
            }
        }
        u64::from_le_bytes(value)
    }

    /// Advances `device` until `to`, with the latest fetches spread over that time.
    pub fn drive(&mut self, device: &mut Device, to: u64) {
        let span_ns = to.saturating_sub(device.world.now);
        if self.fetched_bytes == 0 || span_ns == 0 {
            return;
        }
        let ticks = std::mem::take(&mut self.fetched_bytes) / self.wiring.bytes_per_tick;
        let key = format!("rate.{}", self.wiring.signal);
        let steady = device.get(&key).expect("a signal of the first device");
        let set_rate = |device: &mut Device, rate| device.set(&key, rate).expect("a known key");
        set_rate(device, steady + ticks * 1_000_000_000 / span_ns);
        device.advance(to);
        set_rate(device, steady);
    }
}
