// SPDX-License-Identifier: GPL-2.0

//! `samples/ddrtop`, held against the models' tallies.

mod check;
mod command;
mod files;
mod masters;
mod refusals;
mod terminal;
mod totals;
mod view;

use crate::{rig::Rig, tools::*, uncore::subject};
use guest::model;
use std::{
    fs,
    process::{Child, Command},
};

const MIB: f64 = 1048576.0;
const TOTAL_TOLERANCE: f64 = 0.001;
const ESTIMATE_TOLERANCE: f64 = 0.02;
/// The exit status for ddrtop's own errors.
const TROUBLE: i32 = 125;

/// The driver that the suite has booted with, or else ours.
fn module() -> String {
    let booted = std::env::var("MODULE").ok().filter(|name| !name.is_empty());
    booted.unwrap_or(subject().module.to_owned())
}

fn rig(switches: &[(&str, u64)]) -> Rig {
    let mut rig = Rig::new(&module(), switches);
    if module() != subject().module {
        // Mainline's driver trips lockdep at its first open.
        drop(subject().open(subject().clock));
        rig.log.complaints();
    }
    rig
}

/// What comes before the keys of each memory controller.
fn controllers() -> &'static [&'static str] {
    match board().as_str() {
        "imx8qm" => &["0/", "1/"],
        _ => &["0/"],
    }
}

/// The board's DRAM, from its description in `boards/`.
struct Dram {
    /// The signals that add up to the reads, and to the writes.
    signals: [&'static [&'static str]; 2],
    bytes_per_tick: f64,
    /// Of one controller, in bytes a second.
    capacity: f64,
}

fn dram() -> Dram {
    let mp1: [&[&str]; 2] = [&["perf_op_is_rd"], &["perf_op_is_wr"]];
    let (signals, bytes_per_tick, capacity): ([&[&str]; 2], _, _) = match board().as_str() {
        "stm32mp13" => (mp1, 16.0, 1066e6 * 2.0),
        "stm32mp15" => (mp1, 32.0, 1066e6 * 4.0),
        "stm32mp25" => (
            [&["dfi_is_rd", "dfi_is_rda"], &["dfi_is_wr", "dfi_is_wra"]],
            32.0,
            2400e6 * 4.0,
        ),
        _ => (
            [
                &["read-bytes-00", "read-bytes-68", "read-bytes-70"],
                &["write-bytes-00", "write-bytes-70"],
            ],
            1.0,
            (model::get("rate.cycles") * model::get("bytes_per_cycle")) as f64,
        ),
    };
    Dram {
        signals,
        bytes_per_tick,
        capacity,
    }
}

/// The model's `rate` or `total` of reads and of writes, in MiB.
fn truth(kind: &str) -> [f64; 2] {
    let dram = dram();
    dram.signals.map(|signals| {
        let keys = signals.iter().flat_map(|signal| {
            controllers()
                .iter()
                .map(move |device| format!("{device}{kind}.{signal}"))
        });
        keys.map(|key| model::get(&key)).sum::<u64>() as f64 * dram.bytes_per_tick / MIB
    })
}

#[derive(Debug)]
struct Ended {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn run(script: &str) -> Ended {
    let ended = Command::new("sh").args(["-c", script]).output().unwrap();
    Ended {
        status: ended.status.code(),
        stdout: String::from_utf8(ended.stdout).unwrap(),
        stderr: String::from_utf8(ended.stderr).unwrap(),
    }
}

fn start(arguments: &str) -> Child {
    let script = format!("exec ddrtop {arguments} >/dev/null 2>/tmp/stderr");
    Command::new("sh").args(["-c", &script]).spawn().unwrap()
}

/// Returns the exit status.
fn interrupt(mut ddrtop: Child, signal: &str) -> Option<i32> {
    sh(&format!("kill -{signal} {}", ddrtop.id()));
    ddrtop.wait().unwrap().code()
}

/// `script` ends with `status` and one line of complaint, which has all the `words`.
#[track_caller]
fn assert_refused(script: &str, status: i32, words: &[&str]) {
    let ended = run(script);
    let explains = words.iter().all(|word| ended.stderr.contains(word));
    let one_line = ended.stderr.lines().count() == 1;
    assert!(
        ended.status == Some(status) && explains && one_line,
        "{script}: {ended:?}"
    );
}

/// The numbers in the first line that starts with `name`.
#[track_caller]
fn numbers(text: &str, name: &str) -> Vec<f64> {
    let line = text
        .lines()
        .find_map(|line| line.trim_start().strip_prefix(name));
    let words = line
        .unwrap_or_else(|| panic!("no {name} in\n{text}"))
        .split([' ', '~', '%', ',']);
    words.flat_map(str::parse).collect()
}

#[derive(Debug)]
struct Row {
    seconds: f64,
    master: String,
    rates: [Option<f64>; 2],
    is_estimate: bool,
}

const CSV: &str = "/tmp/ddrtop.csv";

/// The rows of [`CSV`], which must all be whole.
fn rows() -> Vec<Row> {
    let text = fs::read_to_string(CSV).unwrap();
    let header = "time_s,interval_s,master,read_mib_s,write_mib_s,estimate\n";
    assert!(text.ends_with('\n'), "{text}");
    let row = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
        [_, seconds, master, read, write, estimate @ ("0" | "1")] => Row {
            seconds: seconds.parse().unwrap(),
            master: master.to_owned(),
            rates: [read, write].map(|rate| (!rate.is_empty()).then(|| rate.parse().unwrap())),
            is_estimate: estimate == "1",
        },
        _ => panic!("a broken row: {line}"),
    };
    text.strip_prefix(header)
        .unwrap()
        .lines()
        .map(row)
        .collect()
}

#[track_caller]
fn assert_mean_of_reads(summary: &str) {
    let mean = numbers(summary, "read")[1];
    assert_near("mean", mean, truth("rate")[0], TOTAL_TOLERANCE);
}
