// SPDX-License-Identifier: GPL-2.0

//! Hardware that misbehaves while it is in use.

use super::*;

mod ddr {
    use super::*;
    use crate::uncore::{subject, LOSS};

    /// Longer than any driver's timer period.
    const PERIOD: f64 = 3.1;

    /// Breaks the block under two events. They must count exactly again once it is mended.
    fn survives(cause: &str, fault: impl Fn(&Event)) {
        let s = subject();
        s.under_every_answer(|rig| {
            let (reads, clock) = (s.open(s.reads), s.open(s.clock));
            let overruns = s.pmu.open("overruns");
            sleep(PERIOD);
            assert_eq!(overruns.count(), 0);
            fault(&reads);
            sleep(PERIOD);
            let noted = overruns.count();
            assert!(noted > 0);
            rig.expect_one_complaint(cause);
            let watched = [(&reads, s.reads.signal), (&clock, s.clock.signal)];
            assert_exact(&measure(&watched, || sleep(2.0 * PERIOD)), LOSS);
            assert_eq!(overruns.count(), noted);
        });
    }

    #[test]
    fn a_block_that_reads_zeros_or_ones_for_a_while() {
        for zeros_or_ones in [1, 2] {
            survives("stopped or been reset", |event| {
                model::set("dead", zeros_or_ones);
                sleep(PERIOD);
                let last = event.count();
                sleep(2.0 * PERIOD);
                assert_eq!(event.count(), last);
                model::set("dead", 0);
            });
        }
    }

    #[test]
    fn a_block_that_firmware_resets() {
        survives("stopped or been reset", |event| {
            model::set("reset", 1);
            event.count();
        });
    }

    #[test]
    fn a_timer_so_late_that_the_counters_freeze() {
        let s = subject();
        survives("overflowed", |_| {
            // To the driver, a burst that no bus can carry looks like that.
            let key = format!("rate.{}", s.clock.signal);
            let rate = model::get(&key);
            model::set(&key, 1_000_000_000_000);
            sleep(0.005);
            model::set(&key, rate);
            assert!(model::get("overflows") > 0);
        });
    }

    #[test]
    fn overruns_counts_each_freeze_and_needs_no_counter() {
        let s = subject();
        let mut rig = s.rig();
        let overruns = s.pmu.open("overruns");
        assert_eq!(growth("accesses", || sleep(PERIOD)), 0);
        let probes = [s.reads, s.writes, s.activates, s.clock].map(|probe| probe.terms);
        let group = s
            .pmu
            .open_group(&[&["overruns"], &probes[..]].concat())
            .unwrap();
        model::set(&format!("rate.{}", s.clock.signal), 20_000_000_000);
        sleep(10.0 * PERIOD);
        model::set("traffic", 0);
        sleep(PERIOD);
        assert!(model::get("overflows") >= 10);
        assert_eq!(
            [overruns.count(), group[0].group_counts()[0]],
            [model::get("overflows"); 2]
        );
        rig.expect_one_complaint("overflowed");
    }
}

mod imx8 {
    use super::*;
    use crate::uncore::{subject, LOSS};

    #[test]
    fn a_stuck_interrupt_is_turned_off_and_counting_goes_on() {
        let s = subject();
        let mut rig = s.rig();
        let (event, overruns) = (s.open(s.reads), s.pmu.open("overruns"));
        let spans = measure(&[(&event, s.reads.signal)], || {
            model::set("irq_stuck", 1);
            sleep(10.0);
        });
        assert_exact(&spans, LOSS);
        assert_eq!(overruns.count(), 0);
        let mut complaints = rig.log.complaints();
        complaints.retain(|line| line.contains("nobody cared"));
        assert_eq!(complaints.len(), 1);
    }

    #[test]
    fn a_spurious_interrupt_changes_nothing() {
        let s = subject();
        let _rig = s.rig();
        sys::pin_to(0).unwrap();
        let glitches = || (0..100).for_each(|_| model::set("irq_glitch_ns", 2000));
        assert_eq!(growth("accesses", glitches), 0);
        let (event, overruns) = (s.open(s.reads), s.pmu.open("overruns"));
        let spans = measure(&[(&event, s.reads.signal)], || {
            assert!(growth("reads", glitches) >= 10);
            sleep(1.0);
        });
        assert_exact(&spans, LOSS);
        assert_eq!(overruns.count(), 0);
    }
}

mod power8 {
    use super::*;

    #[test]
    fn spurious_alerts_change_nothing() {
        let _rig = family().rig();
        let probe = &family().offer().probes[0];
        model::set("spurious_alert", 0b11);
        let event = probe.open();
        probe.assert_follows(&event, || {
            for _ in 0..100 {
                model::set("spurious_alert", 0b11);
                family().work(1000);
            }
        });
        assert!(model::get("alerts") > 100);
    }

    #[test]
    fn counters_that_firmware_left_running_are_taken_over() {
        let _rig = family().rig();
        unload(family().module());
        model::set("left_running", 0b11);
        sh(&format!("modprobe {}", family().module()));
        assert_sound();
    }
}
