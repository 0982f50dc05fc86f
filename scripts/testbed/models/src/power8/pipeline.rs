// SPDX-License-Identifier: GPL-2.0

//! What an instruction does to the caches, the TLB and the branch predictor of its thread.

use super::{
    interface::{self, Step},
    signals::*,
};

const WAYS: usize = 8;
const LINE_BITS: u32 = 7;
const PAGE_BITS: u32 = 16;

/// Tagged by effective address. Each set is in order of last use.
struct Cache(Vec<[u64; WAYS]>);

impl Cache {
    fn new(entries: usize) -> Self {
        Self(vec![[u64::MAX; WAYS]; entries / WAYS])
    }

    fn hits(&mut self, tag: u64, allocate: bool) -> bool {
        let index = tag as usize & (self.0.len() - 1);
        let set = &mut self.0[index];
        let way = set.iter().position(|&held| held == tag);
        if way != Some(0) && (way.is_some() || allocate) {
            set.copy_within(..way.unwrap_or(WAYS - 1), 1);
            set[0] = tag;
        }
        way.is_some()
    }
}

pub struct Pipeline {
    l1: Cache,
    l2: Cache,
    l3: Cache,
    tlb: Cache,
    /// Two-bit counters, by the address of the branch.
    history: [u8; 1024],
}

impl Step {
    pub fn is_branch(self) -> bool {
        match self.opcode >> 26 {
            16 | 18 => true,
            19 => matches!(self.extended_opcode(), 16 | 528 | 560),
            _ => false,
        }
    }

    fn is_store_conditional(self) -> bool {
        self.opcode >> 26 == 31 && matches!(self.extended_opcode(), 150 | 182 | 214 | 694 | 726)
    }

    fn extended_opcode(self) -> u32 {
        (self.opcode >> 1) & 0x3ff
    }
}

impl Pipeline {
    pub fn new() -> Self {
        Self {
            l1: Cache::new((64 << 10) >> LINE_BITS),
            l2: Cache::new((512 << 10) >> LINE_BITS),
            l3: Cache::new((8 << 20) >> LINE_BITS),
            tlb: Cache::new(512),
            history: [2; 1024],
        }
    }

    pub fn complete(&mut self, step: Step, address: u64, next: u64) -> Signals {
        INSTRUCTION
            | match step.access {
                interface::LOAD => LOAD | self.access(step.address, true),
                interface::STORE => STORE | self.access(step.address, false),
                _ if step.is_branch() => BRANCH | self.branch(address, next != address + 4),
                _ if step.is_store_conditional() => STCX_FAILURE,
                _ => 0,
            }
    }

    /// The L1 is written through, and a store does not allocate in it.
    fn access(&mut self, address: u64, load: bool) -> Signals {
        let when = |happened, signals| if happened { signals } else { 0 };
        let line = address >> LINE_BITS;
        let in_l1 = self.l1.hits(line, load);
        let beyond = if in_l1 && load {
            0
        } else if self.l2.hits(line, true) {
            L2_HIT
        } else if self.l3.hits(line, true) {
            L2_MISS | L3_HIT
        } else {
            L2_MISS | L3_MISS
        };
        beyond | when(!in_l1, L1_MISS) | when(!self.tlb.hits(address >> PAGE_BITS, true), TLB_MISS)
    }

    fn branch(&mut self, address: u64, taken: bool) -> Signals {
        let counter = &mut self.history[(address / 4) as usize % self.history.len()];
        let wrong = if (*counter >= 2) == taken {
            0
        } else {
            MISPREDICTED
        };
        if taken {
            *counter = (*counter + 1).min(3);
            wrong | TAKEN
        } else {
            *counter = counter.saturating_sub(1);
            wrong
        }
    }
}
