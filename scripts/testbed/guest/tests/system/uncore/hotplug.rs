// SPDX-License-Identifier: GPL-2.0

use super::{subject, LOSS};
use crate::{rig::*, tools::*};
use guest::perf::Event;

/// Takes the owner CPU offline and back.
pub fn evict_owner() {
    let owner: usize = subject().pmu.file("cpumask").parse().unwrap();
    set_online(owner, false);
    assert_ne!(subject().pmu.file("cpumask"), owner.to_string());
    set_online(owner, true);
}

#[test]
fn events_from_any_cpu_join_on_the_owner() {
    let s = subject();
    let _rig = s.rig();
    assert_eq!(s.pmu.file("cpumask"), "0");
    let leader = Event::open_on(s.pmu.attr(s.reads.terms), -1, 1, None).unwrap();
    let sibling = Event::open_on(s.pmu.attr(s.writes.terms), -1, 0, Some(&leader)).unwrap();
    let watched = [(&leader, s.reads.signal), (&sibling, s.writes.signal)];
    let spans = measure(&watched, || {
        set_online(1, false);
        sleep(10.0);
        set_online(1, true);
    });
    assert_exact(&spans, LOSS);
}

#[test]
fn counts_survive_the_owner_going_offline() {
    let s = subject();
    let _rig = s.rig();
    let leader = s.open(s.reads);
    let sibling = Event::open(s.pmu.attr(s.clock.terms), Some(&leader)).unwrap();
    let watched = [(&leader, s.reads.signal), (&sibling, s.clock.signal)];
    for _ in 0..2 {
        let spans = measure(&watched, || {
            sleep(2.0);
            evict_owner();
            sleep(18.0);
        });
        for span in &spans {
            assert!(span.loss() * 20.0 < 0.05, "the gap is over 50 ms: {span:?}");
        }
        report("migration gap", format!("{:.0} ms", spans[1].loss() * 20e3));
        assert_exact(&measure(&watched, || sleep(20.0)), LOSS);
    }
}

/// No driver can prevent this. The documentation states it as a limit.
#[test]
fn the_perf_core_enables_what_it_migrates() {
    let s = subject();
    let _rig = s.rig();
    let event = s.open(s.reads);
    event.disable();
    evict_owner();
    assert_exact(&measure(&[(&event, s.reads.signal)], || sleep(1.0)), LOSS);
}
