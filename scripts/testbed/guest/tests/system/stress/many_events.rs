// SPDX-License-Identifier: GPL-2.0

//! Thousands of open events.

use super::*;
use guest::{perf::flag, sys::Attr};

/// The perf core reschedules all events for each that is enabled, so they come in groups.
fn open(count: usize) -> Vec<Event> {
    let probe = &family().offer().probes[0];
    let size = if family() == Family::Power8 { 1 } else { 100 };
    let disabled = Attr {
        flags: probe.attr.flags | flag::DISABLED,
        ..probe.attr
    };
    let mut events = Vec::new();
    for leader in (0..count).step_by(size) {
        events.push(probe.open_as(disabled, None).unwrap());
        for _ in 1..size {
            events.push(probe.open_as(probe.attr, Some(&events[leader])).unwrap());
        }
    }
    // Only one of POWER8's can run at a time anyway.
    let leaders = events.iter().step_by(size);
    leaders.take(100).for_each(Event::enable);
    events
}

fn slab_kib() -> f64 {
    let line = sh("grep SUnreclaim /proc/meminfo");
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// KiB for each event, and the instructions and accesses of a read and of a rescheduling.
fn costs(count: usize) -> [f64; 5] {
    let before = slab_kib();
    let events = open(count);
    let memory = (slab_kib() - before) / count as f64;
    let probe = &family().offer().probes[0];
    let pinned = Attr {
        flags: probe.attr.flags | flag::PINNED,
        ..probe.attr
    };
    let event = probe.open_as(pinned, None).unwrap();
    let least = |work: &dyn Fn()| {
        let runs = (0..5).map(|_| {
            let mut instructions = 0;
            let accesses = growth("accesses", || instructions = model::instructions(work));
            [instructions.into(), accesses as f64]
        });
        runs.min_by(|a, b| a[0].total_cmp(&b[0])).unwrap()
    };
    let read = least(&|| _ = event.count());
    let toggle = least(&|| {
        event.disable();
        event.enable();
    });
    probe.assert_follows(&event, || family().work(10_000));
    // They are left open, or the next figure would have their memory to reuse.
    std::mem::forget(events);
    [memory, read[0], read[1], toggle[0], toggle[1]]
}

#[test]
fn memory_is_linear_and_each_callback_constant() {
    let _rig = family().rig();
    sys::pin_to(0).unwrap();
    let (few, many) = (costs(1000), costs(9000));
    report("at 1,000 events", format!("{few:.1?}"));
    report("at 10,000 events", format!("{many:.1?}"));
    assert_near("memory for each", many[0], few[0], 0.25);
    assert_near("instructions of a read", many[1], few[1], 0.05);
    assert_eq!(many[2], few[2], "accesses of a read");
    // The perf core walks every event, and calls the driver for each that runs.
    assert!(many[3] <= 10.5 * few[3]);
    if family() != Family::Cstate {
        assert_eq!(many[4], few[4], "accesses of a rescheduling");
    }
}
