// SPDX-License-Identifier: GPL-2.0

use super::{signals, subject, PMU};
use crate::{rig::*, tools::*, uncore::LOSS};
use guest::{model, perf::Event, sys::Page};

#[test]
fn every_event_counts_its_own_signal() {
    let _rig = subject().rig();
    let mut names = PMU.events();
    names.retain(|name| !name.ends_with("_bytes") && name != "overruns");
    assert_eq!(
        names.len(),
        if board() == "stm32mp25" {
            4 + 42
        } else {
            5 + 15
        }
    );
    for name in names {
        let event = PMU.open(&name);
        assert_exact(
            &measure(&[(&event, signals(&name)[0])], || sleep(1.0)),
            LOSS,
        );
    }
}

#[test]
fn codes_without_a_name_are_refused() {
    let _rig = subject().rig();
    let named: Vec<u64> = (PMU.events().iter().map(|name| PMU.attr(name).config)).collect();
    for code in (0..1024).filter(|code| !named.contains(code)) {
        let terms = format!("event={code}");
        assert_errno(&terms, Event::open(PMU.attr(&terms), None), libc::EINVAL);
    }
}

#[test]
fn perf_knows_it_by_the_name_in_st_kernels() {
    let _rig = subject().rig();
    let stats = perf_stat("-a -e stm32_ddr_pmu/read_cnt/ sleep 2");
    let rate = model::get("rate.perf_op_is_rd") as f64;
    assert_near("reads", stats[0].per_second(), rate, LOSS);
}

#[test]
fn perf_shows_bandwidth_every_second() {
    let _rig = subject().rig();
    let bytes_a_second = match board().as_str() {
        "stm32mp15" => [17e6 * 32.0, 9e6 * 32.0],
        "stm32mp13" => [12e6 * 16.0, 5e6 * 16.0],
        _ => [40e6 * 32.0, 20e6 * 32.0],
    };
    let stats = perf_stat("-a -I 1000 -e ddrperfm/read_bytes/,ddrperfm/write_bytes/ sleep 10");
    assert!(stats.len() >= 20);
    for (stat, bytes) in stats[..20].iter().zip(bytes_a_second.iter().cycle()) {
        assert_eq!((stat.unit.as_str(), stat.keys.len()), ("MiB", 1));
        assert_near("MiB/s", stat.per_second(), bytes / 1048576.0, 0.001);
    }
}

#[test]
fn a_signal_at_the_full_clock_rate_never_overflows() {
    let s = subject();
    let _rig = s.rig();
    model::set("rate.perf_op_is_rd", 600_000_000);
    let event = s.open(s.reads);
    assert_exact(&measure(&[(&event, s.reads.signal)], || sleep(100.0)), LOSS);
}

#[test]
fn counting_recovers_from_an_overflow_under_every_answer() {
    let s = subject();
    s.under_every_answer(|rig| {
        let (reads, clock) = (s.open(s.reads), s.open(s.clock));
        let watched = [(&reads, s.reads.signal), (&clock, s.clock.signal)];
        // To the driver, traffic that no bus can carry looks like a timer that is late.
        model::set("rate.perf_op_is_rd", 4_000_000_000);
        for span in measure(&watched, || sleep(7.0)) {
            assert!(
                span.count <= span.counted && span.counted < span.total,
                "{span:?}"
            );
        }
        model::set("rate.perf_op_is_rd", 1_000_000);
        sleep(3.0);
        rig.expect_one_complaint("counts lost");
        assert_exact(&measure(&watched, || sleep(10.0)), LOSS);
    });
}

#[test]
fn what_firmware_left_running_is_stopped() {
    let s = subject();
    for seconds in [1.0, 40.0] {
        let _rig = Rig::without_driver(s.module, &[("gated", 0)]);
        Page::map(0x0c00_7000).unwrap().write(0, 1);
        sleep(seconds);
        sh(&format!("modprobe {}", s.module));
        assert_eq!(model::get("running"), 0);
        let event = s.open(s.clock);
        assert_exact(&measure(&[(&event, s.clock.signal)], || sleep(10.0)), LOSS);
    }
}

#[test]
fn a_block_that_does_not_answer_is_refused() {
    for zeros_or_ones in [1, 2] {
        let mut rig = Rig::new(subject().module, &[("dead", zeros_or_ones)]);
        assert!(!PMU.exists());
        rig.expect_one_complaint("check reg and clocks");
        assert_eq!(model::get("clocked"), 1 - model::get("gated"));
    }
}

#[test]
fn a_tight_loop_of_reads_loses_only_its_pauses() {
    let s = subject();
    let _rig = s.rig();
    let event = s.open(s.clock);
    guest::sys::pin_to(0).unwrap();
    let mut paused_ns = 0;
    let spans = measure(&[(&event, s.clock.signal)], || {
        paused_ns = growth("paused_ns", || (0..1000).for_each(|_| _ = event.count()));
    });
    assert_exact(&spans, 0.05);
    assert!(paused_ns / 1000 < 200, "{paused_ns}");
    report("instructions paused in a read", paused_ns / 1000);
}
