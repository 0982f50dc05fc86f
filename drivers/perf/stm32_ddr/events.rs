// SPDX-License-Identifier: GPL-2.0

//! The events, and the signals that they stand for. The codes are those of ST's newest driver.

use crate::{
    memory::Memory,
    Family, //
};
use kernel::{
    error::Result,
    macros::kunit_tests, //
};
use rust_perf::uncore::prelude::*;

const EVENT: Field = Field::new("event", Word::Config, 0..=9);

/// A counter can overflow in 7.16 s, so the timer may be over 4 s late.
const PERIOD: Delta = Delta::from_secs(3);

/// The number that TCNT goes by, after the event counters of either family.
pub(crate) const TIME_COUNTER: usize = 8;

// Codes that are not the hardware's.
const TIME: u16 = 64;
const MP2_READS: u16 = 65;
const MP2_WRITES: u16 = 66;

/// A code is the signal set times 256, plus the one counter that is wired to the signal.
const MP1_EVENTS: &[(&str, u16)] = &[
    ("time_cnt", TIME),
    ("read_cnt", 0x000),
    ("write_cnt", 0x001),
    ("activate_cnt", 0x002),
    ("idle_cnt", 0x003),
    ("perf_op_is_rd", 0x000),
    ("perf_op_is_wr", 0x001),
    ("perf_op_is_activate", 0x002),
    ("ctl_idle", 0x003),
    ("perf_hpr_req_with_no_credit", 0x100),
    ("perf_lpr_req_with_no_credit", 0x101),
    ("cactive_ddrc", 0x103),
    ("perf_op_is_enter_powerdown", 0x200),
    ("perf_op_is_refresh", 0x201),
    ("perf_selfresh_mode", 0x202),
    ("dfi_lp_req", 0x203),
    ("perf_hpr_xact_when_critical", 0x300),
    ("perf_lpr_xact_when_critical", 0x301),
    ("perf_wr_xact_when_critical", 0x302),
    ("dfi_lp_req_cpy", 0x303),
];

const MP2_EVENTS: &[(&str, u16)] = &[
    ("time_cnt", TIME),
    ("activate_cnt", 32),
    ("read_cnt", 33),
    ("write_cnt", 34),
    ("perf_op_is_act", 32),
    ("perf_op_is_rd", 33),
    ("perf_op_is_wr", 34),
    ("perf_op_is_mwr", 35),
    ("perf_op_is_ref", 36),
    ("perf_op_is_crit_ref", 37),
    ("perf_op_is_spec_ref", 38),
    ("perf_op_is_zqcal", 39),
    ("perf_op_is_enter_powdn", 40),
    ("perf_op_is_enter_selfref", 41),
    ("perf_op_is_pre", 42),
    ("perf_op_is_pre_for_rdwr", 43),
    ("perf_op_is_pre_for_others", 44),
    ("perf_op_is_rd_activate", 45),
    ("perf_hpr_req_with_nocredit", 48),
    ("perf_lpr_req_with_nocredit", 49),
    ("perf_hpr_xact_when_critical", 50),
    ("perf_lpr_xact_when_critical", 51),
    ("perf_wr_xact_when_critical", 52),
    ("perf_rdwr_transitions", 53),
    ("perf_war_hazard", 54),
    ("perf_raw_hazard", 55),
    ("perf_waw_hazard", 56),
    ("perf_rank", 58),
    ("perf_read_bypass", 59),
    ("perf_act_bypass", 60),
    ("perf_window_limit_reached_rd", 61),
    ("perf_window_limit_reached_wr", 62),
];

