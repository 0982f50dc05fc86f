// SPDX-License-Identifier: GPL-2.0

//! Whether two drivers have set the PMU up alike, apart from their choice of counters.

use super::cases::{Case, Member, RAW};
use anyhow::{anyhow, Result};
use std::collections::BTreeSet;

const PMC1CE: u64 = 0x8000;
const PMCJCE: u64 = 0x4000;
const FC56: u64 = 0x10;
/// The hardware writes a latency into these bits of MMCRA.
const LATENCY: u64 = 0x3bf8_0000;

/// A task's run latch is always set, so these count the same for it.
const SAME_FOR_A_TASK: [[u64; 2]; 4] = [
    [0x1e, 0x600f4],
    [0x1e, 0x200f4],
    [0x2, 0x500fa],
    [0x2, 0x400fa],
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Settings {
    pub accepted: usize,
    mmcr0: u64,
    mmcr1: u64,
    mmcr2: u64,
    mmcra: u64,
    /// What [`Self::take`] has moved out of the registers: the counters, and for each member its
    /// freeze bits and, unless its code says it, its event.
    used: u8,
    members: Vec<(u64, Option<u64>)>,
}

/// Clears a field, and returns what it held.
fn take_bits(register: &mut u64, shift: u64, mask: u64) -> u64 {
    let field = (*register >> shift) & mask;
    *register ^= field << shift;
    field
}

impl Settings {
    /// From a line of `power8-settings`.
    pub fn parse(line: &str) -> Result<Self> {
        let words = line.split(' ').map(|word| u64::from_str_radix(word, 16));
        let Ok(&[accepted, mmcr0, mmcr1, mmcr2, mmcra]) =
            words.collect::<Result<Vec<_>, _>>().as_deref()
        else {
            return Err(anyhow!("{line}"));
        };
        Ok(Self {
            accepted: accepted as usize,
            mmcr0,
            mmcr1,
            mmcr2,
            mmcra: mmcra & !LATENCY,
            used: 0,
            members: Vec::new(),
        })
    }

    /// The rest of the settings, if `member` can be what `pmc` counts.
    fn take(&self, pmc: u64, member: Member, pairs: &[[u64; 2]]) -> Option<Self> {
        let mut rest = self.clone();
        let event = match pmc {
            5 => 0xfa,
            6 => 0xf4,
            _ => {
                (take_bits(&mut rest.mmcr1, 64 - 4 * pmc, 0xf) << 12)
                    | (take_bits(&mut rest.mmcr1, 36 - pmc, 1) << 11)
                    | take_bits(&mut rest.mmcr1, 32 - 8 * pmc, 0xff)
            }
        };
        let fits = |code: u64| {
            let wanted = (code >> 16) & 0xf;
            code & 0xf8ff == event && (wanted == pmc || (wanted == 0 && pmc <= 4))
        };
        let others = pairs.iter().filter(|pair| pair.contains(&member.config));
        let counts = fits(member.config) || others.flatten().any(|&code| fits(code));
        let generic = member.kind != RAW;
        let freezes = take_bits(&mut rest.mmcr2, 64 - 9 * pmc, 0x1ff);
        rest.members.push((freezes, generic.then_some(event)));
        rest.used |= 1 << pmc;
        (rest.used != self.used
            && if generic {
                event != 0 && pmc <= 4
            } else {
                counts
            })
        .then_some(rest)
    }

    /// For each way to find the members on the counters, all that does not depend on the way.
    fn readings(&self, members: &[Member], pairs: &[[u64; 2]]) -> BTreeSet<Self> {
        let Some((&member, members)) = members.split_first() else {
            let when = |counters: u8, bit| if self.used & counters != 0 { bit } else { 0 };
            let implied = when(0b10, PMC1CE) | when(0b111_1100, PMCJCE) | when(0b110_0000, FC56);
            return [Self {
                mmcr0: self.mmcr0 ^ implied,
                used: 0,
                ..self.clone()
            }]
            .into();
        };
        let rests = (1..=6).filter_map(|pmc| self.take(pmc, member, pairs));
        rests
            .flat_map(|rest| rest.readings(members, pairs))
            .collect()
    }

    pub fn equivalent(&self, other: &Self, case: &Case, alternatives: &[[u64; 2]]) -> bool {
        let pairs = [
            alternatives,
            if case.per_task { &SAME_FOR_A_TASK } else { &[] },
        ]
        .concat();
        let [mine, theirs] = [self, other]
            .map(|settings| settings.readings(&case.members[..settings.accepted], &pairs));
        !mine.is_disjoint(&theirs)
    }
}
