// SPDX-License-Identifier: GPL-2.0

//! The PMU's SPRs: their numbers, their bits, and who may use them.

use super::interface::{Refusal, State};

/// The privileged number of the first. Its number for user code is 16 less.
const FIRST_SPR: u32 = 784;

/// In the order of their numbers, which has a gap.
pub const NAMES: [&str; 15] = [
    "sier", "mmcr2", "mmcra", "pmc1", "pmc2", "pmc3", "pmc4", "pmc5", "pmc6", "", "", "mmcr0",
    "siar", "sdar", "mmcr1",
];
pub const SIER: usize = 0;
pub const MMCR2: usize = 1;
pub const MMCRA: usize = 2;
pub const PMC1: usize = 3;
pub const PMC5: usize = 7;
pub const PMC6: usize = 8;
pub const MMCR0: usize = 11;
pub const SIAR: usize = 12;
pub const SDAR: usize = 13;
pub const MMCR1: usize = 14;

/// The ISA counts bits from the most significant.
const fn bit(number: usize) -> u64 {
    1 << (63 - number)
}

pub const FC: u64 = bit(32);
const FCS: u64 = bit(33);
const FCP: u64 = bit(34);
pub const PMAE: u64 = bit(37);
pub const FCECE: u64 = bit(38);
pub const PMC1CE: u64 = bit(48);
pub const PMCJCE: u64 = bit(49);
pub const C56RUN: u64 = bit(55);
pub const PMAO: u64 = bit(56);
const FC14: u64 = bit(58);
pub const FC56: u64 = bit(59);
const FCH: u64 = bit(63);

pub fn index(spr: u32) -> usize {
    ((spr | 16) - FIRST_SPR) as usize
}

/// Whether the counter, from 0 to 5, stands still in `state`.
pub fn frozen(mmcr0: u64, mmcr2: u64, counter: usize, state: State) -> bool {
    let (of_all, of_one) = match (state.problem(), state.hypervisor()) {
        (true, _) => (FCP, 1),
        (false, true) => (FCH, 6),
        (false, false) => (FCS, 0),
    };
    let of_bank = if counter < 4 { FC14 } else { FC56 };
    let waiting = if state.run_latch() {
        0
    } else {
        bit(9 * counter + 5)
    };
    mmcr0 & (FC | of_all | of_bank) != 0 || mmcr2 & (bit(9 * counter + of_one) | waiting) != 0
}

/// The bits that an access reaches. MMCR0[PMCC] decides for user code.
pub fn reach(mmcr0: u64, spr: u32, write: bool, state: State) -> Result<u64, Refusal> {
    let register = index(spr);
    if !state.problem() {
        return Ok(u64::MAX);
    }
    let read_only = matches!(register, SIER | SIAR | SDAR | MMCR1);
    if spr >= FIRST_SPR || (write && read_only) {
        return Err(Refusal::Privileged);
    }
    match ((mmcr0 >> 18) & 3, register) {
        (0, _) if write => Err(Refusal::Privileged),
        (1, _) | (2 | 3, MMCR1) | (3, PMC5 | PMC6) => Err(Refusal::Unavailable),
        (_, MMCR0) => Ok(FC | PMAE | PMAO),
        (_, MMCR2) => Ok((0..6).map(|counter| bit(9 * counter + 1)).sum()),
        _ => Ok(u64::MAX),
    }
}
