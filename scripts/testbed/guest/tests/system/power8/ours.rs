// SPDX-License-Identifier: GPL-2.0

//! What the built-in driver does not do, or does wrong.

use super::{perf_tool::share, *};
use crate::{
    rig::growth,
    tools::{assert_errno, sh, sleep},
};
use guest::{
    model,
    perf::Pmu,
    sys::core_pmu::set_period,
    workload::{array, load_lines, store_lines},
};

const CPU: Pmu = Pmu("cpu");

fn memory_sampler(name: &str) -> Attr {
    let named = CPU.attr(name);
    Attr {
        config1: named.config1,
        config2: named.config2,
        ..sampler(named.config, USER_ONLY, 200)
    }
}

#[test]
fn perf_mem_reports_loads_and_stores() {
    let _rig = rig(&[]);
    let report =
        sh("cd /tmp; perf mem record power8-workload 10 >/dev/null; perf mem report --stdio");
    assert!(
        share(&report, &["load_lines", "LARGE", "L3 hit"]) > 50.0,
        "{report:.3000}"
    );
    assert!(
        share(&report, &["store_lines", "SMALL", "L1 hit"]) > 10.0,
        "{report:.3000}"
    );
}

#[test]
fn memory_events_keep_their_kind_and_estimate_it() {
    let _rig = rig(&[]);
    let (read, written) = (array(16 << 10), array(16 << 10));
    for (name, lines, accesses) in [("mem-loads", &read, 3e6), ("mem-stores", &written, 1e6)] {
        let records = record(&[memory_sampler(name)], |_| {
            for _ in 0..1000 {
                load_lines(&read, 3000);
                store_lines(&written, 1000);
            }
        });
        assert_nearly_all(&records.samples, |sample| in_array(sample.address, lines));
        let periods: u64 = records.samples.iter().map(|sample| sample.period).sum();
        assert_near(name, periods as f64, accesses / 16.0, 0.15);
    }
}

#[test]
fn memory_events_refuse_to_count() {
    let _rig = rig(&[]);
    for name in ["mem-loads", "mem-stores"] {
        assert_errno(
            name,
            Event::open_on(CPU.attr(name), 0, -1, None),
            libc::EOPNOTSUPP,
        );
    }
}

#[test]
fn branch_stacks_and_ebb_are_refused() {
    let _rig = rig(&[]);
    let ebb = raw(
        (1 << 63) | 0x1001e,
        USER_ONLY | flag::PINNED | flag::EXCLUSIVE,
    );
    assert_errno("EBB", Event::open_on(ebb, 0, -1, None), libc::EOPNOTSUPP);
    let mut branches = sampler(CYCLES, 0, MILLION);
    branches.sample_type |= 1 << 11;
    // `branch_sample_type`: any branch.
    branches.unused[0] = 1 << 3;
    assert_errno(
        "BHRB",
        Event::open_on(branches, 0, -1, None),
        libc::EOPNOTSUPP,
    );
}

#[test]
fn a_new_period_adds_nothing_to_the_count() {
    let _rig = rig(&[]);
    record(&[sampler(LOADS, USER_ONLY, 10 * MILLION)], |event| {
        load(MILLION);
        set_period(&event.0, 100_000).unwrap();
        load(MILLION);
        assert_count(event.words()[1], 2 * MILLION, 1000);
    });
}

#[test]
fn unloading_waits_for_a_tasks_software_event_that_was_in_its_groups() {
    // A task's clock, and a tracepoint, which is slow to close.
    for (kind, config) in [(1, 1), (2, 0x41)] {
        let mut rig = rig(&[]);
        let leader = open(raw(LOADS, USER_ONLY));
        let sibling = Event::open_on(
            Attr {
                kind,
                ..raw(config, 0)
            },
            0,
            -1,
            Some(&leader),
        )
        .unwrap();
        drop(leader);
        let unloading = std::thread::spawn(|| sys::delete_module(MODULE));
        sleep(1.0);
        assert!(!unloading.is_finished());
        sibling.disable();
        sibling.enable();
        drop(sibling);
        unloading.join().unwrap().unwrap();
        rig.expect_one_complaint("waiting for the software events");
    }
}

#[test]
fn unloading_leaves_the_hardware_quiet() {
    let _rig = rig(&[]);
    for _ in 0..2 {
        let records = record(&[sampler(LOADS, USER_ONLY, 10_000)], |_| {
            load(MILLION / 10 + 5000);
        });
        assert_eq!(records.samples.len(), 10);
        let open = Event::open_on(sampler(CYCLES, 0, 100_000), -1, 1, None).unwrap();
        assert!(sys::delete_module(MODULE).is_err());
        drop(open);
        sys::delete_module(MODULE).unwrap();
        assert!(!CPU.exists());
        for cpu in 0..2 {
            let (freeze, alert) = (1 << 31, 1 << 7);
            assert_eq!(
                model::get(&format!("mmcr0.{cpu}")) & (freeze | alert),
                freeze
            );
        }
        assert_eq!(growth("accesses", || load(MILLION)), 0);
        sh(&format!("modprobe {MODULE}"));
    }
}
