// SPDX-License-Identifier: GPL-2.0

use super::{subject, PMU};
use crate::{rig::*, tools::*, uncore::LOSS};
use guest::model;

const CODES: [&str; 12] = [
    "dfi_is_act",
    "dfi_is_rd",
    "dfi_is_rda",
    "dfi_is_wr",
    "dfi_is_refab",
    "perf_op_is_pre",
    "perf_raw_hazard",
    "perf_window_limit_reached_wr",
    "perf_rank",
    "dfi_is_mpc",
    "perf_op_is_zqcal",
    "perf_read_bypass",
];

#[test]
fn eight_events_and_time_count_at_once_across_a_suspend() {
    let _rig = subject().rig();
    let events: Vec<_> = CODES[..8].iter().map(|name| PMU.open(name)).collect();
    let time = PMU.open("time_cnt");
    let watched: Vec<_> = events.iter().zip(CODES).chain([(&time, "time")]).collect();
    assert_exact(&measure(&watched, || sleep(10.0)), LOSS);
    suspend(2);
    assert_exact(&measure(&watched, || sleep(10.0)), LOSS);
}

#[test]
fn a_group_is_read_in_one_pause() {
    let _rig = subject().rig();
    let group = PMU
        .open_group(&[&CODES[..8], &["time_cnt"]].concat())
        .unwrap();
    assert_eq!(growth("pauses", || group[0].group_counts()), 1);
    assert_eq!(growth("accesses", || group[0].group_counts()), 9 + 4);
}

#[test]
fn twelve_events_take_turns() {
    let _rig = subject().rig();
    let events = CODES.map(|name| PMU.open(name));
    sleep(10.0);
    for (event, name) in events.iter().zip(CODES) {
        let reading = event.read();
        let expected = model::get(&format!("rate.{name}")) * reading.enabled;
        assert_near(name, reading.scaled(), expected as f64 / 1e9, 0.01);
        assert_near(
            "share",
            reading.running as f64,
            reading.enabled as f64 * 8.0 / 12.0,
            0.02,
        );
    }
}
