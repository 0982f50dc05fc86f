// SPDX-License-Identifier: GPL-2.0

//! Counts of programs whose answers are known.

use super::*;
use crate::tools::{assert_errno, set_online, sh, sleep};
use guest::{
    model,
    workload::{array, load_lines, store_lines},
};
use std::thread;

#[test]
fn loads_and_stores_count_exactly() {
    let _rig = rig(&[]);
    let run = |loads, stores| {
        count(&[raw(LOADS, USER_ONLY), raw(STORES, USER_ONLY)], || {
            load(loads);
            store_lines(&SMALL, stores);
        })
    };
    let (short, long) = (run(1000, 1000), run(1000 + MILLION, 1000 + 3 * MILLION));
    assert_eq!(
        [long[0] - short[0], long[1] - short[1]],
        [MILLION, 3 * MILLION]
    );
}

#[test]
fn a_large_array_misses_where_a_small_one_hits() {
    let _rig = rig(&[]);
    let generic = |config| Attr {
        kind: 0,
        ..raw(config, USER_ONLY)
    };
    let (references, misses) = (generic(2), generic(3));
    for (lines, expected) in [(&*SMALL, 0), (&array(1 << 20), MILLION)] {
        let counts = count(&[references, misses], || load_lines(lines, MILLION));
        assert_count(counts[0], MILLION, 100);
        assert_count(counts[1], expected, 2000);
    }
}

#[test]
fn cache_events_tell_the_levels_apart() {
    let _rig = rig(&[]);
    let cache = |config| Attr {
        kind: 3,
        ..raw(config, USER_ONLY)
    };
    // The L1's read misses, and the last level's reads, which on POWER8 are its hits.
    let events = [cache(1 << 16), cache(2)];
    for (kib, from_l3) in [(256, 0), (2048, MILLION)] {
        let lines = array(kib << 10);
        count(&events, || load_lines(&lines, 4 * lines.len() as u64));
        let counts = count(&events, || load_lines(&lines, MILLION));
        assert_near("L1 misses", counts[0] as f64, 1e6, 0.01);
        assert!(counts[1].abs_diff(from_l3) < MILLION / 100, "{counts:?}");
    }
}

#[test]
fn six_counters_run_together() {
    let _rig = rig(&[]);
    let codes = [
        LOADS,
        STORES,
        LOAD_MISSES,
        INSTRUCTIONS,
        RUN_INSTRUCTIONS,
        RUN_CYCLES,
    ];
    let counts = count(&codes.map(|code| raw(code, USER_ONLY)), || {
        load(MILLION);
        store_lines(&SMALL, MILLION / 2);
    });
    assert_count(counts[0], MILLION, 100);
    assert_count(counts[1], MILLION / 2, 100);
    assert_count(counts[2], 0, 2000);
    assert_eq!(counts[3], counts[4]);
    // The clock also runs while the other CPU has its turn.
    assert_near("cycles", counts[5] as f64, counts[3] as f64, 0.1);
}

#[test]
fn a_group_fits_by_alternatives_or_is_refused() {
    let _rig = rig(&[]);
    let lines = array(1 << 20);
    // Both want PMC3, and the misses can move to PMC4.
    let store_misses = 0x300f0;
    let members = [raw(LOAD_MISSES, USER_ONLY), raw(store_misses, USER_ONLY)];
    assert_count(
        count(&members, || load_lines(&lines, MILLION))[0],
        MILLION,
        2000,
    );
    let both_on_pmc1 = open_group(&[raw(LOADS, 0), raw(BRANCHES, 0)]);
    assert_errno("two events for PMC1", both_on_pmc1, libc::EINVAL);
}

#[test]
fn user_and_kernel_add_up() {
    let _rig = rig(&[]);
    let modes = [0, USER_ONLY, NO_USER | NO_HYPERVISOR, NO_USER | NO_KERNEL];
    let counts = count(&modes.map(|flags| raw(INSTRUCTIONS, flags)), || {
        load(MILLION / 10);
        sleep(0.01);
    });
    let [all, user, kernel, hypervisor] = counts[..] else {
        panic!("{counts:?}");
    };
    assert!(user > MILLION / 10, "{counts:?}");
    assert_eq!(hypervisor, 0);
    assert!(kernel > 1000 && all == user + kernel, "{counts:?}");
}

