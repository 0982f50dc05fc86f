// SPDX-License-Identifier: GPL-2.0

//! The real `perf` on `power8-workload`.

use super::*;
use crate::tools::sh;

/// The percentage of a report's lines that have all of `words`.
pub fn share(report: &str, words: &[&str]) -> f64 {
    let lines = report
        .lines()
        .filter(|line| words.iter().all(|word| line.contains(word)));
    let shares = lines.filter_map(|line| line.split_once('%')?.0.trim().parse::<f64>().ok());
    shares.sum()
}

#[test]
fn stat_counts_the_generic_events() {
    let _rig = rig(&[]);
    let output = sh(
        "perf stat -x , -e cycles,instructions,cache-references,cache-misses power8-workload 10",
    );
    let counts = output
        .lines()
        .map(|line| line.split(',').next()?.parse().ok());
    let counts: Vec<f64> = counts.collect::<Option<_>>().expect(&output);
    // The kernel's work is counted too.
    assert_near(&output, counts[0], counts[1], 0.2);
    assert_near(&output, counts[2], 11e6, 0.1);
    assert_near(&output, counts[3], 10e6, 0.02);
}

#[test]
fn stat_takes_names_from_the_json_tables() {
    let _rig = rig(&[]);
    let output = sh("perf stat -x , -e pm_st_fin:u power8-workload 2");
    let count = output.split(',').next().unwrap().parse().expect(&output);
    assert_count(count, MILLION, 20_000);
}

#[test]
fn report_names_the_functions() {
    let _rig = rig(&[]);
    let report = sh(
        "cd /tmp; perf record -o perf.data -q -e cache-misses:u -c 10000 power8-workload 2
        perf report --stdio --sort symbol",
    );
    assert!(share(&report, &["load_lines"]) > 98.0, "{report}");
}

#[test]
fn a_memory_report_names_the_arrays() {
    let _rig = rig(&[]);
    let report = sh(
        "cd /tmp; perf record -o perf.data -q -d -e 'cpu/PM_MRK_GRP_CMPL/' power8-workload 10
        perf report -n --mem-mode --stdio",
    );
    let loads = share(&report, &["load_lines", "LARGE", "L3 hit"]);
    let stores = share(&report, &["store_lines", "SMALL", "L1 hit"]);
    assert!(
        loads > stores && stores > 1.0,
        "{loads} {stores} {report:.3000}"
    );
    assert_eq!(share(&report, &["store_lines", "LARGE", "hit"]), 0.0);
}
