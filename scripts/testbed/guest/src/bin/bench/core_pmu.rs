// SPDX-License-Identifier: GPL-2.0

//! The operations that only a CPU's own PMU has. The first of its events must count loads.

use crate::{
    cost::{call, Cost, REPEATS},
    operations::{read, Bench},
};
use anyhow::{ensure, Result};
use guest::{
    perf::{flag, Event},
    sys::{core_pmu::Ring, Attr},
    workload,
};
use std::{
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        Barrier,
    },
    thread,
};

/// What `perf record` asks for: IP, thread, time and period.
const SAMPLE_TYPE: u64 = 0x107;
const PERIOD: u64 = 10_000;
const HEIRS: usize = 100;

impl Bench {
    fn task_group(&self, leader: Attr, open: usize) -> Result<Vec<Event>> {
        let mut group = vec![Event::open_on(leader, 0, -1, None)?];
        for &member in &self.events[1..open] {
            group.push(Event::open_on(member, 0, -1, Some(&group[0]))?);
        }
        Ok(group)
    }

    /// To a task without events, and back.
    pub fn task_switch(&self, open: usize) -> Result<Cost> {
        let _group = self.task_group(self.events[0], open)?;
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    thread::yield_now();
                }
            });
            let cost = call(thread::yield_now);
            done.store(true, Relaxed);
            Ok(cost)
        })
    }

    /// With single events that a hundred threads have inherited: the life of one more thread, and a
    /// read of the first event.
    pub fn inherited(&self, open: usize) -> Result<[Cost; 2]> {
        let inherit = |attr: &Attr| {
            let flags = attr.flags | flag::INHERIT;
            Event::open_on(Attr { flags, ..*attr }, 0, -1, None)
        };
        let events: Vec<Event> =
            (self.events[..open].iter().map(inherit)).collect::<Result<_, _>>()?;
        let all = Barrier::new(HEIRS + 1);
        thread::scope(|scope| {
            for _ in 0..HEIRS {
                scope.spawn(|| [all.wait(), all.wait()]);
            }
            all.wait();
            let fork = call(|| thread::spawn(|| ()).join().unwrap());
            let costs = [fork, call(|| read(&events[0]))];
            all.wait();
            Ok(costs)
        })
    }

    /// A period's worth of loads, beyond the same loads without the interrupt.
    pub fn sampling_interrupt(&self, open: usize) -> Result<Cost> {
        let lines = workload::array(4096);
        let period = || call(|| workload::load_lines(&lines, PERIOD));
        let quiet = period();
        let leader = Attr {
            sample_period: PERIOD,
            sample_type: SAMPLE_TYPE,
            flags: flag::EXCLUDES[1] | flag::EXCLUDES[2],
            ..self.events[0]
        };
        let group = self.task_group(leader, open)?;
        let ring = Ring::map(&group[0].0)?;
        let cost = period().beyond(quiet, 1.0);
        // A header and four fields for each.
        ensure!(ring.words().len() >= 5 * REPEATS, "samples are missing");
        Ok(cost)
    }
}
