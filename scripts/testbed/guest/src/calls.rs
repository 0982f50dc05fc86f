// SPDX-License-Identifier: GPL-2.0

//! Cross-CPU calls on x86. Each one wakes a CPU, and so spoils its residency.

use crate::{perf::Pmu, sys::pin_to};

const REPEATS: u64 = 100;

fn received_by_cpu_0() -> u64 {
    let table = std::fs::read_to_string("/proc/interrupts").unwrap();
    let row = table.lines().find(|row| row.contains("CAL:")).unwrap();
    row.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// How many calls it takes to use an event of CPU 0 from `cpu`, for each operation.
pub fn per_operation(pmu: Pmu, terms: &str, cpu: usize) -> [(&'static str, u64); 4] {
    pin_to(cpu).unwrap();
    let group = pmu.open_group(&[terms; 3]).unwrap();
    let calls = |work: &dyn Fn()| {
        let before = received_by_cpu_0();
        (0..REPEATS).for_each(|_| work());
        // Rounding leaves out the few calls that the rest of the kernel makes.
        (received_by_cpu_0() - before + REPEATS / 2) / REPEATS
    };
    let toggle = || {
        group[0].disable();
        group[0].enable();
    };
    [
        ("read", calls(&|| _ = group[1].count())),
        ("group_read", calls(&|| _ = group[0].group_counts())),
        ("enable_disable", calls(&toggle)),
        ("open_close", calls(&|| _ = pmu.open(terms))),
    ]
}