/// Commands on the way to the PHY, which the block can decode only if it knows the DRAM type.
const MP2_DFI_EVENTS: &[(&str, u16)] = &[
    ("dfi_is_act", 0),
    ("dfi_is_prepb", 1),
    ("dfi_is_preab", 2),
    ("dfi_is_rd", 3),
    ("dfi_is_rda", 4),
    ("dfi_is_wr", 6),
    ("dfi_is_wra", 7),
    ("dfi_is_mwr", 9),
    ("dfi_is_mwra", 10),
    ("dfi_is_mrw", 12),
    ("dfi_is_mrr", 13),
    ("dfi_is_refpb", 14),
    ("dfi_is_refab", 15),
    ("dfi_is_mpc", 16),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Signal {
    #[default]
    Time,
    Mp1 {
        set: u8,
        counter: u8,
    },
    Mp2 {
        code: u8,
    },
}

impl uncore::Signal for Signal {
    const COUNTERS: usize = TIME_COUNTER + 1;

    fn counters(self) -> CounterSet {
        match self {
            Self::Time => CounterSet::only(TIME_COUNTER),
            Self::Mp1 { counter, .. } => CounterSet::only(counter.into()),
            Self::Mp2 { .. } => CounterSet::range(0..TIME_COUNTER),
        }
    }

    fn shared(self) -> Option<u32> {
        match self {
            Self::Mp1 { set, .. } => Some(set.into()),
            Self::Time | Self::Mp2 { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    One(Signal),
    Mp2Sum(&'static [u8]),
}

impl uncore::Request for Request {
    type Signal = Signal;

    fn signals(self) -> impl Iterator<Item = Signal> {
        let (one, codes) = match self {
            Self::One(signal) => (Some(signal), &[][..]),
            Self::Mp2Sum(codes) => (None, codes),
        };
        let sum = codes.iter().map(|&code| Signal::Mp2 { code });
        one.into_iter().chain(sum)
    }
}

/// The events of one board.
#[derive(Clone, Copy)]
pub(crate) struct Events {
    pub(crate) family: Family,
    pub(crate) memory: Memory,
}

impl Events {
    fn counts(self) -> impl Iterator<Item = (&'static str, u16)> {
        let (common, dfi) = match (self.family, self.memory.dram) {
            (Family::Mp1, _) => (MP1_EVENTS, &[][..]),
            (Family::Mp2, None) => (MP2_EVENTS, &[][..]),
            (Family::Mp2, Some(_)) => (MP2_EVENTS, MP2_DFI_EVENTS),
        };
        common.iter().chain(dfi).copied()
    }
}

impl Catalog for Events {
    type Request = Request;

    const FORMAT: &'static [Field] = &[EVENT];

    fn publish(&self, files: &mut Files, dev: &Device) -> Result {
        files.events(EVENT, self.counts())?;
        let (reads, writes, types) = match self.family {
            Family::Mp1 => (0x000, 0x001, "{ddr3,lpddr2,lpddr3}"),
            Family::Mp2 => (MP2_READS, MP2_WRITES, "{ddr3,ddr4,lpddr4}"),
        };
        if let Some(bytes) = self.memory.burst_bytes() {
            files.byte_event("read_bytes", &[(EVENT, reads.into())], bytes)?;
            return files.byte_event("write_bytes", &[(EVENT, writes.into())], bytes);
        }
        let missing = match (self.family, self.memory.dram) {
            (Family::Mp2, None) => "dfi_is_*, read_bytes or write_bytes",
            _ => "read_bytes or write_bytes",
        };
        Channel::ask_for(dev, missing, types, "8, 16 or 32");
        Ok(())
    }

    fn decode(&self, config: &Config) -> Option<Request> {
        let code = config.get(EVENT) as u16;
        let [high, low] = code.to_be_bytes();
        let signal = match (self.family, code, self.memory.dram) {
            // Each command, with and without auto-precharge.
            (Family::Mp2, MP2_READS, Some(_)) => return Some(Request::Mp2Sum(&[3, 4])),
            (Family::Mp2, MP2_WRITES, Some(dram)) if dram.has_masked_writes => {
                return Some(Request::Mp2Sum(&[6, 7, 9, 10]))
            }
            (Family::Mp2, MP2_WRITES, Some(_)) => return Some(Request::Mp2Sum(&[6, 7])),
            (_, TIME, _) => Signal::Time,
            (Family::Mp1, ..) => Signal::Mp1 {
                set: high,
                counter: low,
            },
            (Family::Mp2, ..) => Signal::Mp2 { code: low },
        };
        let named = self.counts().any(|(_, known)| known == code);
        named.then_some(Request::One(signal))
    }

    fn period(&self, _request: Request) -> Delta {
        PERIOD
    }
}

#[kunit_tests(stm32_ddr_events)]
mod tests {
    use super::*;
    use crate::memory::{
        Dram,
        DDR4,
        LPDDR4, //
    };
    use rust_perf::uncore::Request as _;

    fn catalog(family: Family, dram: Option<&'static Dram>) -> Events {
        let bus_bits = Some(32);
        let memory = Memory { dram, bus_bits };
        Events { family, memory }
    }

    fn find(catalog: Events, code: u16) -> Option<Request> {
        catalog.decode(&Config::default().with(EVENT, code.into()))
    }

    fn accepted(catalog: Events) -> usize {
        (0..1024).filter_map(|code| find(catalog, code)).count()
    }

    #[test]
    fn only_listed_codes_are_accepted() {
        // Four sets of four with one hole, and time.
        assert_eq!(accepted(catalog(Family::Mp1, None)), 15 + 1);
        // Controller events and time; then DFI commands and the two sums.
        assert_eq!(accepted(catalog(Family::Mp2, None)), 28 + 1);
        assert_eq!(accepted(catalog(Family::Mp2, Some(&DDR4))), 28 + 1 + 14 + 2);
    }

    #[test]
    fn sets_exclude_each_other_but_not_time() {
        let signal = |set, counter| Signal::Mp1 { set, counter };
        assert!(signal(0, 0).shared().ne(&signal(1, 1).shared()));
        assert_eq!(signal(2, 0).shared(), signal(2, 1).shared());
        assert_eq!(Signal::Time.shared(), None);
    }

    #[test]
    fn masked_writes_are_summed_only_where_they_exist() {
        let terms = |dram| {
            let writes = find(catalog(Family::Mp2, Some(dram)), MP2_WRITES);
            writes.map(|request| request.signals().count())
        };
        assert_eq!(terms(&DDR4), Some(2));
        assert_eq!(terms(&LPDDR4), Some(4));
    }
}
