// SPDX-License-Identifier: GPL-2.0

//! An event of the walk, and the bounds that its count must keep to.

use crate::stress::target::{Probe, Tally};
use guest::perf::{Event, Reading};
use std::{
    ops::RangeInclusive,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
};

pub static SECOND_LOOKS: AtomicU64 = AtomicU64::new(0);
static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// Something that the documentation allows to cost counts, and to enable what was disabled.
pub struct Disturbance;

impl Disturbance {
    pub fn begin() -> Self {
        BEGUN.fetch_add(1, SeqCst);
        Self
    }

    /// A number that stays the same until the next one begins, unless one is going on.
    pub fn calm() -> Option<u64> {
        Some(ENDED.load(SeqCst)).filter(|&ended| ended == BEGUN.load(SeqCst))
    }
}

impl Drop for Disturbance {
    fn drop(&mut self) {
        ENDED.fetch_add(1, SeqCst);
    }
}

/// A step, and the read that follows it, between two tallies.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    before: Tally,
    pub reading: Reading,
    after: Tally,
    running: bool,
    pub calm: Option<u64>,
}

impl Observation {
    fn is_calm_until(self, now: Self) -> bool {
        now.calm.is_some() && now.calm == self.calm
    }

    fn takes_turns_until(self, now: Self) -> bool {
        let waited = |at: Self| at.reading.enabled - at.reading.running;
        waited(now) != waited(self)
    }

    /// The counts that can follow this one.
    fn allows(self, now: Self) -> RangeInclusive<u64> {
        let calm = self.is_calm_until(now);
        let most = match (self.running || !calm, now.running) {
            (true, _) => now.after.ceiling - self.before.ceiling,
            (false, true) => now.after.ceiling - now.before.ceiling,
            (false, false) => 0,
        };
        let least = match self.running && calm && !self.takes_turns_until(now) {
            true => now.before.floor - self.after.floor,
            false => 0,
        };
        self.reading.count + least..=self.reading.count + most
    }
}

pub struct Member<'a> {
    pub event: Event,
    pub probe: &'a Probe,
    pub enabled: bool,
    /// The tally before the present step.
    pub before: Tally,
    /// The earliest observation since which nothing has changed. Errors add up against it.
    pub anchor: Option<Observation>,
    pub _as_rival: Option<Disturbance>,
}

impl Member<'_> {
    pub fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
        match enabled {
            true => self.event.enable(),
            false => self.event.disable(),
        }
    }

    /// The reading, and the counts of the group if the event is read as one.
    pub fn read(&self) -> (Reading, Vec<u64>) {
        let mut words = self.event.words();
        let group = words.split_off(3);
        let reading = Reading {
            count: *group.first().unwrap_or(&words[0]),
            enabled: words[1],
            running: words[2],
        };
        (reading, group)
    }

    pub fn observe(&self, reading: Reading, running: bool, calm: Option<u64>) -> Observation {
        Observation {
            before: self.before,
            reading,
            after: self.probe.tally(),
            running,
            calm: calm.filter(|_| calm == Disturbance::calm()),
        }
    }

    /// Returns whether the count was held to a floor as well as a ceiling.
    pub fn check(&mut self, mut now: Observation) -> bool {
        // For a few instructions of a rescheduling, the perf core answers a read from another CPU
        // without asking the driver. Counts that are really lost are still missing at a second look.
        let is_behind = |then: Observation| now.reading.count < *then.allows(now).start();
        if now.running && self.anchor.is_some_and(is_behind) {
            SECOND_LOOKS.fetch_add(1, SeqCst);
            self.before = self.probe.tally();
            now = self.observe(self.read().0, true, now.calm);
        }
        let Some(then) = self.anchor.replace(now) else {
            let ceiling = now.after.ceiling - now.before.ceiling;
            assert!(now.reading.count <= ceiling, "{:?} {now:?}", self.probe);
            return false;
        };
        let allowed = then.allows(now);
        assert!(
            allowed.contains(&now.reading.count),
            "not in {allowed:?}\n{:?}\n{then:?}\n{now:?}",
            self.probe
        );
        if then.is_calm_until(now) && !then.takes_turns_until(now) && then.running == now.running {
            self.anchor = Some(then);
        }
        *allowed.start() > then.reading.count
    }
}
