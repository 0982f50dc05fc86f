// SPDX-License-Identifier: GPL-2.0

//! Where our module must not load.

use super::*;
use crate::tools::{assert_errno, module_file};

fn assert_refused(errno: i32, cause_and_remedy: &str) {
    let mut rig = Rig::without_driver(MODULE, &[]);
    assert_errno("loading", sys::load_module(&module_file(MODULE)), errno);
    rig.expect_one_complaint(cause_and_remedy);
}

#[test]
fn beside_the_built_in_driver() {
    let line = "the built-in driver has the PMU: boot with initcall_blacklist=init_ppc64_pmu";
    assert_refused(libc::EBUSY, line);
    let _rig = rig(&[]);
    assert_count(
        count(&[raw(LOADS, USER_ONLY)], || load(MILLION))[0],
        MILLION,
        100,
    );
}

#[test]
fn on_another_cpu() {
    assert_refused(
        libc::ENODEV,
        "0x004e is not a POWER8: use the built-in driver",
    );
}
