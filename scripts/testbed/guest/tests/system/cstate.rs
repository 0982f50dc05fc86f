// SPDX-License-Identifier: GPL-2.0

//! The Intel C-state driver, and mainline's beside it.

mod clients;
mod counting;
mod machines;
mod models;
mod parallel;
mod refusals;

use crate::rig::{measure, Rig};
use guest::perf::{Event, Pmu};

pub const CORE: Pmu = Pmu("cstate_core");
pub const MODULE: Pmu = Pmu("cstate_module");
pub const PACKAGE: Pmu = Pmu("cstate_pkg");
pub const RUST: &str = "intel_cstate_rust";
const C: &str = "intel_cstate";
const BOTH: [&str; 2] = [RUST, C];

fn rig(module: &str, switches: &[(&str, u64)]) -> Rig {
    Rig::one_of(BOTH, module, switches)
}

/// Whether `event` counts just what `signal` did during `work`, and the two figures.
fn follows(event: &Event, signal: &str, work: impl FnOnce()) -> (bool, String) {
    let span = measure(&[(event, signal)], work)[0];
    let exact = span.count == span.total && span.total > 0;
    (exact, format!("counted {} of {}", span.count, span.total))
}

#[track_caller]
fn assert_follows(event: &Event, signal: &str, work: impl FnOnce()) {
    let (exact, seen) = follows(event, signal, work);
    assert!(exact, "{signal}: {seen}");
}
