// SPDX-License-Identifier: GPL-2.0

use super::*;
use crate::{rig::*, tools::*};
use guest::{calls, model, sys};

#[test]
fn only_the_time_enabled_is_counted() {
    let _rig = rig(RUST, &[("head_start", 1 << 40)]);
    let event = PACKAGE.open_on(5, "c2-residency");
    assert!(event.count() < 1_000_000);
    assert_follows(&event, "60d-1", || sleep(1.0));
    event.disable();
    assert_eq!(measure(&[(&event, "60d-1")], || sleep(1.0))[0].count, 0);
    event.enable();
    assert_follows(&event, "60d-1", || sleep(1.0));
}

#[test]
fn opening_other_events_costs_no_counts() {
    only_c_fails(BOTH, "others opened", &[], |_| {
        let event = PACKAGE.open("c2-residency");
        follows(&event, "60d-0", || {
            (0..100).for_each(|_| drop(PACKAGE.open("c6-residency")))
        })
    });
}

#[test]
fn an_event_outlives_the_cpu_that_it_was_opened_on() {
    only_c_fails(BOTH, "opened beside cpumask", &[], |_| {
        let event = PACKAGE.open_on(6, "c2-residency");
        set_online(6, false);
        let result = follows(&event, "60d-1", || sleep(1.0));
        set_online(6, true);
        result
    });
}

#[test]
fn an_event_that_opens_while_its_cpu_goes_offline_is_not_stranded() {
    let _rig = rig(RUST, &[]);
    sys::pin_to(0).unwrap();
    let (attr, mut events) = (
        PACKAGE.attr("c2-residency"),
        vec![PACKAGE.open_on(6, "c2-residency")],
    );
    let unplugging = std::thread::spawn(|| set_online(6, false));
    while !unplugging.is_finished() {
        match Event::open_on(attr, -1, 6, None) {
            Ok(event) => events.push(event),
            refused => assert_errno("open", refused, libc::ENODEV),
        }
        sleep(0.001);
    }
    set_online(6, true);
    for event in &events {
        assert_follows(event, "60d-1", || sleep(0.01));
    }
}

#[test]
fn an_event_counts_while_any_cpu_of_its_domain_is_online() {
    let _rig = rig(RUST, &[]);
    let (package, module) = (
        PACKAGE.open_on(5, "c2-residency"),
        MODULE.open_on(5, "c6-residency"),
    );
    let spans = measure(&[(&package, "60d-1")], || {
        set_online(5, false);
        assert_follows(&module, "664-2", || sleep(1.0));
        set_online(4, false);
        set_online(6, false);
        sleep(20.0);
    });
    [4, 5, 6].into_iter().for_each(|cpu| set_online(cpu, true));
    assert!(spans[0].loss() < 0.01, "{spans:?}");
    assert_follows(&package, "60d-1", || sleep(1.0));
}

/// No driver can prevent these. The documentation states them as limits.
#[test]
fn the_perf_core_ends_events_with_their_domain_and_enables_those_it_moves() {
    for module in BOTH {
        let _rig = rig(module, &[]);
        let cpu = MODULE
            .file("cpumask")
            .split([',', '-'])
            .last()
            .unwrap()
            .parse()
            .unwrap();
        let (ended, disabled) = (
            CORE.open_on(cpu, "c6-residency"),
            MODULE.open_on(cpu, "c6-residency"),
        );
        disabled.disable();
        set_online(cpu as usize, false);
        set_online(cpu as usize, true);
        assert_eq!(measure(&[(&ended, "3fd-0")], || sleep(1.0))[0].count, 0);
        assert_follows(&disabled, &format!("664-{}", cpu / 2), || sleep(1.0));
    }
}

#[test]
fn an_msr_that_faults_on_some_cpus_invents_nothing() {
    // The C driver probes on the CPU that loads it.
    sys::pin_to(0).unwrap();
    let switches = [
        ("head_start", 1 << 40),
        ("faulting_msr", 0x60d),
        ("faulting_cpus", 0b0010),
    ];
    only_c_fails(BOTH, "read on a CPU that faults", &switches, |_| {
        let event = PACKAGE.open("c2-residency");
        sys::pin_to(1).unwrap();
        let count = event.count();
        sys::pin_to(0).unwrap();
        let caught_up = follows(&event, "60d-0", || sleep(1.0));
        (
            count < 1 << 30 && caught_up.0,
            format!("counted {count} at once"),
        )
    });
}

#[test]
fn a_counter_is_offered_if_any_cpu_can_read_it() {
    let _all_fault = rig(RUST, &[("faulting_msr", 0x660), ("faulting_cpus", 0xff)]);
    assert_eq!(CORE.events(), ["c6-residency"]);
    assert_errno("c1", Event::open(CORE.attr("event=0"), None), libc::EINVAL);

    let _some_fault = rig(
        RUST,
        &[
            ("faulting_msr", 0x660),
            ("faulting_cpus", 0x0f),
            ("head_start", 1 << 40),
        ],
    );
    let (blind, seeing) = (
        CORE.open_on(0, "c1-residency"),
        CORE.open_on(4, "c1-residency"),
    );
    assert_follows(&seeing, "660-4", || sleep(1.0));
    assert_eq!(blind.count(), 0);
}

#[test]
fn it_makes_no_more_msr_reads_or_cross_cpu_calls_than_mainline() {
    let [ours, theirs] = BOTH.map(|module| {
        let _rig = rig(module, &[]);
        let calls = [1, 4].map(|cpu| calls::per_operation(PACKAGE, "c2-residency", cpu));
        (calls, {
            let before = model::get("reads");
            calls::per_operation(PACKAGE, "c2-residency", 0);
            model::get("reads") - before
        })
    });
    assert_eq!(ours.0, theirs.0);
    assert!(ours.1 <= theirs.1, "{ours:?} {theirs:?}");
    assert_eq!((ours.0[0][0], ours.0[1][0]), (("read", 0), ("read", 1)));
}
