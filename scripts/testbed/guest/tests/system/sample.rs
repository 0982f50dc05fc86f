// SPDX-License-Identifier: GPL-2.0

//! `samples/rust_clock_pmu`, and through it the plain `pmu` layer.

use crate::{rig::Rig, tools::*};
use guest::perf::{Event, Pmu};

const PMU: Pmu = Pmu("rust_clock");

#[test]
fn perf_reads_its_clocks() {
    let _rig = Rig::new("rust_clock_pmu", &[]);
    for stat in perf_stat("-a -I 500 -e rust_clock/monotonic/,rust_clock/boottime/ sleep 1.2") {
        assert_near("nanoseconds", stat.per_second(), 1e9, 1e-3);
    }
}

#[test]
fn it_refuses_what_it_cannot_count() {
    let _rig = Rig::new("rust_clock_pmu", &[]);
    assert_errno(
        "config",
        Event::open(PMU.attr("config=2"), None),
        libc::EINVAL,
    );
    let per_task = Event::open_on(PMU.attr("boottime"), 0, -1, None);
    assert_errno("task", per_task, libc::EOPNOTSUPP);
}
