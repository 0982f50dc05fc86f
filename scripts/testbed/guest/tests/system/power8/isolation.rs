// SPDX-License-Identifier: GPL-2.0

//! What one task, or one user, must not learn of another.

use super::*;
use guest::{
    model,
    sys::core_pmu::{become_nobody, user_sprs},
};
use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

#[test]
fn the_next_task_finds_the_registers_zeroed() {
    const PMCC: u64 = 0xc_0000;
    const FREEZE: u64 = 1 << 31;
    let _rig = rig(&[]);
    let (started, done) = (AtomicBool::new(false), AtomicBool::new(false));
    thread::scope(|scope| {
        let owner = scope.spawn(|| {
            let mut members = [
                MEM_ACCESS,
                LOADS,
                STORES,
                LOAD_MISSES,
                RUN_INSTRUCTIONS,
                RUN_CYCLES,
            ]
            .map(|code| raw(code, 0));
            members[0] = sampler(MEM_ACCESS, 0, 5000);
            record(&members, |_| {
                load(MILLION / 10);
                started.store(true, SeqCst);
                assert!(!user_sprs().contains(&0), "{:x?}", user_sprs());
                assert_eq!(model::get("mmcr0") & (PMCC | FREEZE), 0);
                while !done.load(SeqCst) {
                    load(10_000);
                    thread::yield_now();
                }
            });
        });
        while !started.load(SeqCst) && !owner.is_finished() {
            thread::yield_now();
        }
        let seen = [(); 5].map(|()| {
            thread::yield_now();
            (user_sprs(), model::get("mmcr0") & (PMCC | FREEZE))
        });
        done.store(true, SeqCst);
        assert_eq!(seen, [([0; 8], FREEZE); 5]);
    });
}

#[test]
fn an_unprivileged_user_gets_no_kernel_address() {
    const NO_KERNEL_CHAIN: u64 = 1 << 21;
    let _rig = rig(&[("siar_skids", 3), ("sdar_skids", 2)]);
    // Mainline's default. Debian's refuses such a user any event.
    fs::write("/proc/sys/kernel/perf_event_paranoid", "2").unwrap();
    become_nobody().unwrap();
    for (code, period) in [(MEM_ACCESS, 200), (INSTRUCTIONS, 10_007), (CYCLES, 10_007)] {
        let records = record(
            &[sampler(code, USER_ONLY | NO_KERNEL_CHAIN, period)],
            |_| {
                for _ in 0..500 {
                    load(1000);
                    thread::yield_now();
                }
            },
        );
        assert!(
            records.samples.len() > 50,
            "{code:#x}: {}",
            records.samples.len()
        );
        for sample in records.samples {
            let mut addresses = [sample.ip, sample.address]
                .into_iter()
                .chain(sample.chain.clone());
            assert!(!addresses.any(in_kernel), "{code:#x}: {sample:x?}");
        }
    }
}
