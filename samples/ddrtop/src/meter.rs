// SPDX-License-Identifier: GPL-2.0

//! Turns counters into samples.
//!
//! Two counters hold the totals all the time. On the i.MX8MP that leaves one for the masters. We
//! hand it round ourselves, because the perf core would interrupt at every scheduler tick.

use crate::{
    counter::{Counter, Tally},
    masters::Master,
    memory::Memory,
};
use anyhow::{ensure, Result};
use std::{mem, time::Duration};

/// About a frame of video, whose traffic is even over no shorter time.
const TURN: f64 = 1.0 / 30.0;
/// In less time, switching would be a large part of what is measured.
pub const SHORTEST_TURN: f64 = 0.5e-3;
/// Mainline's i.MX8M driver keeps 28 bits of the clock between reads: 335 ms at 800 MHz.
const LONGEST_STEP: f64 = 0.2;

/// MiB read, and MiB written.
#[derive(Clone, Copy, Default)]
pub struct Flow(pub [Tally; 2]);

impl Flow {
    pub fn rates(self) -> [Option<f64>; 2] {
        self.0.map(Tally::rate)
    }

    /// MiB/s in both directions, as far as they were counted.
    pub fn rate(self) -> f64 {
        self.rates()
            .into_iter()
            .flatten()
            .fold(0.0, |sum, rate| sum + rate)
    }

    pub fn extend(&mut self, later: Self) {
        self.0[0] += later.0[0];
        self.0[1] += later.0[1];
    }
}

/// A master, or one memory controller of several.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub is_estimate: bool,
    pub flow: Flow,
}

#[derive(Clone, Default)]
pub struct Sample {
    /// Seconds from the start of the run to the end of this sample.
    pub end: f64,
    pub total: Flow,
    pub clock: Tally,
    /// The MiB/s that the bus could have moved.
    pub capacity: Option<f64>,
    /// The same ones in every sample of a run.
    pub parts: Vec<Part>,
}

impl Sample {
    pub fn seconds(&self) -> f64 {
        self.total.0[0].seconds
    }

    pub fn percent_busy(&self) -> Option<f64> {
        Some(100.0 * self.total.rate() / self.capacity?)
    }

    /// The parts, busiest first.
    pub fn ranking(&self) -> Vec<&Part> {
        let mut parts: Vec<&Part> = self.parts.iter().collect();
        parts.sort_by(|a, b| b.flow.rate().total_cmp(&a.flow.rate()));
        parts
    }

    /// Makes it the sample of both spans.
    pub fn extend(&mut self, later: &Self) {
        let capacities = self.capacity.zip(later.capacity);
        let weight = later.seconds() / (self.seconds() + later.seconds());
        self.capacity = capacities.map(|(own, other)| own + (other - own) * weight);
        self.end = later.end;
        self.total.extend(later.total);
        self.clock += later.clock;
        for (part, later) in self.parts.iter_mut().zip(&later.parts) {
            part.flow.extend(later.flow);
        }
    }
}

/// The counters of a [`Flow`], and what they have gathered for the next sample.
struct Source {
    name: String,
    counters: [Counter; 2],
    gathered: Flow,
}

impl Source {
    fn new(name: &str, counters: [Counter; 2]) -> Self {
        Self {
            name: name.to_owned(),
            counters,
            gathered: Flow::default(),
        }
    }

    fn gather(&mut self) -> Result<()> {
        let [reads, writes] = &mut self.counters;
        self.gathered.extend(Flow([reads.take()?, writes.take()?]));
        Ok(())
    }

    fn take(&mut self, is_estimate: bool) -> Part {
        let tallies = mem::take(&mut self.gathered).0;
        let usable = |tally: &Tally| !is_estimate || tally.seconds >= SHORTEST_TURN;
        Part {
            name: self.name.clone(),
            is_estimate,
            flow: Flow(tallies.map(|tally| Some(tally).filter(usable).unwrap_or_default())),
        }
    }
}

