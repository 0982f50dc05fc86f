// SPDX-License-Identifier: GPL-2.0

//! The STM32MP driver. `all` holds for every board, `mp1` and `mp2` for a family.

mod all;
mod mp1;
mod mp2;
mod nodes;

use crate::{
    tools::board,
    uncore::{probe, Subject},
};
use guest::perf::Pmu;

const PMU: Pmu = Pmu("ddrperfm");

/// What is unknown about both families, followed by the switches of one.
macro_rules! unknowns {
    ($($own:expr),*) => {
        &[
            ("overflow_leaves_zero", 1),
            ("selects_while_running", 1),
            ("torn_reads", 1),
            ("stop_delay_ns", 300),
            ("retains_in_suspend", 1),
            $(($own, 1)),*
        ]
    };
}

const MP1: Subject = Subject {
    pmu: PMU,
    module: "stm32_ddr_rust",
    reads: probe("read_cnt", "perf_op_is_rd"),
    writes: probe("write_cnt", "perf_op_is_wr"),
    activates: probe("activate_cnt", "perf_op_is_activate"),
    clock: probe("time_cnt", "time"),
    misfits: &["time_cnt", "write_cnt", "cactive_ddrc"],
    unknowns: unknowns![
        "clears_while_running",
        "flags_need_icr",
        "flags_block_start"
    ],
};

const MP2: Subject = Subject {
    activates: probe("activate_cnt", "perf_op_is_act"),
    misfits: &[
        "time_cnt",
        "write_cnt",
        "read_bytes",
        "write_bytes",
        "perf_rank",
        "dfi_is_mpc",
        "dfi_is_act",
    ],
    unknowns: unknowns!["start_zeroes", "dirty_reset"],
    ..MP1
};

pub fn subject() -> &'static Subject {
    match board().as_str() {
        "stm32mp25" => &MP2,
        _ => &MP1,
    }
}

/// The model's names for what the event `name` adds up, with the board's own memory.
pub fn signals(name: &str) -> Vec<&str> {
    let is_mp2 = board() == "stm32mp25";
    vec![match name {
        "read_bytes" if is_mp2 => return vec!["dfi_is_rd", "dfi_is_rda"],
        "write_bytes" if is_mp2 => return vec!["dfi_is_wr", "dfi_is_wra"],
        "read_cnt" | "read_bytes" => "perf_op_is_rd",
        "write_cnt" | "write_bytes" => "perf_op_is_wr",
        "activate_cnt" => subject().activates.signal,
        "idle_cnt" => "ctl_idle",
        "time_cnt" => "time",
        "dfi_lp_req_cpy" => "dfi_lp_req",
        same => same,
    }]
}
