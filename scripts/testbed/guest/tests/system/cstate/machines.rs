// SPDX-License-Identifier: GPL-2.0

//! Each of these needs a machine of its own.

use super::*;
use crate::tools::*;

fn assert_refused(cause: &str) {
    let mut rig = Rig::without_driver(RUST, &[]);
    assert!(!try_sh(&format!("modprobe {RUST}")).0);
    rig.expect_one_complaint(cause);
}

#[test]
fn guest_of_a_hypervisor() {
    assert_refused("load this on the host");
}

#[test]
fn unknown_cpu() {
    assert_refused("unknown CPU model");
}

#[test]
fn dies_and_threads() {
    let die = Pmu("cstate_die");
    let [ours, theirs] = BOTH.map(|module| {
        let _rig = rig(module, &[]);
        (
            PACKAGE.exists(),
            die.events(),
            die.file("cpumask"),
            CORE.file("cpumask"),
        )
    });
    assert_eq!(ours, theirs);
    assert_eq!((ours.0, &*ours.2, &*ours.3), (false, "0,4", "0,2,4,6"));

    let _rig = rig(RUST, &[("cpus_per_core", 2)]);
    let (on_die, on_thread) = (
        die.open_on(7, "c2-residency"),
        CORE.open_on(7, "c6-residency"),
    );
    set_online(7, false);
    assert_follows(&on_die, "60d-1", || sleep(1.0));
    assert_follows(&on_thread, "3fd-3", || sleep(1.0));
}
