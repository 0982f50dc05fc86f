// SPDX-License-Identifier: GPL-2.0

//! The campaign of `make stress`. `make test` runs a slice of it.

mod attrs;
mod cycles;
mod failures;
mod long_run;
mod many_events;
mod nested;
mod sick;
mod target;
mod walk;

use crate::{rig::*, tools::*};
use guest::{model, perf::Event, sys};
use std::{env, fs};
use target::{family, Family, Probe};

fn is_full() -> bool {
    env::var_os("SEED").is_some()
}

/// How many times to do something in `make stress`, and in `make test`.
fn size(full: usize, slice: usize) -> usize {
    let percent: Option<usize> = env::var("PERCENT").ok().map(|text| text.parse().unwrap());
    percent.map_or(slice, |percent| slice.max(full * percent / 100))
}

fn random(stream: u64) -> fastrand::Rng {
    let seed: u64 = env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed.wrapping_mul(1000).wrapping_add(stream))
}

/// A new event counts all that its tally does.
#[track_caller]
fn assert_sound() {
    let probe = &family().offer().probes[0];
    let event = probe.open();
    probe.assert_follows(&event, || {
        family().work(10_000);
        sleep(0.01);
    });
}

/// What a driver can leave behind in the kernel.
fn belongings() -> String {
    sh("cat /sys/devices/system/cpu/hotplug/states /proc/iomem
        ls /sys/bus/event_source/devices /proc/irq/* /sys/module
        grep -c rust_perf /proc/timer_list || true")
        + &format!("clocked: {}", model::get("clocked"))
}

/// `work` must leave the kernel as it found it.
fn without_leaks(work: impl FnOnce()) {
    let before = belongings();
    work();
    assert_eq!(belongings(), before);
    if is_full() {
        // kmemleak names an object once it is five seconds old, and has not changed since the
        // scan before.
        let leaks = sh("cd /sys/kernel/debug; sleep 6
            echo scan >kmemleak; echo scan >kmemleak; cat kmemleak");
        assert_eq!(leaks, "");
    }
}