pub struct Meter {
    controllers: Vec<Source>,
    clock: Counter,
    ticks: Tally,
    peak_mib_per_tick: Option<f64>,
    masters: Vec<Source>,
    /// The turns left in this round, as master and direction. The last one is under way.
    round: Vec<(usize, usize)>,
    /// A fixed order would see a periodic load always in the same phase.
    shuffler: fastrand::Rng,
    elapsed: f64,
}

impl Meter {
    pub fn open(memory: &Memory, masters: &[&Master]) -> Result<Self> {
        let (first, family) = (&memory.pmus[0], memory.family);
        let controllers = memory.pmus.iter().map(|pmu| {
            let [reads, writes] = family
                .traffic
                .map(|event| Counter::steady(pmu, event, memory.mib_per_count));
            Ok(Source::new(&pmu.name, [reads?, writes?]))
        });
        let masters = (masters.iter())
            .map(|master| Ok(Source::new(master.name, Counter::of_master(first, master)?)));
        Ok(Self {
            controllers: controllers.collect::<Result<_>>()?,
            clock: Counter::steady(first, family.clock, 1.0)?,
            ticks: Tally::default(),
            peak_mib_per_tick: memory.peak_mib_per_tick(),
            masters: masters.collect::<Result<_>>()?,
            round: Vec::new(),
            shuffler: fastrand::Rng::with_seed(0),
            elapsed: 0.0,
        })
    }

    /// Forgets all that was counted so far.
    pub fn restart(&mut self) -> Result<()> {
        self.sample()?;
        self.elapsed = 0.0;
        Ok(())
    }

    fn turns_in_a_round(&self) -> u32 {
        2 * self.masters.len() as u32
    }

    /// The fewest whole seconds in which every master can have a full turn.
    pub fn default_interval(&self) -> Duration {
        Duration::from_secs_f64((f64::from(self.turns_in_a_round()) * TURN).ceil().max(1.0))
    }

    /// How often to call [`Self::step`] in an interval, the first time at its start.
    pub fn steps_in(&self, interval: Duration) -> u32 {
        let (seconds, round) = (interval.as_secs_f64(), self.turns_in_a_round());
        match round {
            0 => (seconds / LONGEST_STEP).ceil() as u32,
            _ => round * ((seconds / TURN) as u32 / round).max(1),
        }
    }

    pub fn step(&mut self) -> Result<()> {
        if self.masters.is_empty() {
            return self.gather_totals();
        }
        self.switch_turn(false)?;
        self.round.pop();
        if self.round.is_empty() {
            let turns = (0..self.masters.len()).flat_map(|master| [(master, 0), (master, 1)]);
            self.round.extend(turns);
            self.shuffler.shuffle(&mut self.round);
        }
        self.switch_turn(true)
    }

    fn switch_turn(&self, on: bool) -> Result<()> {
        match self.round.last() {
            Some(&(master, direction)) => self.masters[master].counters[direction].switch(on),
            None => Ok(()),
        }
    }

    fn gather_totals(&mut self) -> Result<()> {
        self.controllers.iter_mut().try_for_each(Source::gather)?;
        self.ticks += self.clock.take()?;
        Ok(())
    }

    /// All since the last sample.
    pub fn sample(&mut self) -> Result<Sample> {
        self.gather_totals()?;
        self.masters.iter_mut().try_for_each(Source::gather)?;

        let mut parts: Vec<Part> = self
            .controllers
            .iter_mut()
            .map(|source| source.take(false))
            .collect();
        let total = Flow([0, 1].map(|direction| Tally {
            amount: parts.iter().map(|part| part.flow.0[direction].amount).sum(),
            seconds: parts[0].flow.0[direction].seconds,
        }));
        if parts.len() == 1 {
            parts = self
                .masters
                .iter_mut()
                .map(|source| source.take(true))
                .collect();
        }
        let clock = mem::take(&mut self.ticks);
        let capacity = clock
            .rate()
            .zip(self.peak_mib_per_tick)
            .map(|(rate, mib)| rate * mib);
        ensure!(
            clock.seconds > 0.0,
            "the PMU has stopped: see that its driver is bound"
        );
        self.elapsed += total.0[0].seconds;
        Ok(Sample {
            end: self.elapsed,
            total,
            clock,
            capacity: capacity.filter(|&capacity| capacity > 0.0),
            parts,
        })
    }
}
