// SPDX-License-Identifier: GPL-2.0

//! What holds on every board whose bytes are known.

use super::*;

#[test]
fn a_command_gets_its_total_mean_and_peak() {
    let _rig = rig(&[]);
    let switch = |on: u8| {
        let commands = controllers()
            .iter()
            .map(|device| format!("model set {device}traffic {on};"));
        commands.collect::<String>()
    };
    let (on, off) = (switch(1), switch(0));
    sh(&off);
    let before = truth("total");
    // The first burst is far shorter than an interval, and the second covers one.
    let script = format!("{on} sleep 0.03; {off} sleep 0.5; {on} sleep 1.7; {off} sleep 0.2");
    let summary = sh(&format!("ddrtop -i 1 -- sh -c '{script}'"));

    let seconds = numbers(summary.split_once("):").unwrap().1, "")[0];
    assert!((2.43..2.7).contains(&seconds), "{summary}");
    for (n, direction) in ["read", "write"].into_iter().enumerate() {
        let (mib, figures) = (truth("total")[n] - before[n], numbers(&summary, direction));
        assert_near("total", figures[0], mib, TOTAL_TOLERANCE);
        // Printing it with one decimal takes nearly all of the tolerance on the slowest board.
        let (mean, rounding) = (mib / seconds, 0.05);
        assert_near("mean", figures[1], mean, TOTAL_TOLERANCE + rounding / mean);
        assert_near("peak", figures[2], truth("rate")[n], TOTAL_TOLERANCE);
    }
}

#[test]
fn a_pipe_gets_a_line_for_each_interval() {
    let _rig = rig(&[]);
    let mut text = sh("ddrtop -n 2 -i 1");
    if board() == "stm32mp25" {
        assert!(text.ends_with(" -\n"), "the peak is not known: {text}");
        text = sh("ddrtop -n 2 -i 1 --bus-width 32");
    }
    let [read, write] = truth("rate");
    let busy = 100.0 * (read + write) * MIB / dram().capacity / controllers().len() as f64;
    let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert!(lines.len() == 2 && !text.contains('\x1b'), "{text}");
    for (time, line) in (1..).zip(lines) {
        let figures = numbers(line, "");
        assert_near("time", figures[0], time.into(), 0.01);
        assert_near("read", figures[1], read, TOTAL_TOLERANCE);
        assert_near("write", figures[2], write, TOTAL_TOLERANCE);
        assert!((figures[3] - busy).abs() < 0.1, "{busy} in {line}");
        // The second controller has half the traffic of the first.
        if controllers().len() == 2 {
            let second = numbers(
                &line.replace(['=', '/'], " ").replace("imx8", "\n"),
                "_ddr1",
            );
            assert_near("second", second[0], read / 3.0, TOTAL_TOLERANCE);
        }
    }
}
