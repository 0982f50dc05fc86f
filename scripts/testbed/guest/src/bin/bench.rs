// SPDX-License-Identifier: GPL-2.0

//! The guest's part of `make bench`. `Documentation/performance.rst` gives the method.
//!
//! Usage: `bench MODULE PMU OVERFLOW_MS EVENT EVENT EVENT RIVAL RIVAL RIVAL`
//!
//! The rivals are three other events, which need the hardware set up differently. Prints a line for
//! each operation and number of open events, with its accesses and instructions.

#[path = "bench/core_pmu.rs"]
mod core_pmu;

use anyhow::{ensure, Context, Result};
use guest::{
    model,
    perf::{flag, Event, Pmu, FORMAT_GROUP},
    sys::{self, Attr},
};
use std::{fs, io::Read, process::Command, time::Duration};

const OPEN_EVENTS: [usize; 3] = [1, 3, 300];
const REPEATS: usize = 51;

/// Background work is measured in windows of two ticks, with a rotation in each.
const WINDOW_MS: u64 = 8;
const NEVER_MS: u64 = 1_000_000;
const OVERFLOW_PERIODS: u64 = 20;

#[derive(Clone, Copy, Default)]
struct Cost {
    accesses: f64,
    instructions: f64,
}

impl Cost {
    fn of(work: impl FnOnce()) -> Self {
        let before = model::get("accesses");
        let instructions = model::instructions(work).into();
        let accesses = (model::get("accesses") - before) as f64;
        Self {
            accesses,
            instructions,
        }
    }

    /// The median leaves out the runs that an interrupt fell into.
    fn median(costs: &[Self]) -> Self {
        let middle = |part: fn(&Self) -> f64| {
            let mut values: Vec<f64> = costs.iter().map(part).collect();
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or_default()
        };
        Self {
            accesses: middle(|cost| cost.accesses),
            instructions: middle(|cost| cost.instructions),
        }
    }

    fn beyond(self, base: Self, times: f64) -> Self {
        Self {
            accesses: (self.accesses - base.accesses) * times,
            instructions: (self.instructions - base.instructions) * times,
        }
    }
}

fn call(mut work: impl FnMut()) -> Cost {
    let costs = [(); REPEATS].map(|()| Cost::of(&mut work));
    Cost::median(&costs).beyond(Cost::of(|| ()), 1.0)
}

fn windows(count: u64) -> Vec<Cost> {
    // Always between two ticks, or the wake-up would sometimes share a tick's interrupt.
    let start = (sys::monotonic().as_millis() as u64).next_multiple_of(WINDOW_MS) + 2;
    let window = |n| {
        let end = Duration::from_millis(start + n * WINDOW_MS);
        Cost::of(|| std::thread::sleep(end - sys::monotonic()))
    };
    (1..=count).map(window).collect()
}

struct Bench {
    pmu: Pmu,
    events: Vec<Attr>,
    rivals: Vec<Attr>,
    overflow_ms: u64,
}

impl Bench {
    fn rotate_every(&self, ms: u64) -> Result<()> {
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

    fn read(&self, open: usize, format: u64) -> Result<Cost> {
        let mut bytes = [0; 64];
        self.on_group(open, format, |leader| {
            assert!((&leader.0).read(&mut bytes).unwrap() > 0)
        })
    }

    fn toggle(&self, open: usize) -> Result<Cost> {
        self.on_group(open, 0, |leader| {
            leader.disable();
            leader.enable();
        })
    }

    fn open_close(&self, open: usize) -> Result<Cost> {
        let _others = self.singles(open - 1)?;
        Ok(call(|| drop(Event::open(self.events[0], None).unwrap())))
    }

    /// Exclusive groups take turns even on a PMU that could run them all.
    fn rotation(&self, open: usize) -> Result<Cost> {
        let (quiet, size) = (Cost::median(&windows(REPEATS as u64)), open.min(3));
        let turns = [&self.events, &self.rivals]
            .into_iter()
            .cycle()
            .take((open / size).max(2));
        let groups = turns.map(|members| Self::group(&members[..size], flag::EXCLUSIVE, 0));
        let _groups: Vec<Vec<Event>> = groups.collect::<Result<_>>()?;
        Ok(Cost::median(&windows(REPEATS as u64)).beyond(quiet, 1.0))
    }

    fn upkeep(&self, open: usize) -> Result<Cost> {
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

fn main() -> Result<()> {
    let arguments: Vec<&str> = std::env::args().map(|word| &*word.leak()).collect();
    let [_, module, pmu, overflow_ms, ref names @ ..] = arguments[..] else {
        anyhow::bail!("see `make help`");
    };
    let (null, core) = (module == "null_pmu", pmu == "cpu");
    let pmu = Pmu(if null { "null" } else { pmu });
    let built_in = pmu.exists();
    ensure!(built_in || Command::new("modprobe").arg(module).status()?.success());
    let attrs = names
        .iter()
        .map(|&name| pmu.attr(if null { "config=0" } else { name }));
    let mut events: Vec<Attr> = attrs.collect();
    let bench = Bench {
        pmu,
        rivals: events.split_off(3),
        events,
        overflow_ms: overflow_ms.parse().context("OVERFLOW_MS")?,
    };

    // Rotations come first, since a new interval applies only after the old one has run out.
    bench.rotate_every(WINDOW_MS)?;
    let rotations = OPEN_EVENTS.map(|open| bench.rotation(open));
    bench.rotate_every(NEVER_MS)?;
    windows(2);
    let mut lines = String::new();
    let mut add = |operation, open, cost: Cost| {
        let (accesses, instructions) = (cost.accesses, cost.instructions);
        lines += &format!("{module} {operation} {open} {accesses:.1} {instructions:.0}\n");
    };
    for (open, rotation) in OPEN_EVENTS.into_iter().zip(rotations) {
        add("read", open, bench.read(open, 0)?);
        add("group_read", open, bench.read(open, FORMAT_GROUP)?);
        add("enable_disable", open, bench.toggle(open)?);
        add("open_close", open, bench.open_close(open)?);
        add("rotation", open, rotation?);
        add("upkeep", open, bench.upkeep(open)?);
    }
    // These come last, since a task's events switch on code in the perf core for a while.
    for open in [1, 3].into_iter().filter(|_| core) {
        add("task_switch", open, bench.task_switch(open)?);
        // The null PMU has no interrupt, so the perf core's share stays in each driver's.
        let interrupt = (!null).then(|| bench.sampling_interrupt(open));
        add(
            "sampling_interrupt",
            open,
            interrupt.transpose()?.unwrap_or_default(),
        );
    }
    model::output(lines.as_bytes());
    ensure!(built_in || Command::new("rmmod").arg(module).status()?.success());
    Ok(())
}
