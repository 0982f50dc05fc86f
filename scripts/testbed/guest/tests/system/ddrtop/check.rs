// SPDX-License-Identifier: GPL-2.0

//! `ddrtop check`

use super::*;
use std::thread;

/// The names of the checks that fail, and the report.
fn failures() -> (Vec<String>, String) {
    let ended = run("ddrtop check");
    println!("{}{}", ended.stdout, ended.stderr);
    let failed = ended
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("FAIL "));
    let failed: Vec<String> = failed
        .flat_map(|line| line.split(' ').next())
        .map(String::from)
        .collect();
    let (status, verdict) = if failed.is_empty() {
        (0, "PASS")
    } else {
        (1, "FAIL")
    };
    assert_eq!(
        (ended.status, ended.stdout.lines().last()),
        (Some(status), Some(verdict))
    );
    (failed, ended.stdout)
}

/// Here the model counts what the guest itself reads.
mod ram {
    use super::*;

    /// Linux hands out the scraps of ordinary RAM around its boot-time data before it breaks into
    /// one of its largest blocks, of which the model's come first. So use the scraps up.
    fn failures() -> (Vec<String>, String) {
        let largest_blocks = || {
            let zones = fs::read_to_string("/proc/buddyinfo").unwrap();
            numbers(zones.split_once("Movable").unwrap().1, "").pop()
        };
        let (untouched, mut held) = (largest_blocks(), Vec::new());
        while largest_blocks() >= untouched {
            held.push(std::hint::black_box(vec![1u8; 128 << 10]));
        }
        super::failures()
    }

    /// The buffer is 16 MiB, and is read eight times.
    fn assert_counted(text: &str, check: &str, share: f64) {
        let counted = numbers(text, check)[1];
        report(&format!("ddrtop check, MiB of 128 in \"{check}\""), counted);
        assert_near(check, counted, 128.0 * share, 0.02);
    }

    #[test]
    fn any_sound_board_passes_beside_steady_traffic() {
        let _rig = rig(&[]);
        let (failed, report) = failures();
        assert_eq!(failed, [""; 0]);
        assert_near("idle", numbers(&report, "idle")[0], truth("rate")[0], 0.01);
        let clock = model::get(&format!("rate.{}", subject().clock.signal)) as f64;
        assert_near(
            "clock",
            numbers(&report, "ok   clock")[0],
            clock / 1e6,
            TOTAL_TOLERANCE,
        );
        assert!(numbers(&report, "waiting")[0] * clock > 2f64.powi(32));
        assert_counted(&report, "ok   buffer", 1.0);
        assert_eq!(numbers(&report, "ok   overruns"), [0.0]);
    }

    #[test]
    fn mp_fails_on_a_bus_of_half_the_width() {
        let _rig = rig(&[("bytes_per_cycle", 8)]);
        let (failed, report) = failures();
        assert_eq!(failed, ["buffer"]);
        assert_counted(&report, "FAIL buffer", 2.0);
        assert_counted(&report, "ok   a53", 1.0);
    }
}

/// Here it does not, so the buffer always fails.
mod faults {
    use super::*;

    #[test]
    fn an_impossible_clock_fails() {
        for rate in [0, 600_000_000] {
            let _rig = rig(&[("rate.time", rate)]);
            assert_eq!(failures().0, ["clock", "buffer"]);
        }
    }

    #[test]
    fn a_stall_and_unsteady_traffic_fail() {
        let _rig = rig(&[]);
        let disturber = thread::spawn(|| {
            sleep(5.0);
            model::set("traffic", 0);
            sleep(0.2);
            model::set("traffic", 1);
            // The buffer is read after 1 s, 10.1 s and 1 s.
            sleep(7.2);
            model::set("rate.perf_op_is_rd", 100_000_000);
        });
        assert_eq!(failures().0, ["overflow", "steady", "buffer"]);
        disturber.join().unwrap();
    }

    #[test]
    fn an_overrun_fails() {
        let mut rig = rig(&[]);
        let disturber = thread::spawn(|| {
            sleep(5.0);
            model::set("rate.time", 20_000_000_000);
            sleep(0.3);
            model::set("rate.time", 533_000_000);
        });
        let (failed, report) = failures();
        disturber.join().unwrap();
        assert_eq!(failed, ["overflow", "buffer", "overruns"]);
        assert_eq!(
            numbers(&report, "FAIL overruns"),
            [model::get("overflows") as f64]
        );
        rig.expect_one_complaint("overflowed");
    }
}
