// SPDX-License-Identifier: GPL-2.0

//! Device tree nodes that are wrong. `boards/common/imx8-nodes.dtsi` has them all, for one block.

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};

const GOOD: &str = "c020000.ddr-pmu";

fn assert_counts() {
    let event = PMU.open("read-cycles");
    assert_exact(&measure(&[(&event, "read-cycles")], || sleep(5.0)), LOSS);
}

#[test]
fn a_node_that_cannot_work_is_refused_with_the_cause() {
    for (node, cause) in [
        ("c020000.no-irq", "IRQ index 0 not found"),
        ("c020000.short", "reg must give"),
        ("no-reg", "reg must give"),
        ("c020000.db-no-clocks", "no ipg clock"),
        ("c020000.db-one-clock", "no cnt clock"),
    ] {
        let mut rig = SUBJECT.rig_for(node, &[]);
        assert!(!PMU.exists() && !Pmu("imx8_db0").exists());
        let complaints = rig.log.complaints();
        assert!(complaints[0].contains(cause), "{complaints:?}");
        SUBJECT.bind(GOOD).unwrap();
        assert_counts();
    }
}

#[test]
fn an_interrupt_that_is_taken_is_refused() {
    let mut rig = SUBJECT.rig_for(GOOD, &[]);
    assert_errno("twin", SUBJECT.bind("c020000.wide"), libc::EBUSY);
    assert!(rig.log.complaints().concat().contains("Flags mismatch irq"));
    assert!(!Pmu("imx8_ddr1").exists());
    assert_counts();
}

#[test]
fn bytes_are_never_guessed() {
    for node in ["c020000.wide", "c020000.dangling"] {
        let mut rig = SUBJECT.rig_for(node, &[]);
        rig.expect_one_complaint("add memory-channel");
        assert!(!PMU.events().iter().any(|name| name.ends_with("-bytes")));
        assert_counts();
    }
}
