// SPDX-License-Identifier: GPL-2.0

//! The i.MX8 driver, and mainline's beside it.

mod all;
mod dxl;
mod faults;
mod mp;
mod nodes;
mod shared_filter;

use crate::{
    rig::Rig,
    tools::board,
    uncore::{probe, Subject},
};
use guest::{model, perf::Pmu};

const PMU: Pmu = Pmu("imx8_ddr0");
const RUST: &str = "imx8_ddr_rust";
const C: &str = "fsl_imx8_ddr_perf";

pub const SUBJECT: Subject = Subject {
    pmu: PMU,
    module: RUST,
    reads: probe("read-cycles", "read-cycles"),
    writes: probe("write-cycles", "write-cycles"),
    activates: probe("activate", "activate"),
    clock: probe("cycles", "cycles"),
    misfits: &["cycles", "write-cycles", "activate", "precharge"],
    unknowns: &[
        ("irq_needs_restart", 1),
        ("over_is_writable", 1),
        ("over_on_wrap", 1),
        ("halted_reads_zero", 1),
        ("enable_needs_clear", 1),
        ("clear_gates_others", 1),
        ("cp_works_everywhere", 1),
        ("cp_is_low", 1),
        ("dxl_halts", 1),
        ("bytes_of_both_directions", 1),
        ("retains_in_suspend", 1),
        ("irq_delay_ns", 1_500_000),
    ],
};

fn rig(module: &str, switches: &[(&str, u64)]) -> Rig {
    Rig::one_of([RUST, C], module, switches)
}

fn rate(signal: &str) -> f64 {
    model::get(&format!("rate.{signal}")) as f64
}

/// The model's name for what the event `name` counts, unless that has a filter.
pub fn signal(name: &str) -> String {
    match name.strip_suffix("-access") {
        Some(direction) => format!("{direction}-accesses"),
        None => name.replace("-bytes", "-cycles"),
    }
}

/// The model's name for what a filter that passes just `id` counts on this board.
pub fn master(direction: &str, id: &str) -> String {
    let unit = match board().as_str() {
        "imx8mp" => "bytes",
        "imx8dxl" => "beats",
        _ => "bursts",
    };
    format!("{direction}-{unit}-{id}")
}
