// SPDX-License-Identifier: GPL-2.0

//! The residency counters of each PMU. Names and configs are those of the C driver.

use rust_perf::x86::Msr;

pub(crate) struct Counter {
    pub(crate) name: &'static str,
    pub(crate) config: u8,
    pub(crate) msr: Msr,
}

/// The counters of one idle state.
pub(crate) type State = &'static [Counter];

const fn counter(name: &'static str, config: u8, msr: u32) -> Counter {
    let msr = Msr(msr);
    Counter { name, config, msr }
}

pub(crate) mod core {
    use super::*;

    pub(crate) const C1: State = &[counter("c1-residency", 0, 0x660)];
    pub(crate) const C3: State = &[counter("c3-residency", 1, 0x3fc)];
    pub(crate) const C6: State = &[counter("c6-residency", 2, 0x3fd)];
    pub(crate) const C6_PHI: State = &[counter("c6-residency", 2, 0x3ff)];
    pub(crate) const C7: State = &[counter("c7-residency", 3, 0x3fe)];
}

pub(crate) mod module {
    use super::*;

    pub(crate) const C6: State = &[counter("c6-residency", 0, 0x664)];
}

pub(crate) mod package {
    use super::*;

    pub(crate) const C2: State = &[counter("c2-residency", 0, 0x60d)];
    pub(crate) const C3: State = &[counter("c3-residency", 1, 0x3f8)];
    pub(crate) const C6: State = &[counter("c6-residency", 2, 0x3f9)];
    pub(crate) const C6_ATOM: State = &[counter("c6-residency", 2, 0x3fa)];
    pub(crate) const C7: State = &[counter("c7-residency", 3, 0x3fa)];
    pub(crate) const C8: State = &[counter("c8-residency", 4, 0x630)];
    pub(crate) const C9: State = &[counter("c9-residency", 5, 0x631)];
    pub(crate) const C10: State = &[counter("c10-residency", 6, 0x632)];

    /// Time spent running. The C driver lacks these.
    pub(crate) const C0: State = &[
        counter("c0-total-residency", 7, 0x658),
        counter("c0-any-core-residency", 8, 0x659),
        counter("c0-any-gfx-residency", 9, 0x65a),
        counter("c0-core-and-gfx-residency", 10, 0x65b),
    ];
}