#[test]
fn a_task_keeps_its_count_across_switches_and_cpus() {
    let _rig = rig(&[]);
    let mine = open(raw(LOADS, USER_ONLY));
    let rival = thread::spawn(|| {
        let theirs = open(raw(LOADS, USER_ONLY));
        for _ in 0..20 {
            load(150_000);
            thread::yield_now();
        }
        theirs.count()
    });
    for turn in 0..20 {
        load(50_000);
        thread::yield_now();
        sys::pin_to(turn / 5 % 2).unwrap();
    }
    assert_count(rival.join().unwrap(), 3 * MILLION, 5000);
    assert_count(mine.count(), MILLION, 5000);
}

#[test]
fn children_inherit() {
    let _rig = rig(&[]);
    let event = open(raw(LOADS, USER_ONLY | flag::INHERIT));
    let children = [0, 0, 1].map(|cpu| {
        thread::spawn(move || {
            sys::pin_to(cpu).unwrap();
            for _ in 0..10 {
                load(MILLION / 10);
                thread::yield_now();
            }
        })
    });
    children.into_iter().for_each(|child| child.join().unwrap());
    assert_count(event.count(), 3 * MILLION, 20_000);
}

#[test]
fn a_cpu_counts_only_its_own() {
    let _rig = rig(&[]);
    let events = [0, 1].map(|cpu| Event::open_on(raw(LOADS, USER_ONLY), -1, cpu, None).unwrap());
    load(MILLION);
    sys::pin_to(1).unwrap();
    load(2 * MILLION);
    assert_count(events[0].count(), MILLION, 5000);
    assert_count(events[1].count(), 2 * MILLION, 5000);
}

#[test]
fn a_cgroup_counts_only_its_own() {
    let _rig = rig(&[]);
    let output = sh(
        "mkdir /tmp/cgroup; mount -t cgroup -o perf_event none /tmp/cgroup
        mkdir /tmp/cgroup/inside
        perf stat -x , -a -e r100ee:u -G inside -- sh -c '
            power8-workload 2 &
            echo $$ >/tmp/cgroup/inside/cgroup.procs; power8-workload 1; wait'",
    );
    let count = output.split(',').next().unwrap().parse().expect(&output);
    assert_count(count, MILLION, MILLION / 10);
}

#[test]
fn rivals_for_a_counter_take_turns() {
    let _rig = rig(&[]);
    let events = [LOADS, LOADS].map(|code| open(raw(code, USER_ONLY)));
    load(20 * MILLION);
    let readings = events.map(|event| event.read());
    assert_count(readings[0].count + readings[1].count, 20 * MILLION, 1000);
    for reading in readings {
        assert_near(
            "share",
            reading.running as f64,
            reading.enabled as f64 / 2.0,
            0.2,
        );
        assert_near("estimate", reading.scaled(), 20e6, 0.05);
    }
}

#[test]
fn counts_pass_32_bits() {
    let _rig = rig(&[("cycles_per_ns", 1000)]);
    let events = [CYCLES, RUN_CYCLES].map(|code| open(raw(code, 0)));
    load(10 * MILLION);
    for reading in events.map(|event| event.read()) {
        assert!(reading.count > 1 << 34, "{reading:?}");
        // The counters are frozen while each overflow is handled.
        assert_near(
            "cycles",
            reading.count as f64,
            reading.running as f64 * 1e3,
            0.02,
        );
    }
}

#[test]
fn a_cpu_counts_again_after_losing_its_registers_offline() {
    let _rig = rig(&[]);
    let members = [raw(LOADS, USER_ONLY), raw(STORES, USER_ONLY)];
    let across = open(raw(RUN_INSTRUCTIONS, USER_ONLY));
    for _ in 0..2 {
        sys::pin_to(1).unwrap();
        let before = across.count();
        let counts = count(&members, || load(MILLION));
        assert_count(counts[0], MILLION, 100);
        assert_count(counts[1], 0, 100);
        assert!((MILLION..20 * MILLION).contains(&(across.count() - before)));

        let _left_behind = Event::open_on(members[0], -1, 1, None).unwrap();
        sys::pin_to(0).unwrap();
        set_online(1, false);
        model::set("lose_state", 0b10);
        set_online(1, true);
    }
}

#[test]
fn a_task_counts_again_after_its_cpu_was_deeply_idle() {
    let _rig = rig(&[]);
    sys::pin_to(1).unwrap();
    let event = open(raw(LOADS, USER_ONLY));
    load(MILLION);
    sys::pin_to(0).unwrap();
    sleep(0.01);
    model::set("lose_state", 0b10);
    sys::pin_to(1).unwrap();
    load(MILLION);
    assert_count(event.count(), 2 * MILLION, 5000);
}
