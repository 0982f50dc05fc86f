// SPDX-License-Identifier: GPL-2.0

//! The 64-bit totals behind the hardware's counters.

use super::{
    CounterSet,
    Signal, //
};
use kernel::prelude::*;

/// The total behind the `overruns` event. The hardware has no such counter, so it is never live.
pub(super) const OVERRUNS: usize = CounterSet::CAPACITY;

/// A power of two in size, which makes indexing one instruction.
#[derive(Default)]
#[repr(C, align(32))]
pub(super) struct Counter<S> {
    /// Only differences between totals have a meaning, so they wrap and are never reset.
    total: u64,
    last: u64,
    pub(super) signal: S,
    pub(super) users: u32,
}

/// The counters of a block, as a driver's methods see them.
///
/// No counter number makes a method panic.
///
/// # Invariants
///
/// `live` is part of `known`, and no two counters in `known` have equal or conflicting signals.
#[derive(Default)]
pub struct Counters<S> {
    all: [Counter<S>; CounterSet::NUMBERS],
    /// Those that have users, or have had some since they were last retired.
    pub(super) known: CounterSet,
    /// Those that the hardware runs.
    pub(super) programmed: CounterSet,
    /// Those of them that still have the signal that they run on.
    pub(super) live: CounterSet,
    /// The known ones that need `shared` in the shared register.
    pub(super) sharing: CounterSet,
    pub(super) shared: u32,
    /// Grows whenever a counter leaves `known` or changes its signal.
    pub(super) generation: u64,
}

impl<S: Signal> Counters<S> {
    #[inline]
    pub(super) fn at(&mut self, counter: usize) -> &mut Counter<S> {
        &mut self.all[counter % CounterSet::NUMBERS]
    }

    /// The counters that run.
    #[inline]
    pub fn running(&self) -> CounterSet {
        self.live
    }

    /// What a running `counter` counts.
    #[inline]
    pub fn signal(&self, counter: usize) -> S {
        self.all[counter % CounterSet::NUMBERS].signal
    }

    /// The latest value of [`Signal::shared`]. All running counters that need one agree on it.
    #[inline]
    pub fn shared(&self) -> u32 {
        self.shared
    }

    /// Notes that `counter` reads `value`. It may have wrapped once since it was last noted.
    #[inline]
    pub fn record(&mut self, counter: usize, value: u64) {
        let counter = self.at(counter);
        let delta = value.wrapping_sub(counter.last) & const { u64::MAX >> (64 - S::BITS) };
        (counter.total, counter.last) = (counter.total.wrapping_add(delta), value);
    }

    /// Notes that `counter` was cleared or loaded, and now counts on from `value`. What was recorded
    /// before stays counted.
    #[inline]
    pub fn restart(&mut self, counter: usize, value: u64) {
        self.at(counter).last = value;
    }

    /// Notes that counts were lost, as when an overflow has frozen the block.
    #[inline]
    pub fn overrun(&mut self) {
        let overruns = &mut self.at(OVERRUNS).total;
        *overruns = overruns.wrapping_add(1);
    }

    #[inline]
    pub(super) fn total(&mut self, counters: impl Iterator<Item = usize>) -> u64 {
        counters.fold(0, |sum, counter| sum.wrapping_add(self.at(counter).total))
    }
}

#[kunit_tests(rust_perf_counters)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, Default, PartialEq)]
    struct Any<const BITS: u32>;

    impl<const BITS: u32> Signal for Any<BITS> {
        const COUNTERS: usize = 2;
        const BITS: u32 = BITS;

        fn counters(self) -> CounterSet {
            CounterSet::range(0..2)
        }
    }

    #[test]
    fn totals_go_on_through_wraps_and_restarts() {
        let mut counters = Counters::<Any<32>>::default();
        counters.record(1, 0xffff_fff0);
        counters.record(1, 0x10);
        assert_eq!(counters.total(CounterSet::only(1)), 0x1_0000_0010);
        counters.restart(1, 0xf000_0000);
        counters.record(1, 0xf000_0005);
        counters.record(0, 0x100);
        assert_eq!(counters.total(CounterSet::range(0..2)), 0x1_0000_0115);
    }

    #[test]
    fn a_wide_counter_wraps_at_its_own_width() {
        let mut counters = Counters::<Any<48>>::default();
        counters.restart(0, (1 << 48) - 1);
        counters.record(0, 1 << 40);
        assert_eq!(counters.total(CounterSet::only(0)), (1 << 40) + 1);
    }
}
