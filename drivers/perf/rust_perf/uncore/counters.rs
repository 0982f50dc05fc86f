// SPDX-License-Identifier: GPL-2.0

//! The 64-bit totals behind the hardware's counters.

use super::{
    allocator::Allocator,
    CounterSet,
    Signal, //
};
use kernel::prelude::*;

/// The counters of a block, as a driver's methods see them.
///
/// Methods take counter numbers modulo [`CounterSet::CAPACITY`], and so cannot panic.
#[derive(Default)]
pub struct Counters<S> {
    pub(super) allocator: Allocator<S>,
    /// Only differences between totals have a meaning, so they wrap and are never reset.
    totals: [u64; CounterSet::CAPACITY],
    last: [u32; CounterSet::CAPACITY],
}

impl<S: Signal> Counters<S> {
    /// The counters that run for an event.
    #[inline]
    pub fn running(&self) -> CounterSet {
        self.allocator.live & self.allocator.used
    }

    /// What a running `counter` counts.
    #[inline]
    pub fn signal(&self, counter: usize) -> S {
        self.allocator.signals[counter % CounterSet::CAPACITY]
    }

    /// Notes that `counter` reads `value`. It may have wrapped once since it was last noted.
    #[inline]
    pub fn record(&mut self, counter: usize, value: u32) {
        let counter = counter % CounterSet::CAPACITY;
        let delta = value.wrapping_sub(self.last[counter]);
        self.totals[counter] = self.totals[counter].wrapping_add(delta.into());
        self.last[counter] = value;
    }

    /// Notes that `counter` was cleared or loaded, and now counts on from `value`.
    #[inline]
    pub fn restart(&mut self, counter: usize, value: u32) {
        self.last[counter % CounterSet::CAPACITY] = value;
    }

    #[inline]
    pub(super) fn total(&self, counters: impl Iterator<Item = usize>) -> u64 {
        counters.fold(0, |sum, counter| {
            sum.wrapping_add(self.totals[counter % CounterSet::CAPACITY])
        })
    }
}

#[kunit_tests(rust_perf_counters)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, Default, PartialEq)]
    struct Any;

    impl Signal for Any {
        fn counters(self) -> CounterSet {
            CounterSet::range(0..2)
        }
    }

    #[test]
    fn totals_go_on_through_wraps_and_restarts() {
        let mut counters = Counters::<Any>::default();
        counters.record(1, 0xffff_fff0);
        counters.record(1, 0x10);
        assert_eq!(counters.total(CounterSet::only(1)), 0x1_0000_0010);
        counters.restart(1, 0xf000_0000);
        counters.record(1, 0xf000_0005);
        counters.record(0, 0x100);
        assert_eq!(counters.total(CounterSet::range(0..2)), 0x1_0000_0115);
    }
}
