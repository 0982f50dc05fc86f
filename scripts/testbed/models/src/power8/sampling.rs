// SPDX-License-Identifier: GPL-2.0

//! Which instructions are marked, and how SIER and MMCRA describe one.

use super::{interface::State, signals::*};

pub const SAMPLE_ENABLE: u64 = 1;
/// MMCRA's exponent and mantissa, which the hardware writes.
pub const LATENCY: u64 = (0x7 << 27) | (0x7f << 19);

const SIAR_VALID: u64 = 1 << 22;
const SDAR_VALID: u64 = 1 << 21;

/// An instruction may be marked if it has one of these signals.
pub fn eligible(mmcra: u64) -> Signals {
    match (mmcra & SAMPLE_ENABLE, (mmcra >> 1) & 3, (mmcra >> 4) & 7) {
        (0, ..) => 0,
        (_, 0, 1) | (_, 1, _) => LOAD | STORE,
        (_, 0, _) => INSTRUCTION,
        (_, 2, _) => BRANCH,
        _ => 0,
    }
}

/// Picks at random, so as not to fall into step with a loop, but alike in every run.
pub struct Marker(u64);

impl Marker {
    pub fn new() -> Self {
        Self(1)
    }

    pub fn marks(&mut self, one_in: u64) -> bool {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        ((self.0 >> 32) * one_in) >> 32 == 0
    }
}

/// SIER for an instruction of which only the address is known.
pub fn located(state: State) -> u64 {
    (u64::from(state.problem()) << 25) | (u64::from(state.hypervisor()) << 24) | SIAR_VALID
}

/// The rest of SIER for a marked instruction, and the [`LATENCY`] bits.
pub fn described(signals: Signals) -> (u64, u64) {
    let has = |signal| signals & signal != 0;
    let (level, cycles): (u64, u64) = match () {
        _ if !has(LOAD | STORE) => return ((if has(BRANCH) { 3 } else { 4 }) << 15, 0),
        _ if !has(L1_MISS) => (1, 3),
        _ if has(L2_HIT) => (2, 12),
        _ if has(L3_HIT) => (3, 27),
        _ => (4, 320),
    };
    let kind = if has(LOAD) { 1 } else { 2 };
    let exponent = u64::from(cycles > 0x7f);
    (
        SDAR_VALID | (kind << 15) | (level << 1),
        (exponent << 27) | ((cycles >> (2 * exponent)) << 19),
    )
}
