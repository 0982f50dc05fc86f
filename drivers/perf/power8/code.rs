// SPDX-License-Identifier: GPL-2.0

//! Raw event codes: which are valid, and what each needs in the registers.

use crate::regs::{
    Mmcr1,
    Mmcra, //
};
use kernel::{
    bitfield,
    prelude::*, //
};
use rust_perf::prelude::*;

bitfield! {
    pub(crate) struct Code(u64) {
        63:63 ebb => bool;
        62:62 bhrb => bool;
        /// A filter for branch stacks, which means nothing without them.
        61:60 ifm;
        49:40 thresh_cmp;
        39:36 thresh_start;
        35:32 thresh_stop;
        31:29 thresh_sel;
        28:24 sample_mode;
        23:20 cache_sel;
        /// The one counter that can count it, from 1. With 0, any of the first four can.
        19:16 pmc;
        15:12 unit;
        11:11 combine;
        10:9 reserved;
        8:8 mark => bool;
        7:0 pmcxsel;
    }
}

pub(crate) const EVENT: Field = Field::new("event", Word::Config, 0..=49);

/// Keeps only the samples of loads (1) or of stores (2).
pub(crate) const MEM_OP: Field = Field::new("mem_op", Word::Config1, 0..=1);

pub(crate) const FORMAT: &[Field] = &[
    EVENT,
    Field::new("pmcxsel", Word::Config, Code::PMCXSEL_RANGE),
    Field::new("mark", Word::Config, Code::MARK_RANGE),
    Field::new("combine", Word::Config, Code::COMBINE_RANGE),
    Field::new("unit", Word::Config, Code::UNIT_RANGE),
    Field::new("pmc", Word::Config, Code::PMC_RANGE),
    Field::new("cache_sel", Word::Config, Code::CACHE_SEL_RANGE),
    Field::new("sample_mode", Word::Config, Code::SAMPLE_MODE_RANGE),
    Field::new("thresh_sel", Word::Config, Code::THRESH_SEL_RANGE),
    Field::new("thresh_stop", Word::Config, Code::THRESH_STOP_RANGE),
    Field::new("thresh_start", Word::Config, Code::THRESH_START_RANGE),
    Field::new("thresh_cmp", Word::Config, Code::THRESH_CMP_RANGE),
    Field::unnamed(Word::Config, 60..=63),
    MEM_OP,
];

/// The bit of `cache_sel` that makes its two lowest a qualifier for L1.
const IS_L1: u64 = 4;

const CONTROL: u64 = Code::THRESH_START_MASK | Code::THRESH_STOP_MASK;

/// The fabric match has a register field of its own, so in [`Shared`] it moves up to unused bits.
const TO_FABRIC: u32 = 20;

impl Code {
    /// These two use the threshold's control bits to match a response of the fabric.
    fn matches_fabric(self) -> bool {
        matches!(self.into_raw() & 0xf_f0fe, 0x3_0056 | 0x4_f052)
    }

    fn is_l2_or_l3(self) -> bool {
        (6..=9).contains(&self.unit().get())
    }

    pub(crate) fn is_valid(self) -> bool {
        // A compare value with an exponent must use the top two bits of its mantissa.
        let compare = self.thresh_cmp().get();
        let compare_is_normal = compare >> 7 == 0 || compare & 0x60 != 0;
        match self.pmc().get() {
            // Only the hypervisor can select within L2 and L3.
            0..=4 => {
                self.reserved() == 0
                    && !(self.is_l2_or_l3() && self.cache_sel().get() & 7 != 0)
                    && (self.matches_fabric() || compare_is_normal)
            }
            _ => matches!(self.into_raw() & !Self::IFM_MASK, 0x5_00fa | 0x6_00f4),
        }
    }

    /// The bits of the code that go to registers which all counters share. Two events fit together
    /// only if they agree wherever both have a say.
    pub(crate) fn shared(self) -> Shared {
        let (mut value, mut mask) = (self.into_raw(), 0);
        if self.matches_fabric() {
            value |= (value & CONTROL) << TO_FABRIC;
            mask |= CONTROL << TO_FABRIC;
        } else if self.pmc().get() <= 4 {
            mask |= CONTROL | Self::THRESH_SEL_MASK | Self::THRESH_CMP_MASK;
        }
        if self.cache_sel().get() & IS_L1 != 0 {
            mask |= 3 << Self::CACHE_SEL_SHIFT;
        }
        if self.mark() {
            mask |= Self::SAMPLE_MODE_MASK;
        }
        Shared {
            mask,
            value: value & mask,
        }
    }

    /// Its part of MMCR1, when it is on `counter`, from 0 to 3.
    pub(crate) fn selection(self, counter: u8) -> u64 {
        let (none, counter) = (Mmcr1::zeroed(), counter % 4);
        (none.with_unit(self.unit()).into_raw() >> (4 * counter))
            | (none.with_combine(self.combine()).into_raw() >> counter)
            | (none.with_selector(self.pmcxsel()).into_raw() >> (8 * counter))
    }
}

/// What a set of events needs in the registers that they share, laid out as in a [`Code`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Shared {
    mask: u64,
    value: u64,
}

impl Shared {
    pub(crate) fn and(self, other: Self) -> Option<Self> {
        ((self.value ^ other.value) & self.mask & other.mask == 0).then_some(Self {
            mask: self.mask | other.mask,
            value: self.value | other.value,
        })
    }

    pub(crate) fn mmcr1(self) -> Mmcr1 {
        let qualifier = Code::from(self.value).cache_sel().get() & 3;
        let fabric = (self.value >> (Code::THRESH_STOP_SHIFT + TO_FABRIC)) & 0xff;
        Mmcr1::from(
            (qualifier << Mmcr1::L1_QUALIFIER_SHIFT) | (fabric << Mmcr1::FABRIC_MATCH_SHIFT),
        )
    }

    pub(crate) fn mmcra(self) -> Mmcra {
        let code = Code::from(self.value);
        let (control, mode) = (
            (self.value >> Code::THRESH_STOP_SHIFT) & 0xff,
            code.sample_mode().get(),
        );
        Mmcra::from(
            (control << Mmcra::THRESHOLD_CONTROL_SHIFT)
                | ((mode >> 2) << Mmcra::SAMPLE_ELIGIBILITY_SHIFT)
                | ((mode & 3) << Mmcra::SAMPLE_MODE_SHIFT),
        )
        .with_sdar_on_tlb(true)
        .with_threshold_compare(code.thresh_cmp())
        .with_threshold_select(code.thresh_sel())
        .with_sample_enable(self.mask & Code::SAMPLE_MODE_MASK != 0)
    }
}
