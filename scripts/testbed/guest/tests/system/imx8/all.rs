// SPDX-License-Identifier: GPL-2.0

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};
use std::collections::BTreeSet;

/// Every file that tells perf about the PMUs, with its text.
fn interface() -> BTreeSet<String> {
    let files = "imx8_*/*/* imx8_*/identifier imx8_*/cpumask imx8_*/alias";
    let listing = sh(&format!(
        "cd /sys/bus/event_source/devices; grep -Hs . {files} | grep -vE '/(subsystem|device|power)/'"
    ));
    // Each driver picks a CPU of its own.
    let lines = listing
        .lines()
        .map(|line| match line.split_once("cpumask:") {
            Some((pmu, cpu)) => format!("{pmu}cpumask:{}", cpu.parse::<u32>().is_ok()),
            None => line.to_owned(),
        });
    lines.collect()
}

#[test]
fn sysfs_is_mainlines_plus_the_documented_names() {
    let _c = rig(C, &[]);
    let theirs = interface();
    let _rust = rig(RUST, &[]);
    let ours = interface();
    assert!(theirs.len() > 40);
    assert_eq!(theirs.difference(&ours).collect::<Vec<_>>(), [""; 0]);
    let added = [
        "/alias:ddr",
        "-access:",
        "/read-bytes",
        "/write-bytes",
        "/overruns:",
    ];
    for line in ours.difference(&theirs) {
        assert!(added.iter().any(|name| line.contains(name)), "{line}");
    }
}

#[test]
fn every_event_counts_its_own_signal() {
    let _rig = rig(RUST, &[]);
    let mut names = PMU.events();
    names.retain(|name| !name.starts_with("axid") && !name.ends_with("-bytes"));
    names.retain(|name| name != "overruns");
    assert_eq!(names.len(), 32);
    for name in names {
        let event = PMU.open(&name);
        assert_exact(&measure(&[(&event, &signal(&name))], || sleep(0.5)), LOSS);
    }
}

#[test]
fn the_commands_of_the_first_posting_work() {
    let _rig = rig(RUST, &[]);
    for (events, signals) in [
        (
            "ddr0/read-access/,ddr0/write-access/,ddr0/precharge/",
            ["read-accesses", "write-accesses", "precharge"],
        ),
        (
            "ddr0/cycles/,ddr0/read-access/,ddr0/write-access/",
            ["cycles", "read-accesses", "write-accesses"],
        ),
    ] {
        let stats = perf_stat(&format!("-a -e {events} ls"));
        assert_eq!(stats.len(), 3);
        for (stat, signal) in stats.iter().zip(signals) {
            assert_near(signal, stat.per_second(), rate(signal), 0.01);
        }
    }
}

#[test]
fn perf_shows_bandwidth_where_the_conversion_is_known() {
    let _rig = rig(RUST, &[]);
    let pmus: &[(&str, f64)] = match board().as_str() {
        "imx8dxl" => return assert!(!PMU.events().iter().any(|name| name.ends_with("-bytes"))),
        "imx8qm" => &[("imx8_ddr0", 1.0), ("imx8_ddr1", 0.5), ("ddr1", 0.5)],
        _ => &[("imx8_ddr0", 1.0)],
    };
    for (pmu, share) in pmus {
        let stats = perf_stat(&format!(
            "-a -e {pmu}/read-bytes/,{pmu}/write-bytes/ sleep 10"
        ));
        for (stat, bytes) in stats.iter().zip([2500e6, 1000e6]) {
            assert_eq!(stat.unit, "MiB");
            assert_near(pmu, stat.per_second(), share * bytes / 1048576.0, LOSS);
        }
    }
}

#[test]
fn a_queue_depth_that_adds_up_each_cycle_never_wraps_unseen() {
    let _rig = rig(RUST, &[]);
    model::set("rate.read-queue-depth", 128 * model::get("rate.cycles"));
    let steady = PMU.open("read-cycles");
    let spans = measure(&[(&steady, "read-cycles")], || {
        sleep(0.2);
        let depth = PMU.open("read-queue-depth");
        sleep(2.0);
        assert_near(
            "depth",
            depth.count() as f64,
            2.0 * rate("read-queue-depth"),
            0.001,
        );
    });
    assert_exact(&spans, LOSS);
}

#[test]
fn the_timer_is_ahead_of_the_overflow_by_more_than_a_slow_wake_up() {
    let _rig = rig(RUST, &[("irq_delay_ns", 1_500_000)]);
    let event = PMU.open("read-cycles");
    assert_exact(&measure(&[(&event, "read-cycles")], || sleep(60.0)), LOSS);
    assert_eq!(model::get("overflows") + model::get("halts"), 0);
    let headroom = (u64::from(u32::MAX) - model::get("highest_cycles")) as f64 / rate("cycles");
    assert!(headroom > 0.01, "{headroom}");
    report("least headroom", format!("{:.0} ms", headroom * 1e3));
}

#[test]
fn a_block_that_does_not_answer_is_refused() {
    for zeros_or_ones in [1, 2] {
        let mut rig = rig(RUST, &[("dead", zeros_or_ones)]);
        rig.expect_one_complaint("does not start");
        assert!(!PMU.exists());
    }
}
