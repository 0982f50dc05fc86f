// SPDX-License-Identifier: GPL-2.0

//! A program to profile. Usage: `power8-workload [MILLIONS]`
//!
//! For each million, it makes that many loads from `LARGE`, which all miss the L1 and the L2, and
//! half as many stores to `SMALL`, which all hit the L1.

use anyhow::Result;
use guest::workload::{load_lines, store_lines, Line};
use std::sync::atomic::AtomicU64;

// Not zeros, because perf finds a symbol only in memory that is mapped from the file.
static SMALL: [Line; 128] = [const { Line(AtomicU64::new(1)) }; 128];
static LARGE: [Line; 8192] = [const { Line(AtomicU64::new(1)) }; 8192];

fn main() -> Result<()> {
    let millions: u64 = std::env::args().nth(1).map_or(Ok(1), |word| word.parse())?;
    // In short turns, so that events that are multiplexed see the same mix.
    for _ in 0..millions * 20 {
        load_lines(&LARGE, 50_000);
        load_lines(&SMALL, SMALL.len() as u64);
        store_lines(&SMALL, 25_000);
    }
    Ok(())
}
