// SPDX-License-Identifier: GPL-2.0

//! Each mistake gets one line, with its cause and the remedy.

use super::*;

mod anywhere {
    use super::*;

    #[test]
    fn no_pmu() {
        let _rig = Rig::without_driver(subject().module, &[]);
        assert_refused("ddrtop", TROUBLE, &["no DDR PMU", subject().module]);
    }

    #[test]
    fn no_permission() {
        let _rig = rig(&[]);
        guest::sys::core_pmu::become_nobody().unwrap();
        assert_refused(
            "ddrtop",
            TROUBLE,
            &["no permission", "root", "perf_event_paranoid"],
        );
    }

    #[test]
    fn the_driver_is_unbound() {
        let _rig = rig(&[]);
        let unbind = format!(
            "cd /sys/module/{}/drivers/*; sleep 0.5; echo *.* >unbind",
            subject().module
        );
        assert_refused(
            &format!("({unbind}) & ddrtop -n 3"),
            TROUBLE,
            &["driver is bound"],
        );
    }

    #[test]
    fn bad_arguments() {
        let _rig = rig(&[]);
        for interval in [
            "0", "-1", "99ms", "61", "1000", "nan", "inf", "1e99", "1h", "''",
        ] {
            assert_refused(
                &format!("ddrtop -i {interval}"),
                TROUBLE,
                &["bad interval", "100ms to 60s"],
            );
        }
        for (arguments, words) in [
            ("-m a53,gpu", ["unknown master \"gpu\"", "gpu3d gpu2d"]),
            ("-m ,", ["names none", "a53"]),
            ("-m a53", ["i.MX8MP", "leave out"]),
            ("-n 0", ["bad count", "from 1"]),
            ("-n 1 -- true", ["until it ends", "leave out"]),
            ("--bus-width 24", ["bad bus width", "8, 16 or 32"]),
            ("--plot a.png", ["a.png", ".svg"]),
            ("--csv --plot a.svg", ["no file name", "give one"]),
            ("--csv /no/a.csv", ["/no/a.csv", "folder"]),
            ("--fast", ["--fast", "--help"]),
            ("sleep 1", ["sleep", "put --"]),
            ("--", ["nothing follows", "add the command"]),
            ("check -i 2", ["only --bus-width", "leave out"]),
        ] {
            assert_refused(&format!("ddrtop {arguments}"), TROUBLE, &words);
        }
    }

    #[test]
    fn but_an_interval_may_be_spelled_in_many_ways() {
        let _rig = rig(&[]);
        for spelling in ["-i .25", "-i0,25", "-i ' 250 MS'", "--interval=0.25sec"] {
            sh(&format!("ddrtop -n 1 --csv {CSV} {spelling}"));
            assert_near(spelling, rows()[0].seconds, 0.25, 0.01);
        }
    }
}

#[test]
fn unknown_width_until_it_is_given() {
    let _rig = rig(&[]);
    assert_refused("ddrtop", TROUBLE, &["no byte conversion", "--bus-width"]);
    let summary = sh("ddrtop --bus-width 32-Bit -- sleep 0.2");
    assert_mean_of_reads(&summary);
}

#[test]
fn undescribed_dram() {
    rig(&[]).expect_one_complaint("memory-channel");
    assert_refused("ddrtop", TROUBLE, &["no byte conversion", "memory-channel"]);
}

#[test]
fn dxl() {
    let _rig = rig(&[]);
    assert_refused("ddrtop", TROUBLE, &["no byte conversion", "perf stat"]);
}
