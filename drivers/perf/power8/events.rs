// SPDX-License-Identifier: GPL-2.0

//! The events that have a name, and those that have more than one code.

use crate::code::{
    EVENT,
    MEM_OP, //
};
use kernel::prelude::*;
use rust_perf::{
    event::Generic::{
        self,
        Cache,
        Hardware, //
    },
    prelude::*, //
};

const PM_CYC: u64 = 0x0_001e;
const PM_INST_CMPL: u64 = 0x0_0002;
const PM_RUN_INST_CMPL: u64 = 0x5_00fa;
const PM_RUN_CYC: u64 = 0x6_00f4;
const PM_CMPLU_STALL: u64 = 0x4_000a;
const PM_BRU_FIN: u64 = 0x1_0068;
const PM_BR_MPRED_CMPL: u64 = 0x4_00f6;
const PM_LD_REF_L1: u64 = 0x1_00ee;
const PM_LD_MISS_L1: u64 = 0x3_e054;

/// PM_MRK_INST_CMPL, marking random loads and stores.
const MEM_ACCESS: u64 = 0x104_01e0;

const L1D: u8 = 0;
const L1I: u8 = 1;
const LL: u8 = 2;
const DTLB: u8 = 3;
const ITLB: u8 = 4;
const BPU: u8 = 5;
const READ: u8 = 0;
const WRITE: u8 = 1;
const PREFETCH: u8 = 2;
const ACCESS: u8 = 0;
const MISS: u8 = 1;

/// The name in sysfs, if any; what perf calls it; the code.
#[rustfmt::skip]
const GENERIC: &[(Option<&str>, Generic, u64)] = &[
    (Some("cpu-cycles"),              Hardware(0),                    PM_CYC),
    (Some("instructions"),            Hardware(1),                    PM_INST_CMPL),
    (Some("cache-references"),        Hardware(2),                    PM_LD_REF_L1),
    (Some("cache-misses"),            Hardware(3),                    PM_LD_MISS_L1),
    (Some("branch-instructions"),     Hardware(4),                    PM_BRU_FIN),
    (Some("branch-misses"),           Hardware(5),                    PM_BR_MPRED_CMPL),
    (Some("stalled-cycles-frontend"), Hardware(7),                    0x1_00f8),
    (Some("stalled-cycles-backend"),  Hardware(8),                    PM_CMPLU_STALL),
    (Some("L1-dcache-loads"),         Cache([L1D, READ, ACCESS]),     PM_LD_REF_L1),
    (Some("L1-dcache-load-misses"),   Cache([L1D, READ, MISS]),       PM_LD_MISS_L1),
    (Some("L1-dcache-store-misses"),  Cache([L1D, WRITE, MISS]),      0x3_00f0),
    (Some("L1-dcache-prefetches"),    Cache([L1D, PREFETCH, ACCESS]), 0x0_d8b8),
    (Some("L1-icache-loads"),         Cache([L1I, READ, ACCESS]),     0x0_4080),
    (Some("L1-icache-load-misses"),   Cache([L1I, READ, MISS]),       0x2_00fd),
    (None,                            Cache([L1I, WRITE, ACCESS]),    0x0_408c),
    (Some("L1-icache-prefetches"),    Cache([L1I, PREFETCH, ACCESS]), 0x0_408e),
    (Some("LLC-loads"),               Cache([LL, READ, ACCESS]),      0x4_c042),
    (Some("LLC-load-misses"),         Cache([LL, READ, MISS]),        0x3_00fe),
    (Some("LLC-stores"),              Cache([LL, WRITE, ACCESS]),     0x1_7080),
    (Some("LLC-store-misses"),        Cache([LL, WRITE, MISS]),       0x1_7082),
    (Some("LLC-prefetches"),          Cache([LL, PREFETCH, ACCESS]),  0x4_e052),
    (Some("dTLB-load-misses"),        Cache([DTLB, READ, MISS]),      0x3_00fc),
    (Some("iTLB-load-misses"),        Cache([ITLB, READ, MISS]),      0x4_00fc),
    (Some("branch-loads"),            Cache([BPU, READ, ACCESS]),     PM_BRU_FIN),
    (Some("branch-load-misses"),      Cache([BPU, READ, MISS]),       PM_BR_MPRED_CMPL),
];

/// Pairs of codes for one event on different counters.
const ALTERNATIVES: &[[u64; 2]] = &[
    [0x1_0134, 0x3_01e2],
    [0x1_0138, 0x4_0138],
    [0x1_8082, 0x3_e05e],
    [0x1_d14e, 0x4_01e8],
    [0x1_e054, PM_CMPLU_STALL],
    [0x2_0036, 0x4_0036],
    [0x2_00f2, 0x3_00f2],
    [0x2_00f4, PM_RUN_CYC],
    [0x2_013c, 0x3_012e],
    [PM_LD_MISS_L1, 0x4_00f0],
    [0x4_00fa, PM_RUN_INST_CMPL],
];

/// Pairs that differ only in whether they count while the CPU idles.
const TASK_ALTERNATIVES: &[[u64; 2]] = &[[PM_CYC, PM_RUN_CYC], [PM_INST_CMPL, PM_RUN_INST_CMPL]];

pub(crate) fn publish(files: &mut Files) -> Result {
    let named = GENERIC
        .iter()
        .filter_map(|&(name, _, code)| Some((name?, code)));
    files.events(EVENT, named)?;
    files.event("mem_access", &[(EVENT, MEM_ACCESS)])?;
    files.event("mem-loads", &[(EVENT, MEM_ACCESS), (MEM_OP, 1)])?;
    files.event("mem-stores", &[(EVENT, MEM_ACCESS), (MEM_OP, 2)])?;
    files.event("PM_MRK_GRP_CMPL", &[(EVENT, 0x4_0130)])
}

/// `EOPNOTSUPP` for an event that POWER8 cannot count, and `EINVAL` for one that has no meaning.
pub(crate) fn code_of(generic: Generic) -> Result<u64> {
    let row = GENERIC.iter().find(|row| row.1 == generic);
    row.map(|row| row.2).ok_or(match generic {
        Cache([L1I, WRITE, MISS]) => EINVAL,
        Hardware(_) | Cache([..=LL, ..=PREFETCH, ..=MISS] | [DTLB | ITLB, READ, ACCESS]) => {
            EOPNOTSUPP
        }
        Cache(_) => EINVAL,
    })
}

/// `code`, then the others that count the same, and how many that makes.
pub(crate) fn spellings(code: u64, per_task: bool) -> ([u64; 3], u8) {
    let other = |pairs: &[[u64; 2]], code| {
        let pair = pairs.iter().find(|pair| pair.contains(&code))?;
        Some(pair[0] ^ pair[1] ^ code)
    };
    let twin = other(ALTERNATIVES, code);
    let while_running = other(TASK_ALTERNATIVES, code).or_else(|| other(TASK_ALTERNATIVES, twin?));
    match (twin, while_running.filter(|_| per_task)) {
        (Some(second), Some(third)) => ([code, second, third], 3),
        (Some(second), None) | (None, Some(second)) => ([code, second, second], 2),
        (None, None) => ([code; 3], 1),
    }
}
