// SPDX-License-Identifier: GPL-2.0

//! The one AXI ID filter of the 8M parts.

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};

#[test]
fn filters_that_pass_the_same_ids_run_together() {
    let _rig = rig(RUST, &[]);
    model::set("rate.read-bytes-71", 64_000_000);
    model::set("rate.read-bytes-8170", 64_000_000);
    let reads = PMU.open("axid-read,axi_id=0x70,axi_mask=1");
    let writes = PMU.open("axid-write,axi_id=0x71,axi_mask=1");
    let signals = [
        master("read", "70"),
        master("read", "71"),
        master("write", "70"),
    ];
    let watched: Vec<_> = [&reads, &reads, &writes]
        .into_iter()
        .zip(signals.iter().map(|s| &**s))
        .collect();
    let spans = measure(&watched, || sleep(20.0));
    assert_eq!(spans[0].count, spans[0].counted + spans[1].counted);
    assert_exact(&spans[2..], LOSS);
    assert!(PMU
        .open_group(&[
            "axid-read,axi_id=1,axi_mask=0xffff",
            "axid-write,axi_mask=0xffff"
        ])
        .is_ok());
}

#[test]
fn different_filters_are_refused_in_one_group() {
    let _rig = rig(RUST, &[]);
    for other in ["axid-write,axi_id=0x71", "axid-read,axi_id=0x70,axi_mask=1"] {
        let group = PMU.open_group(&["cycles", "axid-read,axi_id=0x70", other]);
        assert_errno(other, group, libc::EINVAL);
    }
}

#[test]
fn different_filters_take_fair_turns() {
    let _rig = rig(RUST, &[]);
    let masters = [("read", "00"), ("write", "70"), ("read", "68")];
    let events = masters.map(|(way, id)| format!("imx8_ddr0/axid-{way},axi_id=0x{id}/"));
    let stats = perf_stat(&format!("-a -e {} sleep 10", events.join(",")));
    for (stat, (direction, id)) in stats.iter().zip(masters) {
        assert_near(id, stat.value, 10.0 * rate(&master(direction, id)), 0.01);
        assert_near("share", stat.seconds_running, 10.0 / 3.0, 0.01);
    }
}

#[test]
fn no_event_ever_counts_through_the_filter_of_another() {
    let mut random = fastrand::Rng::with_seed(3);
    SUBJECT.under_every_answer(|_| {
        // These masters are silent, so any count at all is somebody else's.
        let silent =
            ["axid-read,axi_id=0x41", "axid-write,axi_id=0x68"].map(|terms| PMU.open(terms));
        let busy = [
            "axid-read",
            "axid-write,axi_id=0x70",
            "axid-read,axi_mask=0xffff",
            "activate",
        ];
        let mut others = Vec::new();
        for _ in 0..40 {
            others.push(PMU.open(random.choice(busy).unwrap()));
            let event = random.choice(&silent).unwrap();
            match random.u8(..4) {
                0 => event.disable(),
                1 => others.clear(),
                _ => event.enable(),
            }
            sleep(random.f64() * 0.01);
        }
        for reading in silent.iter().map(|event| event.read()) {
            assert!(reading.count == 0 && reading.running > 0, "{reading:?}");
        }
    });
}

#[test]
fn perfs_own_metrics_work() {
    let _rig = rig(RUST, &[]);
    let listed = sh("perf list --raw-dump metric");
    let metrics: Vec<&str> = listed
        .split_whitespace()
        .filter(|name| name.starts_with("imx8"))
        .collect();
    assert_eq!(metrics.len(), if board() == "imx8mp" { 58 } else { 2 });

    let output = sh(&format!(
        "perf stat -a -x ';' -M {} sleep 20",
        metrics.join(",")
    ));
    let kib = |metric: &str| -> f64 {
        let line = output
            .lines()
            .find(|line| line.ends_with(&format!(" {metric}")));
        let value = line
            .unwrap_or_else(|| panic!("{metric}: {output}"))
            .rsplit(';')
            .nth(1);
        value.unwrap().parse().expect(&output)
    };
    for metric in metrics {
        let bytes_a_second = match metric.split_once("_ddr_").unwrap().1 {
            "read.all" => 2500e6,
            "write.all" => 1000e6,
            "read.a53" => 800e6,
            "write.a53" => 400e6,
            "read.3d" => 1200e6,
            "write.3d" => 600e6,
            "read.lcdif1" => 500e6,
            _ => {
                assert_eq!(kib(metric), 0.0, "{metric}");
                continue;
            }
        };
        assert_near(metric, kib(metric), 20.0 * bytes_a_second / 1024.0, 0.01);
    }
}
