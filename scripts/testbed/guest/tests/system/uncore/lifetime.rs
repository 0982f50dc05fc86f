// SPDX-License-Identifier: GPL-2.0

use super::{subject, LOSS};
use crate::{rig::*, tools::*};
use guest::{
    model,
    perf::Event,
    sys::{self, Attr, Control},
};
use std::fs;

fn timers() -> usize {
    let list = fs::read_to_string("/proc/timer_list").unwrap();
    list.matches("rust_perf").count()
}

fn assert_at_rest() {
    assert_eq!(model::get("running"), 0);
    assert_eq!(model::get("clocked"), 1 - model::get("gated"));
    assert_eq!(timers(), 0);
    assert_eq!(growth("accesses", || sleep(30.0)), 0);
}

#[test]
fn the_block_rests_while_no_event_is_open() {
    let s = subject();
    s.under_every_answer(|_| {
        assert_at_rest();
        let (first, second) = (s.open(s.reads), s.open(s.clock));
        drop(first);
        assert_eq!((model::get("running"), timers()), (1, 1));
        drop(second);
        assert_at_rest();
    });
}

#[test]
fn counts_cross_a_suspend_under_every_answer() {
    let s = subject();
    s.under_every_answer(|_| {
        let (reads, clock) = (s.open(s.reads), s.open(s.clock));
        let watched = [(&reads, s.reads.signal), (&clock, s.clock.signal)];
        let spans = measure(&watched, || {
            sleep(2.1);
            assert_eq!(growth("power_losses", || suspend(2)), 1);
            sleep(20.0);
        });
        // The block runs on for the few accesses between the last read and the stop.
        for span in &spans {
            assert_near("saved", span.count as f64, span.counted as f64, 1e-7);
        }
        let rate = model::get(&format!("rate.{}", s.reads.signal)) as f64;
        assert_near("awake", spans[0].count as f64, 22.1 * rate, 0.01);
    });
}

#[test]
fn a_suspend_does_not_wake_a_resting_block() {
    let s = subject();
    let _rig = s.rig();
    assert_eq!(growth("accesses", || suspend(2)), 0);
    assert_at_rest();
    let event = s.open(s.reads);
    assert_exact(&measure(&[(&event, s.reads.signal)], || sleep(10.0)), LOSS);
}

#[test]
fn unbinding_revokes_open_events() {
    let s = subject();
    let _rig = s.rig();
    let event = s.open(s.reads);
    let _group = s.pmu.open_group(&[s.writes.terms, s.clock.terms]).unwrap();
    assert!(!try_sh(&format!("rmmod {}", s.module)).0);
    let mut device = String::new();
    let spans = measure(&[(&event, s.reads.signal)], || {
        sleep(1.0);
        model::set("traffic", 0);
        device = s.unbind();
    });
    assert_exact(&spans, LOSS);
    assert_errno(
        "ioctl",
        sys::control(&event.0, Control::Enable),
        libc::ENODEV,
    );
    assert_at_rest();

    s.bind(&device).unwrap();
    let again = s.open(s.reads);
    assert_exact(&measure(&[(&again, s.reads.signal)], || sleep(10.0)), LOSS);
    drop(again);
    sh(&format!("rmmod {}", s.module));
}

#[test]
fn unbinding_waits_for_software_events_of_its_groups() {
    let s = subject();
    let mut rig = s.rig();
    let cpu_clock = Attr {
        kind: 1,
        read_format: s.pmu.attr(s.reads.terms).read_format,
        ..Attr::default()
    };
    let soft_leader = Event::open(cpu_clock, None).unwrap();
    let _sibling = Event::open(s.pmu.attr(s.reads.terms), Some(&soft_leader)).unwrap();
    let leader = s.open(s.writes);
    let soft_sibling = Event::open(cpu_clock, Some(&leader)).unwrap();
    let unbinding = std::thread::spawn(|| s.unbind());
    for event in [soft_leader, soft_sibling] {
        sleep(1.0);
        assert!(!unbinding.is_finished());
        assert_eq!(model::get("running"), 0);
        event.disable();
        event.enable();
        event.read();
    }
    unbinding.join().unwrap();
    rig.expect_one_complaint("waiting for the software events");
}

#[test]
fn the_module_loads_by_its_alias() {
    let s = subject();
    let _rig = s.rig();
    let alias = s.pmu.file("../modalias");
    sh(&format!("rmmod {}; modprobe '{alias}'", s.module));
    assert!(s.pmu.exists());
}
