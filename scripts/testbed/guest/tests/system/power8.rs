// SPDX-License-Identifier: GPL-2.0

//! The POWER8 core PMU. The tests take whichever driver the boot provides, except those in `ours`
//! and `refusals`.

mod counting;
mod isolation;
mod ours;
mod perf_tool;
mod refusals;
mod sampling;

use crate::{rig::Rig, tools::assert_near};
use guest::{
    perf::{flag, Event, FORMAT_GROUP},
    samples::{Records, Sample, SAMPLE_TYPE},
    sys::{self, core_pmu::Ring, Attr},
    workload::{self, Line},
};
use std::{fs, sync::LazyLock};

pub const MODULE: &str = "power8_rust";

const MAX_RATE: &str = "/proc/sys/kernel/perf_event_max_sample_rate";

pub const CYCLES: u64 = 0x1e;
pub const INSTRUCTIONS: u64 = 0x2;
pub const LOADS: u64 = 0x100ee;
const LOAD_MISSES: u64 = 0x3e054;
const STORES: u64 = 0x200f0;
const BRANCHES: u64 = 0x10068;
const RUN_INSTRUCTIONS: u64 = 0x500fa;
const RUN_CYCLES: u64 = 0x600f4;
const MEM_ACCESS: u64 = 0x10401e0;

const NO_USER: u64 = flag::EXCLUDES[0];
const NO_KERNEL: u64 = flag::EXCLUDES[1];
const NO_HYPERVISOR: u64 = flag::EXCLUDES[2];
pub const USER_ONLY: u64 = NO_KERNEL | NO_HYPERVISOR;

const MILLION: u64 = 1_000_000;

/// Fits the L1.
static SMALL: LazyLock<Vec<Line>> = LazyLock::new(|| workload::array(16 << 10));

/// The test's thread stays on CPU 0.
pub fn rig(switches: &[(&str, u64)]) -> Rig {
    sys::pin_to(0).unwrap();
    LazyLock::force(&SMALL);
    // On the debug kernel an interrupt is slow enough to lower the rate for the tests that follow.
    fs::write("/proc/sys/kernel/perf_cpu_time_max_percent", "99").unwrap();
    fs::write(MAX_RATE, "100000").unwrap();
    let arguments = fs::read_to_string("/proc/cmdline").unwrap();
    match arguments.contains("init_ppc64_pmu") {
        true => Rig::new(MODULE, switches),
        false => Rig::without_driver(MODULE, switches),
    }
}

pub fn raw(config: u64, flags: u64) -> Attr {
    Attr {
        kind: 4,
        config,
        flags,
        read_format: 0b11,
        ..Attr::default()
    }
}

/// An event on the calling thread.
#[track_caller]
fn open(attr: Attr) -> Event {
    Event::open_on(attr, 0, -1, None).unwrap()
}

/// A disabled group on the calling thread.
fn open_group(members: &[Attr]) -> std::io::Result<Vec<Event>> {
    let leader = Attr {
        flags: members[0].flags | flag::DISABLED,
        read_format: members[0].read_format | FORMAT_GROUP,
        ..members[0]
    };
    let mut group = vec![Event::open_on(leader, 0, -1, None)?];
    for &member in &members[1..] {
        group.push(Event::open_on(member, 0, -1, Some(&group[0]))?);
    }
    Ok(group)
}

fn count(members: &[Attr], work: impl FnOnce()) -> Vec<u64> {
    let group = open_group(members).unwrap();
    group[0].enable();
    work();
    group[0].disable();
    group[0].group_counts()
}

pub fn load(count: u64) {
    workload::load_lines(&SMALL, count);
}

/// `count` has what was asked for, and no more than `slack` from the code around it.
#[track_caller]
fn assert_count(count: u64, expected: u64, slack: u64) {
    let range = expected..=expected + slack;
    assert!(range.contains(&count), "{count} is not in {range:?}");
}

fn sampler(config: u64, flags: u64, period: u64) -> Attr {
    Attr {
        sample_period: period,
        sample_type: SAMPLE_TYPE,
        read_format: 0,
        ..raw(config, flags)
    }
}

/// The leader samples. `work` gets it.
fn record(members: &[Attr], work: impl FnOnce(&Event)) -> Records {
    let group = open_group(members).unwrap();
    let ring = Ring::map(&group[0].0).unwrap();
    group[0].enable();
    work(&group[0]);
    group[0].disable();
    Records::read(&ring)
}

/// All samples but those of the code around a workload pass `test`.
#[track_caller]
fn assert_nearly_all(samples: &[Sample], test: impl Fn(&Sample) -> bool) {
    let odd = samples.iter().find(|sample| !test(sample));
    let passed = samples.iter().filter(|sample| test(sample)).count();
    assert_near(
        &format!("{odd:x?}"),
        passed as f64,
        samples.len() as f64,
        0.03,
    );
}

fn in_function(address: u64, function: fn(&[Line], u64)) -> bool {
    address.wrapping_sub(function as usize as u64) < 256
}

fn in_array(address: u64, lines: &[Line]) -> bool {
    address.wrapping_sub(lines.as_ptr() as u64) < size_of_val(lines) as u64
}

fn in_kernel(address: u64) -> bool {
    address >> 60 == 0xc
}
