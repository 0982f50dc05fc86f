// SPDX-License-Identifier: GPL-2.0

//! Coming and going, over and over.

use super::*;
use crate::uncore;

fn repeat(mut cycle: impl FnMut()) {
    let mut rig = family().rig();
    // The kernel sets some things up for good at their first use.
    cycle();
    without_leaks(|| {
        for _ in 0..size(1000, 3) {
            cycle();
            // The log cannot hold what the kernel says in all of them.
            assert_eq!(rig.log.complaints(), [""; 0]);
        }
    });
    assert_sound();
}

#[test]
fn load_and_unload() {
    let (module, file) = (family().module(), module_file(family().module()));
    repeat(|| {
        assert_sound();
        sys::delete_module(module).unwrap();
        sys::load_module(&file).unwrap();
    });
}

#[test]
fn offline_and_online() {
    repeat(|| {
        let offer = family().offer();
        let events: Vec<Event> = offer.probes.iter().take(2).map(Probe::open).collect();
        family().replug();
        offer.probes[0].assert_follows(&events[0], || {
            family().work(10_000);
            sleep(0.001);
        });
    });
}

mod ddr {
    use super::*;

    #[test]
    fn unbind_and_bind_with_events_open() {
        repeat(|| {
            let events: Vec<Event> = family().offer().probes.iter().map(Probe::open).collect();
            let device = uncore::subject().unbind();
            assert_eq!(model::get("running"), 0);
            let last = events[0].count();
            uncore::subject().bind(&device).unwrap();
            assert_sound();
            assert_eq!(events[0].count(), last);
        });
    }
}
