// SPDX-License-Identifier: GPL-2.0

//! The fields of the monitor's registers, with bit 0 as the least significant.

use kernel::bitfield;

bitfield! {
    pub(crate) struct Mmcr0(u64) {
        /// Freeze all counters.
        31:31 fc => bool;
        /// Interrupt at an alert.
        26:26 pmxe => bool;
        /// Freeze at an alert.
        25:25 fcece => bool;
        /// An overflow of PMC1 is an alert.
        15:15 pmc1ce => bool;
        /// So is one of any other.
        14:14 pmcjce => bool;
        /// Freeze PMC5 and PMC6.
        4:4 fc56 => bool;
    }
}

bitfield! {
    /// The fields for PMC1. Those of the others follow below each.
    pub(crate) struct Mmcr1(u64) {
        63:60 unit;
        47:46 l1_qualifier;
        43:36 fabric_match;
        35:35 combine;
        31:24 selector;
    }
}

bitfield! {
    /// What freezes PMC1. The nine bits of each other counter follow below.
    pub(crate) struct Mmcr2(u64) {
        63:63 in_kernel => bool;
        62:62 in_user => bool;
        58:58 in_idle => bool;
        57:57 in_hypervisor => bool;
    }
}

bitfield! {
    pub(crate) struct Mmcra(u64) {
        /// SDAR follows the TLB while no instruction is marked.
        42:42 sdar_on_tlb => bool;
        41:32 threshold_compare;
        /// The hardware sets these two to the latency of a marked instruction.
        29:27 latency_exponent;
        25:19 latency_mantissa;
        18:16 threshold_select;
        15:8 threshold_control;
        6:4 sample_eligibility;
        2:1 sample_mode;
        0:0 sample_enable => bool;
    }
}

bitfield! {
    pub(crate) struct Sier(u64) {
        55:53 sub_source;
        25:25 in_user => bool;
        24:24 in_hypervisor => bool;
        22:22 siar_valid => bool;
        21:21 sdar_valid => bool;
        17:15 kind;
        3:1 level;
    }
}
