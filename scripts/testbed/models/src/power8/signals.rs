// SPDX-License-Identifier: GPL-2.0

//! The events that the model knows. Any other counts nothing.

/// A set of things that happen.
pub type Signals = u32;

pub const CYCLE: Signals = 1 << 0;
pub const INSTRUCTION: Signals = 1 << 1;
pub const BRANCH: Signals = 1 << 2;
pub const TAKEN: Signals = 1 << 3;
pub const MISPREDICTED: Signals = 1 << 4;
pub const LOAD: Signals = 1 << 5;
pub const STORE: Signals = 1 << 6;
pub const L1_MISS: Signals = 1 << 7;
pub const L2_HIT: Signals = 1 << 8;
pub const L2_MISS: Signals = 1 << 9;
pub const L3_HIT: Signals = 1 << 10;
pub const L3_MISS: Signals = 1 << 11;
pub const TLB_MISS: Signals = 1 << 12;
pub const STCX_FAILURE: Signals = 1 << 13;
pub const MARKED: Signals = 1 << 14;
pub const RUN_LATCH: Signals = 1 << 15;
/// Never happens.
pub const NOTHING: Signals = 1 << 31;

/// What must coincide for PMC `number`, from 1 to 4, to count.
pub fn selected(mmcr1: u64, number: usize) -> Signals {
    let unit = (mmcr1 >> (64 - 4 * number)) & 0xf;
    let combine = (mmcr1 >> (36 - number)) & 1;
    let selector = (mmcr1 >> (32 - 8 * number)) & 0xff;
    if combine != 0 {
        return NOTHING;
    }
    match (number, unit, selector) {
        (_, 0, 0x1e) | (1, 0, 0xf0) => CYCLE,
        (2, 0, 0xf4) => CYCLE | RUN_LATCH,
        // The core dispatches and completes one instruction at a time, and never speculates.
        (_, 0, 0x02) | (1..=3, 0, 0xf2) => INSTRUCTION,
        (4, 0, 0xfa) => INSTRUCTION | RUN_LATCH,
        (1, 0, 0x68) | (4, 0, 0x60) => BRANCH,
        (2, 0, 0xfa) => TAKEN,
        (4, 0, 0xf6) => MISPREDICTED,
        (1, 0, 0xee) => LOAD,
        (3, 0xe, 0x54) | (4, 0, 0xf0) => LOAD | L1_MISS,
        (1, 0xc, 0x42) => LOAD | L2_HIT,
        (2, 0, 0xfe) => LOAD | L2_MISS,
        (4, 0xc, 0x42) => LOAD | L3_HIT,
        (3 | 4, 0, 0xfe) => LOAD | L3_MISS,
        (2, 0, 0xf0 | 0x16) | (1, 7, 0x80) => STORE,
        (3, 0, 0xf0) => STORE | L1_MISS,
        (1, 7, 0x82) => STORE | L2_MISS,
        (3, 0, 0xfc) => TLB_MISS,
        (1, 0xe, 0x58) => STCX_FAILURE,
        (4, 0, 0x30 | 0xe0) => MARKED,
        (1, 0, 0x34) | (3, 0, 0xe2) => MARKED | STORE,
        (2, 0, 0xe2) => MARKED | LOAD | L1_MISS,
        (1, 0xd, 0x4e) | (4, 0, 0xe8) => MARKED | LOAD | L2_MISS,
        _ => NOTHING,
    }
}
