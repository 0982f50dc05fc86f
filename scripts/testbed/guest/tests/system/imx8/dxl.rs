// SPDX-License-Identifier: GPL-2.0

//! The 8DXL's filter for each counter, and its data bus monitor.

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};

const DB: Pmu = Pmu("imx8_db0");

#[test]
fn three_filters_run_at_once() {
    SUBJECT.under_every_answer(|_| {
        let cases = [
            ("axid-read,axi_id=0x70", "read-beats-70"),
            ("axid-read,axi_id=0x68,axi_channel=1", "read-bursts-68"),
            ("axid-write", "write-beats-00"),
        ];
        let events = cases.map(|(terms, _)| PMU.open(terms));
        let watched: Vec<_> = events.iter().zip(cases.map(|case| case.1)).collect();
        assert_exact(&measure(&watched, || sleep(100.0)), LOSS);
    });
}

#[test]
fn the_data_bus_is_counted_by_port_and_clocked_only_then() {
    let _rig = rig(RUST, &[]);
    assert_eq!(model::get("1/clocked"), 0);
    for (terms, signal) in [
        (
            "axid-read,axi_mask=0xffff,axi_port=6",
            "1/rate.read-beats-68",
        ),
        (
            "axid-write,axi_mask=0xffff,axi_port=7",
            "1/rate.write-beats-70",
        ),
        ("cycles", "1/rate.cycles"),
    ] {
        let stats = perf_stat(&format!("-a -e {}/{terms}/ sleep 20", DB.0));
        assert_near(
            terms,
            stats[0].per_second(),
            model::get(signal) as f64,
            LOSS,
        );
    }
    assert_eq!(model::get("1/clocked") + model::get("1/running"), 0);
}
