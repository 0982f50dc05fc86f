// SPDX-License-Identifier: GPL-2.0

//! Usage: `bench-calls PMU EVENT`. Counts the cross-CPU calls that each operation makes.

use anyhow::{bail, Result};
use guest::{calls::per_operation, machine::set_online, perf::Pmu};

fn main() -> Result<()> {
    let arguments: Vec<&str> = std::env::args().map(|word| &*word.leak()).collect();
    let [_, pmu, terms] = arguments[..] else {
        bail!("see `make help`");
    };
    for (cpu, place) in [(1, "the same socket"), (4, "another socket")] {
        set_online(cpu, true);
        let calls =
            per_operation(Pmu(pmu), terms, cpu).map(|(name, calls)| format!("{name} {calls}"));
        println!("cross-CPU calls from {place}: {}", calls.join(", "));
    }
    Ok(())
}
