// SPDX-License-Identifier: GPL-2.0

//! The guest's part of `make bench`. `Documentation/performance.rst` gives the method.
//!
//! Usage: `bench MODULE PMU OVERFLOW_MS EVENT EVENT EVENT RIVAL RIVAL RIVAL`
//!
//! The rivals are three other events, which need the hardware set up differently. Prints a line for
//! each operation and number of open events, with its accesses and instructions.

mod core_pmu;
mod cost;
mod operations;

use anyhow::{Context, Result};
use cost::{windows, Cost, WINDOW_MS};
use guest::{
    machine::module_file,
    model,
    perf::{Pmu, FORMAT_GROUP},
    sys::{self, Attr},
};
use operations::Bench;
use std::fs;

const OPEN_EVENTS: [usize; 3] = [1, 3, 300];
const NEVER_MS: u64 = 1_000_000;

fn load(module: &str) -> Cost {
    let file = module_file(module);
    Cost::median(&[(); 5].map(|()| {
        sys::delete_module(module).unwrap();
        Cost::of(|| sys::load_module(&file).unwrap())
    }))
}

fn main() -> Result<()> {
    let arguments: Vec<&str> = std::env::args().map(|word| &*word.leak()).collect();
    let [_, module, pmu, overflow_ms, ref names @ ..] = arguments[..] else {
        anyhow::bail!("see `make help`");
    };
    let (null, core) = (module == "null_pmu", pmu == "cpu");
    let pmu = Pmu(if null { "null" } else { pmu });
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
    let mixed = bench.mixed_rotation()?;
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
        add("read_each", open, bench.read_each(open)?);
        add("enable_disable", open, bench.toggle(open)?);
        add("open_close", open, bench.open_close(open)?);
        add("rotation", open, rotation?);
        add("upkeep", open, bench.upkeep(open)?);
    }
    add("mixed_rotation", 6, mixed);
    // These come late, since a task's events switch on code in the perf core for a while.
    for open in [1, 3].into_iter().filter(|_| core) {
        add("task_switch", open, bench.task_switch(open)?);
        let [fork, read] = bench.inherited(open)?;
        add("inherited_fork", open, fork);
        add("inherited_read", open, read);
        // The null PMU has no interrupt, so the perf core's share stays in each driver's.
        let interrupt = (!null).then(|| bench.sampling_interrupt(open));
        add(
            "sampling_interrupt",
            open,
            interrupt.transpose()?.unwrap_or_default(),
        );
    }
    if let Some(cost) = bench.remote_read()? {
        add("remote_read", 1, cost);
    }
    // Last, since unloading leaves traces in the perf core. A built-in driver has no figure.
    if let Ok(bytes) = fs::read_to_string(format!("/sys/module/{module}/coresize")) {
        let (instructions, kib) = (
            load(module).instructions,
            bytes.trim().parse::<u64>()? / 1024,
        );
        lines +=
            &format!("# {module}: loads in {instructions} instructions, and keeps {kib} KiB\n");
    }
    model::output(lines.as_bytes());
    Ok(())
}
