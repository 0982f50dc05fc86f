// SPDX-License-Identifier: GPL-2.0

//! Our module on a kernel whose built-in driver is registered.

use super::*;
use crate::tools::try_sh;

#[test]
fn loading_fails_and_names_the_remedy() {
    let mut rig = rig(&[]);
    let (loaded, output) = try_sh(&format!("modprobe {MODULE}"));
    assert!(!loaded, "{output}");
    // modprobe tries twice.
    let mut complaints = rig.log.complaints();
    complaints.dedup();
    let remedy = "initcall_blacklist=init_ppc64_pmu";
    assert!(
        matches!(&complaints[..], [only] if only.contains(remedy)),
        "{complaints:?}"
    );
    assert_count(
        count(&[raw(LOADS, USER_ONLY)], || load(MILLION))[0],
        MILLION,
        100,
    );
}
