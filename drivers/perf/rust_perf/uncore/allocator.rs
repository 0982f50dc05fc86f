// SPDX-License-Identifier: GPL-2.0

//! Which counter counts which signal. This touches no hardware, so a scratch copy can tell
//! whether a group would fit.

use super::{
    Change,
    CounterSet,
    Request,
    Signal, //
};
use kernel::prelude::*;

#[derive(Default)]
pub(super) struct Allocator<S> {
    pub(super) signals: [S; CounterSet::CAPACITY],
    users: [u32; CounterSet::CAPACITY],
    /// Counters that have users.
    used: CounterSet,
    /// Counters that the hardware runs.
    programmed: CounterSet,
    /// Running counters whose signal is still the one in `signals`.
    pub(super) live: CounterSet,
}

impl<S: Signal> Allocator<S> {
    /// Takes a counter for each signal of `request`, or none at all.
    #[inline]
    pub(super) fn claim(&mut self, request: impl Request<Signal = S>) -> Option<CounterSet> {
        let mut claimed = CounterSet::EMPTY;
        for signal in request.signals() {
            let Some(counter) = self.counter_for(signal) else {
                self.release(claimed);
                return None;
            };
            self.users[counter] = self.users[counter].wrapping_add(1);
            self.used = self.used | CounterSet::only(counter);
            claimed = claimed | CounterSet::only(counter);
        }
        Some(claimed)
    }

    #[inline]
    fn counter_for(&mut self, signal: S) -> Option<usize> {
        for counter in self.used {
            if self.signals[counter] == signal {
                return Some(counter);
            }
            if self.signals[counter].conflicts_with(signal) {
                return None;
            }
        }

        // The perf core removes all events and adds them again just to enable one more. So give
        // an event back the counter that still runs for it, and take those of others last.
        let free = signal.counters() - self.used;
        if let Some(own) = (free & self.live).find(|&counter| self.signals[counter] == signal) {
            return Some(own);
        }
        let counter = (free - self.live).next().or({ free }.next())?;
        self.signals[counter] = signal;
        self.live = self.live - CounterSet::only(counter);
        Some(counter)
    }

    #[inline]
    pub(super) fn release(&mut self, counters: CounterSet) {
        for counter in counters {
            self.users[counter] = self.users[counter].wrapping_sub(1);
            if self.users[counter] == 0 {
                self.used = self.used - CounterSet::only(counter);
            }
        }
    }

    /// What the hardware has to do to run the used counters, or none of them if it is not
    /// `powered`. The caller must carry that out.
    #[inline]
    pub(super) fn commit(&mut self, powered: bool) -> Option<Change> {
        let after = if powered {
            self.used
        } else {
            CounterSet::EMPTY
        };
        let change = Change {
            before: self.programmed,
            kept: after & self.live,
            after,
        };
        (self.programmed, self.live) = (after, after);
        (change.before != after || change.kept != after).then_some(change)
    }
}

#[kunit_tests(rust_perf_allocator)]
mod tests {
    use super::*;

    /// Three counters for any signal. Those from 10 up share a filter, set to their tens digit.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Code(u8);

    impl Signal for Code {
        fn counters(self) -> CounterSet {
            CounterSet::range(1..4)
        }

        fn conflicts_with(self, other: Self) -> bool {
            self.0 >= 10 && other.0 >= 10 && self.0 / 10 != other.0 / 10
        }
    }

    #[derive(Clone, Copy)]
    struct Sum<const N: usize>([u8; N]);

    impl<const N: usize> Request for Sum<N> {
        type Signal = Code;

        fn signals(self) -> impl Iterator<Item = Code> {
            self.0.into_iter().map(Code)
        }
    }

    fn claim<const N: usize>(allocator: &mut Allocator<Code>, codes: [u8; N]) -> Option<u32> {
        allocator.claim(Sum(codes)).map(CounterSet::bits)
    }

    fn commit(allocator: &mut Allocator<Code>, powered: bool) -> Option<[u32; 3]> {
        let change = allocator.commit(powered)?;
        Some([change.before, change.kept, change.after].map(CounterSet::bits))
    }

    #[test]
    fn equal_signals_share_a_counter_until_the_last_leaves() {
        let a = &mut Allocator::default();
        assert_eq!(claim(a, [1, 2, 3]), Some(0b1110));
        assert_eq!(claim(a, [2]), Some(0b0100));
        a.release(CounterSet::only(2));
        assert_eq!(claim(a, [4]), None);
        a.release(CounterSet::only(2));
        assert_eq!(claim(a, [4]), Some(0b0100));
    }

    #[test]
    fn a_failed_claim_takes_nothing() {
        let a = &mut Allocator::default();
        assert_eq!(claim(a, [1, 2, 3, 4]), None);
        assert_eq!(commit(a, true), None);
        assert_eq!(claim(a, [5, 6, 7]), Some(0b1110));
    }

    #[test]
    fn a_running_counter_is_not_revived_against_a_conflict() {
        let a = &mut Allocator::default();
        assert_eq!(claim(a, [11]), Some(0b0010));
        a.commit(true);
        assert_eq!(claim(a, [21]), None);
        a.release(CounterSet::only(1));
        assert_eq!(claim(a, [21]), Some(0b0100));
        assert_eq!(claim(a, [11]), None);
        assert_eq!(commit(a, true), Some([0b0010, 0, 0b0100]));
    }

    #[test]
    fn rescheduling_keeps_counters_running() {
        let a = &mut Allocator::default();
        claim(a, [1, 2]);
        a.commit(true);
        a.release(CounterSet::range(1..3));
        assert_eq!(claim(a, [3]), Some(0b1000));
        assert_eq!(claim(a, [2]), Some(0b0100));
        assert_eq!(claim(a, [1]), Some(0b0010));
        assert_eq!(commit(a, true), Some([0b0110, 0b0110, 0b1110]));
        assert_eq!(commit(a, true), None);
    }

    #[test]
    fn a_counter_with_a_new_signal_is_not_kept() {
        let a = &mut Allocator::default();
        claim(a, [1, 2, 3]);
        a.commit(true);
        a.release(CounterSet::only(2));
        claim(a, [4]);
        assert_eq!(commit(a, true), Some([0b1110, 0b1010, 0b1110]));
    }

    #[test]
    fn nothing_runs_without_power() {
        let a = &mut Allocator::default();
        claim(a, [1]);
        a.commit(true);
        assert_eq!(commit(a, false), Some([0b0010, 0, 0]));
        claim(a, [2]);
        assert_eq!(commit(a, false), None);
        assert_eq!(commit(a, true), Some([0, 0, 0b0110]));
    }
}
