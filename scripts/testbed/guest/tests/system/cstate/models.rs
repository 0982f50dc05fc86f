// SPDX-License-Identifier: GPL-2.0

//! Both drivers on the CPU model that the guest was booted as.

use super::*;
use crate::{rig::only_c_fails, tools::*};
use std::collections::BTreeSet;

const NEW_MODELS: [u32; 4] = [0x1f, 0x8a, 0x9d, 0xd7];
const SILVERMONTS: [u32; 4] = [0x37, 0x4c, 0x4d, 0x75];
const PHIS: [u32; 2] = [0x57, 0x85];

/// With the family in the upper byte, unless that is 6.
fn cpu_model() -> u32 {
    let alias = sh("cat /sys/devices/system/cpu/modalias");
    let field = |name| u32::from_str_radix(&alias.split_once(name).unwrap().1[..4], 16).unwrap();
    field("mod")
        + if field("fam") == 6 {
            0
        } else {
            field("fam") << 8
        }
}

fn tree(module: &str) -> BTreeSet<String> {
    BOTH.into_iter().for_each(unload);
    try_sh(&format!("modprobe {module}"));
    let files = "cstate_*/events/* cstate_*/format/* cstate_*/caps/* cstate_*/cpumask";
    let listing = try_sh(&format!(
        "cd /sys/bus/event_source/devices; grep -Hs . {files}"
    ))
    .1;
    listing.lines().map(str::to_owned).collect()
}

#[test]
fn sysfs_differs_from_mainlines_only_as_documented() {
    let (theirs, ours, model) = (tree(C), tree(RUST), cpu_model());
    if NEW_MODELS.contains(&model) {
        return assert!(theirs.is_empty() && ours.len() > 8);
    }
    let mut expected = theirs.clone();
    let mut add = |pmu: &str, first: u32, names: &[&str]| {
        let files = (first..).zip(names);
        expected.extend(
            files.map(|(code, name)| format!("{pmu}/events/{name}-residency:event={code:#04x}")),
        );
    };
    if [0x3d, 0x4e, 0x5e].contains(&model) {
        add("cstate_pkg", 4, &["c8", "c9", "c10"]);
    }
    // From Skylake on, the client parts are those with a core C7 that are not Skylake server.
    let has_c7 = theirs
        .iter()
        .any(|file| file.starts_with("cstate_core/events/c7"));
    if has_c7 && model >= 0x4e && ![0x4f, 0x55, 0x56].contains(&model) {
        add(
            "cstate_pkg",
            7,
            &["c0-total", "c0-any-core", "c0-any-gfx", "c0-core-and-gfx"],
        );
    }
    if model == 0x37 {
        add("cstate_module", 0, &["c6"]);
        expected.extend(
            ["cpumask:0", "format/event:config:0-63"].map(|file| format!("cstate_module/{file}")),
        );
    }
    assert!(!theirs.is_empty());
    assert_eq!(ours, expected);
}

/// The MSR of an event, from the registers' own documentation.
fn msr(pmu: Pmu, state: &str) -> u32 {
    match (pmu.0, state) {
        ("cstate_core", "c1") => 0x660,
        ("cstate_core", "c3") => 0x3fc,
        ("cstate_core", "c6") if PHIS.contains(&cpu_model()) => 0x3ff,
        ("cstate_core", "c6") => 0x3fd,
        ("cstate_core", "c7") => 0x3fe,
        ("cstate_module", "c6") => 0x664,
        (_, "c2") => 0x60d,
        (_, "c3") => 0x3f8,
        (_, "c6") if SILVERMONTS.contains(&cpu_model()) => 0x3fa,
        (_, "c6") => 0x3f9,
        (_, "c7") => 0x3fa,
        (_, "c8") => 0x630,
        (_, "c9") => 0x631,
        (_, "c10") => 0x632,
        (_, "c0-total") => 0x658,
        (_, "c0-any-core") => 0x659,
        (_, "c0-any-gfx") => 0x65a,
        (_, "c0-core-and-gfx") => 0x65b,
        other => panic!("{other:?}"),
    }
}

/// Whether all events are right, and the names of those that are not.
fn each_event_follows_its_msr(_module: &str) -> (bool, String) {
    let pmus = [CORE, MODULE, PACKAGE]
        .into_iter()
        .filter(|pmu| pmu.exists());
    let events = pmus.flat_map(|pmu| pmu.events().into_iter().map(move |name| (pmu, name)));
    let wrong = events.filter(|(pmu, name)| {
        let signal = format!("{:x}-0", msr(*pmu, name.trim_end_matches("-residency")));
        !follows(&pmu.open(name), &signal, || sleep(0.1)).0
    });
    let wrong: Vec<String> = wrong
        .map(|(pmu, name)| format!("{}/{name}", pmu.0))
        .collect();
    (
        wrong.is_empty() && CORE.exists(),
        format!("wrong MSR for {wrong:?}"),
    )
}

#[test]
fn every_event_reads_its_own_msr() {
    if PHIS.contains(&cpu_model()) {
        return only_c_fails(BOTH, "Xeon Phi", &[], each_event_follows_its_msr);
    }
    let _rig = rig(RUST, &[]);
    let (right, seen) = each_event_follows_its_msr(RUST);
    assert!(right, "{seen}");
}

#[test]
fn counters_wrap_at_their_width() {
    let _rig = rig(RUST, &[("deep_package_bits", 60)]);
    let deep = PACKAGE.exists() && PACKAGE.events().contains(&"c8-residency".to_owned());
    let (pmu, state, bits) = if deep {
        (PACKAGE, "c8", 60)
    } else {
        (CORE, "c6", 64)
    };
    let signal = format!("{:x}-0", msr(pmu, state));
    let so_far = guest::model::get(&format!("total.{signal}"));
    guest::model::set(
        "head_start",
        (u64::MAX >> (64 - bits)) - so_far - 500_000_000,
    );
    guest::model::set(&format!("rate.{signal}"), 1_000_000_000);
    assert_follows(&pmu.open(&format!("{state}-residency")), &signal, || {
        sleep(1.0)
    });
}

#[test]
fn it_loads_by_the_alias_of_every_model_that_mainline_has() {
    let aliases = |module| -> BTreeSet<String> {
        let rows = sh(&format!(
            "grep ' {module}$' /lib/modules/*/modules.alias | cut -d' ' -f2"
        ));
        rows.lines().map(str::to_owned).collect()
    };
    let mut expected = aliases(C);
    expected.extend(
        NEW_MODELS.map(|model| format!("cpu:type:x86,ven0000fam0006mod{model:04X}:feature:*")),
    );
    assert_eq!(aliases(RUST), expected);

    BOTH.into_iter().for_each(unload);
    sh(&format!(
        "mkdir -p /etc/modprobe.d; echo blacklist {C} >/etc/modprobe.d/cstate.conf"
    ));
    try_sh("modprobe -b $(cat /sys/devices/system/cpu/modalias); true");
    sh("rm /etc/modprobe.d/cstate.conf");
    assert!(sh("cat /proc/modules").contains(RUST));
}
