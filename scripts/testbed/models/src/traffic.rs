// SPDX-License-Identifier: GPL-2.0

//! Synthetic traffic: named signals that tick at steady rates, and the tally of each.

use anyhow::{Context, Result};

const NS_PER_SECOND: u128 = 1_000_000_000;

/// An index into [`Traffic`].
pub type SignalId = usize;

struct Signal {
    name: String,
    per_second: u64,
    /// Billionths of a tick, up to `Traffic::since`.
    progress: u128,
    /// The ticks that a counter has seen.
    counted: u64,
}

#[derive(Default)]
pub struct Traffic {
    signals: Vec<Signal>,
    /// When the rates last changed.
    since: u64,
    halted: bool,
}

impl Traffic {
    /// Every signal starts at a rate of its own, so that counting the wrong one shows. The rates
    /// are high because a driver's timer can keep in step with a slow signal, and then every pause
    /// costs a whole tick of it.
    pub fn add(&mut self, name: &str) -> SignalId {
        self.find(name).unwrap_or_else(|_| {
            self.signals.push(Signal {
                name: name.to_owned(),
                per_second: 10_000_000 + 1_000_000 * self.signals.len() as u64,
                progress: 0,
                counted: 0,
            });
            self.signals.len() - 1
        })
    }

    pub fn find(&self, name: &str) -> Result<SignalId> {
        let found = self.signals.iter().position(|signal| signal.name == name);
        found.with_context(|| format!("no signal is called {name}"))
    }

    pub fn rate(&self, id: SignalId) -> u64 {
        self.signals[id].per_second
    }

    fn flow(&self, id: SignalId) -> u128 {
        u128::from(if self.halted { 0 } else { self.rate(id) })
    }

    fn progress(&self, id: SignalId, time: u64) -> u128 {
        self.signals[id].progress + self.flow(id) * u128::from(time - self.since)
    }

    pub fn total(&self, id: SignalId, time: u64) -> u64 {
        (self.progress(id, time) / NS_PER_SECOND) as u64
    }

    pub fn between(&self, id: SignalId, from: u64, to: u64) -> u64 {
        self.total(id, to) - self.total(id, from)
    }

    /// The first time at which `ticks` more have happened than at `from`.
    pub fn time_of(&self, id: SignalId, from: u64, ticks: u64) -> Option<u64> {
        let goal = u128::from(self.total(id, from) + ticks) * NS_PER_SECOND;
        let missing = goal.saturating_sub(self.progress(id, from));
        (self.flow(id) != 0).then(|| from + missing.div_ceil(self.flow(id)) as u64)
    }

    pub fn counted(&self, id: SignalId) -> u64 {
        self.signals[id].counted
    }

    /// Notes that counters watched `ids` from `from` to `to`. A signal may be named twice.
    pub fn watch(&mut self, mut ids: Vec<SignalId>, from: u64, to: u64) {
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            self.signals[id].counted += self.between(id, from, to);
        }
    }

    fn settle(&mut self, now: u64) {
        for id in 0..self.signals.len() {
            self.signals[id].progress = self.progress(id, now);
        }
        self.since = now;
    }

    pub fn set_rate(&mut self, id: SignalId, now: u64, per_second: u64) {
        if self.since != now {
            self.settle(now);
        }
        self.signals[id].per_second = per_second;
    }

    pub fn set_halted(&mut self, now: u64, halted: bool) {
        self.settle(now);
        self.halted = halted;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_of_a_tick_survive_a_change_of_rate() {
        let mut traffic = Traffic::default();
        let id = traffic.add("x");
        traffic.set_rate(id, 0, 3);
        traffic.set_rate(id, 500_000_000, 1);
        assert_eq!(traffic.total(id, 999_999_999), 1);
        assert_eq!(traffic.time_of(id, 600_000_000, 1), Some(1_000_000_000));
        assert_eq!(traffic.total(id, 1_000_000_000), 2);
    }
}
