// SPDX-License-Identifier: GPL-2.0

//! Samples, read straight from the ring buffer.

use super::*;
use crate::rig::growth;
use guest::{
    samples::{MODE_KERNEL, MODE_USER},
    sys::core_pmu::set_period,
    workload::{array, load_lines, store_lines},
};

const FREQUENCY: u64 = 1 << 10;

#[test]
fn one_sample_a_period() {
    for level_triggered in [0, 1] {
        let _rig = rig(&[("level_triggered", level_triggered)]);
        let samples = record(&[sampler(LOADS, USER_ONLY, 10_000)], |_| {
            load(MILLION + 5000)
        })
        .samples;
        assert_eq!(samples.len(), 100);
        for (sample, number) in samples.iter().zip(1..) {
            assert_eq!((sample.mode, sample.period), (MODE_USER, 10_000));
            assert_eq!(sample.counts, [number * 10_000]);
            assert!(in_function(sample.ip, load_lines), "{sample:x?}");
        }
    }
}

#[test]
fn a_period_survives_task_switches() {
    let _rig = rig(&[]);
    let records = record(&[sampler(LOADS, USER_ONLY, 100_000)], |_| {
        for turn in 0..35 {
            sys::pin_to(turn % 2).unwrap();
            load(30_000);
        }
    });
    assert_eq!(records.samples.len(), 10);
}

#[test]
fn a_period_can_change() {
    let _rig = rig(&[]);
    let records = record(&[sampler(LOADS, USER_ONLY, 100_000)], |event| {
        load(MILLION + 50_000);
        set_period(&event.0, 20_000).unwrap();
        load(MILLION + 10_000);
    });
    assert_count(records.samples.len() as u64, 60, 1);
}

#[test]
fn a_period_can_pass_32_bits() {
    let _rig = rig(&[("cycles_per_ns", 1000)]);
    let period = 5 << 30;
    let samples = record(&[sampler(CYCLES, 0, period)], |_| load(10 * MILLION)).samples;
    assert!(samples.len() >= 4, "{samples:?}");
    for (sample, number) in samples.iter().zip(1..) {
        assert_near(
            "cycles",
            sample.counts[0] as f64,
            (number * period) as f64,
            0.001,
        );
    }
}

#[test]
fn two_events_sample_at_once() {
    let _rig = rig(&[]);
    let mut inner = 0;
    let outer = record(&[sampler(LOADS, USER_ONLY, 300_000)], |_| {
        let stores = record(&[sampler(STORES, USER_ONLY, 20_000)], |_| {
            for _ in 0..101 {
                load(30_000);
                store_lines(&SMALL, 10_000);
            }
        });
        inner = stores.samples.len();
    });
    assert_eq!((outer.samples.len(), inner), (10, 50));
}

#[test]
fn a_frequency_is_kept() {
    let _rig = rig(&[]);
    let mut seconds = 0.0;
    let records = record(&[sampler(CYCLES, FREQUENCY, 2000)], |_| {
        let start = sys::monotonic();
        load(60 * MILLION);
        seconds = (sys::monotonic() - start).as_secs_f64();
    });
    assert_near(
        "samples",
        records.samples.len() as f64,
        2000.0 * seconds,
        0.15,
    );
}

#[test]
fn too_many_interrupts_are_throttled() {
    let _rig = rig(&[]);
    fs::write(MAX_RATE, "2500").unwrap();
    let (start, mut records) = (sys::monotonic(), Records::default());
    let alerts = growth("alerts", || {
        records = record(&[sampler(LOADS, USER_ONLY, 100)], |_| load(10 * MILLION));
    });
    let allowed = 2500.0 * (sys::monotonic() - start).as_secs_f64();
    assert!(records.unthrottles >= 3, "{}", records.unthrottles);
    assert_count(records.throttles as u64, records.unthrottles as u64, 1);
    assert_near("samples", records.samples.len() as f64, allowed, 0.3);
    assert_near("interrupts", alerts as f64, allowed, 0.3);
}

#[inline(never)]
fn caller(lines: &[Line], count: u64) {
    load_lines(lines, count);
    std::hint::black_box(count);
}

#[test]
fn call_chains_name_the_caller() {
    let _rig = rig(&[]);
    let records = record(&[sampler(LOADS, USER_ONLY, 10_000)], |_| {
        caller(&SMALL, MILLION)
    });
    assert_nearly_all(&records.samples, |sample| {
        in_function(sample.chain[0], load_lines)
            && sample.chain[1..]
                .iter()
                .any(|&entry| in_function(entry, caller))
    });
}

#[test]
fn a_sample_reads_its_group() {
    let _rig = rig(&[]);
    let members = [sampler(LOADS, USER_ONLY, 10_000), raw(STORES, USER_ONLY)];
    let records = record(&members, |_| {
        for _ in 0..100 {
            store_lines(&SMALL, 30_000);
            load(10_000);
        }
    });
    assert_count(records.samples.len() as u64, 100, 1);
    for (sample, number) in records.samples[..100].iter().zip(1..) {
        assert_eq!(sample.counts[0], number * 10_000);
        assert_count(sample.counts[1], number * 30_000, 1000);
    }
}

/// Most of these interrupts arrive with interrupts disabled, and so as NMIs.
#[test]
fn the_kernel_is_sampled_while_it_schedules() {
    let _rig = rig(&[]);
    let records = record(&[sampler(INSTRUCTIONS, NO_USER, 50_021)], |_| {
        for turn in 0..20 {
            sys::pin_to(turn % 2).unwrap();
            drop(open(raw(LOADS, 0)));
        }
    });
    assert!(records.samples.len() > 30, "{}", records.samples.len());
    assert_nearly_all(&records.samples, |sample| {
        // Interrupts begin in real mode, at low addresses.
        sample.mode == MODE_KERNEL && (in_kernel(sample.ip) || sample.ip < 1 << 20)
    });
}

#[test]
fn marked_samples_give_address_source_and_weight() {
    const LOAD: u64 = 0x2;
    const STORE: u64 = 0x4;
    let hit_in = |level: u64| (level | 0x2) << 5;
    let _rig = rig(&[]);
    let [load, store] = [load_lines, store_lines];
    // The latencies are the model's.
    for (function, kib, source, weight) in [
        (load, 16, LOAD | hit_in(0x08), 3),
        (load, 256, LOAD | hit_in(0x20), 12),
        (load, 1024, LOAD | hit_in(0x40), 27),
        (load, 16384, LOAD | hit_in(0x80), 320),
        (store, 256, STORE | hit_in(0x20), 12),
    ] {
        let lines = array(kib << 10);
        let records = record(&[sampler(MEM_ACCESS, USER_ONLY, 500)], |_| {
            function(&lines, MILLION)
        });
        assert_near(
            "samples",
            records.samples.len() as f64,
            1e6 / 16.0 / 500.0,
            0.05,
        );
        assert_nearly_all(&records.samples, |sample| {
            in_function(sample.ip, function)
                && in_array(sample.address, &lines)
                && (sample.source & 0x7ffff & source, sample.weight) == (source, weight)
        });
    }
}
