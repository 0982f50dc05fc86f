// SPDX-License-Identifier: GPL-2.0

//! Races, on CPUs that really run in parallel.

use super::{hotplug::evict_owner, subject};
use crate::{rig::*, tools::*};
use guest::perf::Event;

#[test]
fn readers_and_openers_neither_lose_nor_double_a_count() {
    let s = subject();
    let _rig = s.rig();
    let steady = s.open(s.reads);
    let meddle = |random: &mut fastrand::Rng| {
        let before = steady.count();
        let other = s.open(random.choice([s.reads, s.writes, s.clock]).unwrap());
        other.count();
        assert!(steady.count() >= before);
    };
    let spans = measure(&[(&steady, s.reads.signal)], || race(meddle, || sleep(3.5)));
    // Emulated pauses are as long as the host makes them.
    assert_exact(&spans, 0.5);
}

#[test]
fn no_open_is_stranded_on_a_cpu_that_goes_offline() {
    let s = subject();
    let _rig = s.rig();
    let open_and_check = |_: &mut fastrand::Rng| {
        let events = [(); 8].map(|()| Event::open(s.pmu.attr(s.clock.terms), None).unwrap());
        for event in events {
            let before = event.count();
            let counts = |wait| event.count() > before || (sleep(wait), false).1;
            assert!([0.001, 0.01, 0.1, 1.0, 1.0, 0.0].into_iter().any(counts));
        }
    };
    race(open_and_check, || (0..20).for_each(|_| evict_owner()));
}
