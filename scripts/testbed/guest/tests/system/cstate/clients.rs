// SPDX-License-Identifier: GPL-2.0

//! The programs that people read residencies with.

use super::*;
use crate::{rig::growth, tools::*};

#[test]
fn perf_stat_has_a_row_for_each_domain() {
    let _rig = rig(RUST, &[]);
    for (arguments, shares) in [
        (
            "--per-socket -e cstate_pkg/c2-residency/",
            &[0.25, 0.20][..],
        ),
        ("--per-socket -e cstate_pkg/c6-residency/", &[0.10; 2]),
        ("--per-cluster -e cstate_module/c6-residency/", &[0.30; 4]),
        ("--per-core -e cstate_core/c1-residency/", &[0.15; 8]),
        ("--per-core -e cstate_core/c6-residency/", &[0.40; 8]),
    ] {
        let stats = perf_stat(&format!("{arguments} sleep 20"));
        assert_eq!(stats.len(), shares.len(), "{stats:?}");
        for (stat, share) in stats.iter().zip(shares) {
            assert_near(arguments, stat.per_second(), share * 1e9, 1e-4);
        }
    }
}

#[test]
fn perfs_residency_metrics_work() {
    let _rig = rig(RUST, &[]);
    for (metric, percent) in [
        ("C1_Core_Residency", 15.0),
        ("C6_Core_Residency", 40.0),
        ("C2_Pkg_Residency", 25.0),
        ("C6_Pkg_Residency", 10.0),
    ] {
        let output = sh(&format!("perf stat -C 0 -x ';' -M {metric} sleep 20"));
        let line = output
            .lines()
            .find(|line| line.ends_with(metric))
            .expect(&output);
        assert_near(
            metric,
            line.rsplit(';').nth(1).unwrap().parse().expect(&output),
            percent,
            1e-3,
        );
    }
}

#[test]
fn turbostat_reads_through_perf() {
    let _rig = rig(RUST, &[]);
    let mut output = String::new();
    let columns = "CPU%c1,CPU%c6,Pkg%pc2,Pkg%pc6";
    let command = format!("turbostat --quiet --no-msr --Summary --show {columns} -i 20 -n 1");
    assert!(growth("reads", || output = sh(&command)) > 0);
    let rows: Vec<&str> = output.lines().rev().take(2).collect();
    assert_eq!(rows[1].replace('\t', ","), columns, "{output}");
    for (shown, percent) in rows[0].split('\t').zip([15.0, 40.0, 22.5, 10.0]) {
        assert_near(columns, shown.parse().unwrap(), percent, 1e-3);
    }
}
