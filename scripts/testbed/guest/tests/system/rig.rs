// SPDX-License-Identifier: GPL-2.0

//! A freshly loaded driver on a fresh model, and ways to hold its counts against the tally.

use crate::tools::{report, sh, unload, Log};
use guest::{model, perf::Event};

/// The test fails if the kernel logs a complaint that it has not asked for.
pub struct Rig {
    pub log: Log,
}

impl Rig {
    pub fn without_driver(module: &str, switches: &[(&str, u64)]) -> Self {
        unload(module);
        model::request("restore").unwrap();
        for &(name, value) in switches {
            model::set(name, value);
        }
        Self { log: Log::follow() }
    }

    pub fn new(module: &str, switches: &[(&str, u64)]) -> Self {
        let rig = Self::without_driver(module, switches);
        sh(&format!("modprobe {module}"));
        rig
    }

    /// For a PMU that two drivers can serve, of which `module` is one.
    pub fn one_of(rivals: [&str; 2], module: &str, switches: &[(&str, u64)]) -> Self {
        rivals.into_iter().for_each(unload);
        Self::new(module, switches)
    }

    #[track_caller]
    pub fn expect_one_complaint(&mut self, words: &str) {
        let complaints = self.log.complaints();
        let as_expected = matches!(&complaints[..], [only] if only.contains(words));
        assert!(as_expected, "wanted \"{words}\" once, got {complaints:?}");
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.log.complaints(), [""; 0]);
        }
    }
}

/// How much the model's `key` grows during `work`.
pub fn growth<T>(key: &str, work: impl FnOnce() -> T) -> u64 {
    let before = model::get(key);
    work();
    model::get(key) - before
}

/// What an event counted while some work was done, beside the tally of its signal.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub count: u64,
    /// What reached a hardware counter.
    pub counted: u64,
    /// What happened on the bus.
    pub total: u64,
}

impl Span {
    /// The share of the traffic that the event missed.
    pub fn loss(self) -> f64 {
        assert!(self.total > 0 && self.count <= self.total, "{self:?}");
        (self.total - self.count) as f64 / self.total as f64
    }
}

/// Traffic flows only during `work`, so that counts and tally are of the very same span.
pub fn measure(watched: &[(&Event, &str)], work: impl FnOnce()) -> Vec<Span> {
    let snapshot = |&(event, signal): &(&Event, &str)| {
        let tally = |kind| model::get(&format!("{kind}.{signal}"));
        [event.count(), tally("counted"), tally("total")]
    };
    model::set("traffic", 0);
    let before: Vec<[u64; 3]> = watched.iter().map(snapshot).collect();
    model::set("traffic", 1);
    work();
    model::set("traffic", 0);
    let spans = watched.iter().map(snapshot).zip(before);
    let spans = spans.map(|(after, before)| Span {
        count: after[0] - before[0],
        counted: after[1] - before[1],
        total: after[2] - before[2],
    });
    let spans = spans.collect();
    model::set("traffic", 1);
    spans
}

/// Each event has all that the hardware counted, and pauses cost it at most `loss` of the traffic.
#[track_caller]
pub fn assert_exact(spans: &[Span], loss: f64) {
    for span in spans {
        assert_eq!(span.count, span.counted, "{spans:?}");
        assert!(span.loss() <= loss, "lost {} in {spans:?}", span.loss());
    }
}

/// `case` must go right on our driver and wrong on mainline's. It also returns what it saw.
#[track_caller]
pub fn only_c_fails(
    drivers: [&str; 2],
    name: &str,
    switches: &[(&str, u64)],
    case: impl Fn(&str) -> (bool, String),
) {
    let [rust, c] = drivers;
    let mut theirs = Rig::one_of(drivers, c, switches);
    let (right, seen) = case(c);
    report(&format!("C driver, {name}"), &seen);
    assert!(!right, "the C driver passes: {seen}");
    theirs.log.complaints();
    drop(theirs);

    let _ours = Rig::one_of(drivers, rust, switches);
    let (right, seen) = case(rust);
    assert!(right, "{seen}");
}
