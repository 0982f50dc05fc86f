// SPDX-License-Identifier: GPL-2.0

//! Device tree nodes of other shapes. `boards/common/stm32-nodes.dtsi` has them all, for one block.

use super::{subject, PMU};
use crate::{rig::*, tools::*, uncore::LOSS};
use guest::{model, perf::Event};

/// Binds the driver to `node` alone.
fn bind(node: &str, switches: &[(&str, u64)]) -> Rig {
    subject().rig_for(&format!("c007000.{node}"), switches)
}

fn burst_bytes() -> Option<f64> {
    let scale = |event| {
        PMU.file(&format!("events/{event}.scale"))
            .parse::<f64>()
            .unwrap()
    };
    let offered = PMU.events().iter().any(|name| name.ends_with("_bytes"));
    offered.then(|| {
        assert_eq!(scale("read_bytes"), scale("write_bytes"));
        scale("read_bytes") * 1048576.0
    })
}

fn assert_counts(name: &str, signal: &str) {
    let event = PMU.open(name);
    assert_exact(&measure(&[(&event, signal)], || sleep(5.0)), LOSS);
}

mod mp1 {
    use super::*;

    #[test]
    fn the_channel_gives_the_bytes_of_a_burst() {
        for (node, bytes) in [
            ("mp151-ddr3-16", 16.0),
            ("lpddr2-32", 32.0),
            ("lpddr3-8", 8.0),
        ] {
            let _rig = bind(node, &[]);
            assert_eq!(burst_bytes(), Some(bytes), "{node}");
            assert_counts("read_bytes", "perf_op_is_rd");
        }
    }

    #[test]
    fn bytes_are_never_guessed() {
        for node in ["two-clocks", "no-width", "odd-width", "mp1-lpddr4"] {
            let mut rig = bind(node, &[]);
            rig.expect_one_complaint("add memory-channel, pointing to a jedec,{ddr3,");
            assert_eq!(burst_bytes(), None, "{node}");
            assert_counts("read_cnt", "perf_op_is_rd");
        }
    }

    #[test]
    fn a_node_that_cannot_work_is_refused_with_the_remedy() {
        for (node, remedy) in [("no-clock", "add it to clocks"), ("short", "reg must give")] {
            let mut rig = bind(node, &[]);
            assert!(!PMU.exists());
            assert!(rig.log.complaints()[0].contains(remedy));
        }
    }
}

mod mp2 {
    use super::*;

    #[test]
    fn lpddr4_has_long_bursts_and_masked_writes() {
        let _rig = bind("lpddr4-32", &[("dram_type", 0)]);
        assert_eq!(burst_bytes(), Some(64.0));
        let writes = PMU.open("write_bytes");
        let kinds = ["dfi_is_wr", "dfi_is_wra", "dfi_is_mwr", "dfi_is_mwra"];
        let spans = measure(&kinds.map(|signal| (&writes, signal)), || sleep(5.0));
        assert_eq!(spans[0].count, spans.iter().map(|span| span.counted).sum());
        assert!(spans.iter().all(|span| span.counted > 0));
    }

    #[test]
    fn a_clock_and_a_reset_are_used_if_given() {
        let _rig = bind("mp21", &[("gated", 1), ("dram_type", 3)]);
        assert_eq!((model::get("resets"), model::get("clocked")), (1, 0));
        assert_eq!(burst_bytes(), Some(16.0));
        assert_counts("dfi_is_rd", "dfi_is_rd");
    }

    #[test]
    fn st_dram_type_gives_commands_but_no_bytes() {
        let mut rig = bind("dram-type", &[]);
        rig.expect_one_complaint("no read_bytes or write_bytes");
        assert_eq!(burst_bytes(), None);
        assert_counts("dfi_is_rd", "dfi_is_rd");
    }

    #[test]
    fn commands_are_not_decoded_without_the_type() {
        let mut rig = bind("no-type", &[]);
        rig.expect_one_complaint("no dfi_is_*, read_bytes");
        assert!(!PMU.events().iter().any(|name| name.starts_with("dfi_")));
        assert_errno(
            "dfi_is_rd",
            Event::open(PMU.attr("event=3"), None),
            libc::EINVAL,
        );
        assert_counts("read_cnt", "perf_op_is_rd");
    }
}
