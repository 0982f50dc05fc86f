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
        // The model's cycles are the one thing that it counts at full rate in an idle guest.
        model::set("cycles_per_ns", 5);
        let event = Event::open(power8::raw(power8::CYCLES, 0), None).unwrap();
        sleep(DAY);
        let reading = event.read();
        let loss = 1.0 - reading.count as f64 / (5.0 * reading.running as f64);
        report("loss in a day", format!("{loss:.1e}"));
        return assert!((0.0..=1e-3).contains(&loss));
    }

    for (signal, most) in &offer.traffic {
        model::set(&format!("rate.{signal}"), *most);
    }
    let events: Vec<Event> = offer.probes.iter().map(Probe::open).collect();
    let signals = offer
        .probes
        .iter()
        .map(|p| p.keys[0].split_once('.').unwrap().1);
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
