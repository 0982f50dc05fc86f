// SPDX-License-Identifier: GPL-2.0

//! What only the 8MP board shows.

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};

/// The times that the monitor interrupts each CPU during `work`.
fn interrupts(work: impl FnOnce()) -> Vec<u64> {
    let totals = || -> Vec<u64> {
        let line = sh(&format!("grep {RUST} /proc/interrupts"));
        line.split_whitespace()
            .skip(1)
            .map_while(|word| word.parse().ok())
            .collect()
    };
    let before = totals();
    work();
    totals()
        .iter()
        .zip(before)
        .map(|(after, before)| after - before)
        .collect()
}

/// So fast that counter 0 overflows before the timer is due, as if the timer were late.
const FAST_CLOCK: (&str, u64) = ("rate.cycles", 2_000_000_000);

#[test]
fn a_read_takes_one_access_and_a_group_of_three_three() {
    let _rig = rig(RUST, &[]);
    let group = PMU
        .open_group(&["axid-read", "axid-write", "activate"])
        .unwrap();
    assert_eq!(growth("accesses", || group[1].count()), 1);
    assert_eq!(growth("accesses", || group[0].group_counts()), 3);
    assert!((4..=5).contains(&growth("restarts", || sleep(1.0))));
}

/// A CPU that is held up just after the restart would take a wrong value for the start.
#[test]
fn cycles_are_not_read_after_a_restart() {
    let _rig = rig(RUST, &[]);
    let _cycles = PMU.open("cycles");
    // Its state, and its value while it stands.
    assert_eq!(growth("reads", || sleep(0.3)), 2);
}

#[test]
fn a_saturated_bus_is_counted_under_every_answer() {
    SUBJECT.under_every_answer(|_| {
        model::set("rate.read-bytes-00", 16_000_000_000 - 2_700_000_000);
        let (bytes, cycles) = (PMU.open("axid-read"), PMU.open("read-cycles"));
        let watched = [(&bytes, "read-bytes-00"), (&cycles, "read-cycles")];
        assert_exact(&measure(&watched, || sleep(5.0)), LOSS);
        assert_eq!(model::get("halts"), 0);
    });
}

#[test]
fn the_interrupt_is_a_backstop_under_every_answer() {
    SUBJECT.under_every_answer(|rig| {
        model::set(FAST_CLOCK.0, FAST_CLOCK.1);
        let frozen_share = model::get("irq_delay_ns") as f64 / 200e6;
        let taken = interrupts(|| {
            let event = PMU.open("axid-read");
            let spans = measure(&[(&event, "read-bytes-00")], || sleep(3.0));
            assert_exact(&spans, LOSS + 2.0 * frozen_share);
        });
        assert_eq!(taken[0], model::get("overflows"));
        assert_eq!(taken[0] > 0, model::get("cp_is_low") == 0);
        if taken[0] > 0 {
            rig.expect_one_complaint("a counter overflowed");
        }
    });
}

#[test]
fn the_interrupt_follows_the_owner() {
    let mut rig = rig(RUST, &[FAST_CLOCK]);
    let event = PMU.open("read-cycles");
    set_online(0, false);
    set_online(0, true);
    let taken =
        interrupts(|| assert_exact(&measure(&[(&event, "read-cycles")], || sleep(3.0)), LOSS));
    let owner: usize = PMU.file("cpumask").parse().unwrap();
    assert!(owner != 0 && taken[owner] >= 10, "{taken:?}");
    assert_eq!(taken[owner], taken.iter().sum());
    rig.expect_one_complaint("a counter overflowed");
}

#[test]
fn an_overflow_as_the_last_event_closes_leaves_no_interrupt() {
    let slow = [
        FAST_CLOCK,
        ("irq_delay_ns", 50_000_000),
        ("irq_needs_restart", 1),
    ];
    let _rig = rig(RUST, &slow);
    let event = PMU.open("read-cycles");
    assert_eq!(growth("overflows", || sleep(0.15)), 1);
    drop(event);
    assert_eq!(interrupts(|| sleep(1.0)), [0; 4]);
    assert_eq!(model::get("interrupting"), 0);
}
