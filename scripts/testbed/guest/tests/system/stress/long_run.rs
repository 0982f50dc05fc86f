// SPDX-License-Identifier: GPL-2.0

//! A day at the highest traffic.

use super::*;
use crate::{power8, uncore::LOSS};

const DAY: f64 = 24.0 * 3600.0;

#[test]
fn a_day_stays_within_the_documented_loss() {
    let _rig = family().rig();
    let offer = family().offer();
    if family() == Family::Power8 {
        // A day of work is beyond emulation. An idle CPU's cycles stand still from each overflow
        // until it next wakes, so this counts the overflows.
        model::set("cycles_per_ns", 5);
        let event = Event::open(power8::raw(power8::CYCLES, 0), None).unwrap();
        let overflows = growth("alerts", || sleep(DAY));
        report("overflows in a day", overflows);
        assert!(overflows > 10_000);
        return assert_eq!(event.count() >> 31, overflows);
    }

    for (signal, most) in &offer.traffic {
        model::set(&format!("rate.{signal}"), *most);
    }
    let probes = offer.probes.iter().filter(|probe| probe.cpu == Some(0));
    let events: Vec<Event> = probes.clone().map(Probe::open).collect();
    let signals = probes.map(|probe| probe.keys[0].split_once('.').unwrap().1);
    let spans = measure(&events.iter().zip(signals).collect::<Vec<_>>(), || {
        sleep(DAY)
    });
    let loss = spans.iter().map(|span| span.loss()).fold(0.0, f64::max);
    report("loss in a day", format!("{loss:.1e}"));
    match family() {
        Family::Ddr => assert_exact(&spans, LOSS),
        _ => assert_eq!(loss, 0.0),
    }
}
