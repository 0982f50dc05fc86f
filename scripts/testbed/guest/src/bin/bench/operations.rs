// SPDX-License-Identifier: GPL-2.0

//! The operations that every PMU has.

use crate::cost::{background, call, windows, Cost, WINDOW_MS};
use anyhow::Result;
use guest::{
    machine::{online_switch, set_online},
    perf::{flag, Event, Pmu},
    sys::{self, Attr},
};
use std::{fs, io::Read};

const OVERFLOW_PERIODS: u64 = 20;

pub fn read(event: &Event) {
    assert!((&event.0).read(&mut [0; 64]).unwrap() > 0);
}

pub struct Bench {
    pub pmu: Pmu,
    pub events: Vec<Attr>,
    pub rivals: Vec<Attr>,
    pub overflow_ms: u64,
}

impl Bench {
    pub fn rotate_every(&self, ms: u64) -> Result<()> {
        Ok(fs::write(
            self.pmu.path("perf_event_mux_interval_ms"),
            ms.to_string(),
        )?)
    }

    fn group(members: &[Attr], flags: u64, format: u64) -> Result<Vec<Event>> {
        let leader = Attr {
            flags: flags | flag::DISABLED,
            read_format: members[0].read_format | format,
            ..members[0]
        };
        let mut group = vec![Event::open(leader, None)?];
        for &member in &members[1..] {
            group.push(Event::open(member, Some(&group[0]))?);
        }
        group[0].enable();
        Ok(group)
    }

    fn singles(&self, count: usize) -> Result<Vec<Event>> {
        let attrs = self.events.iter().cycle().skip(1).take(count);
        Ok(attrs
            .map(|&attr| Event::open(attr, None))
            .collect::<Result<_, _>>()?)
    }

    /// `work` gets the leader of a group of up to three. Single events make up the rest of `open`.
    fn on_group(&self, open: usize, format: u64, mut work: impl FnMut(&Event)) -> Result<Cost> {
        let members = &self.events[..open.min(3)];
        let _others = self.singles(open - members.len())?;
        // Among hundreds, only a pinned group is sure to run under every driver.
        let group = Self::group(members, if open > 3 { flag::PINNED } else { 0 }, format)?;
        Ok(call(|| work(&group[0])))
    }

    pub fn read(&self, open: usize, format: u64) -> Result<Cost> {
        self.on_group(open, format, read)
    }

    /// What `perf stat -I` does at each interval.
    pub fn read_each(&self, open: usize) -> Result<Cost> {
        let events = self.singles(open)?;
        Ok(call(|| events.iter().for_each(read)))
    }

    pub fn remote_read(&self) -> Result<Option<Cost>> {
        if !online_switch(1).exists() {
            return Ok(None);
        }
        set_online(1, true);
        sys::pin_to(1)?;
        let cost = self.read(1, 0)?;
        sys::pin_to(0)?;
        set_online(1, false);
        Ok(Some(cost))
    }

    pub fn toggle(&self, open: usize) -> Result<Cost> {
        self.on_group(open, 0, |leader| {
            leader.disable();
            leader.enable();
        })
    }

    pub fn open_close(&self, open: usize) -> Result<Cost> {
        let _others = self.singles(open - 1)?;
        Ok(call(|| drop(Event::open(self.events[0], None).unwrap())))
    }

    /// Single events with their rivals, which take turns only as far as they have to.
    pub fn mixed_rotation(&self) -> Result<Cost> {
        let quiet = background();
        let pairs = self.events.iter().zip(&self.rivals);
        let mixed = pairs.flat_map(|(&event, &rival)| [event, rival]);
        let _events: Vec<Event> =
            (mixed.map(|attr| Event::open(attr, None))).collect::<Result<_, _>>()?;
        // Turns differ, and come round after six.
        let rounds: Vec<Cost> = windows(6 * 9).chunks(6).map(Cost::mean).collect();
        Ok(Cost::median(&rounds).beyond(quiet, 1.0))
    }

    /// Exclusive groups take turns even on a PMU that could run them all.
    pub fn rotation(&self, open: usize) -> Result<Cost> {
        let (quiet, size) = (background(), open.min(3));
        let turns = [&self.events, &self.rivals]
            .into_iter()
            .cycle()
            .take((open / size).max(2));
        let groups = turns.map(|members| Self::group(&members[..size], flag::EXCLUSIVE, 0));
        let _groups: Vec<Vec<Event>> = groups.collect::<Result<_>>()?;
        Ok(background().beyond(quiet, 1.0))
    }

    pub fn upkeep(&self, open: usize) -> Result<Cost> {
        let _events = self.singles(open)?;
        let (mut busy, mut quiet, mut times) = (Vec::new(), Vec::new(), Vec::new());
        for (cost, n) in windows(OVERFLOW_PERIODS * self.overflow_ms / WINDOW_MS)
            .into_iter()
            .zip(0..)
        {
            if cost.accesses > 0.0 {
                busy.push(cost);
                times.push(n * WINDOW_MS);
            } else {
                quiet.push(cost);
            }
        }
        let [first, .., last] = times[..] else {
            return Ok(Cost::default());
        };
        let per_period =
            ((busy.len() - 1) as u64 * self.overflow_ms) as f64 / (last - first) as f64;
        Ok(Cost::median(&busy).beyond(Cost::median(&quiet), per_period))
    }
}
