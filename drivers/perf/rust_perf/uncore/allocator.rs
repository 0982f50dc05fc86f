// SPDX-License-Identifier: GPL-2.0

//! Which counter counts which signal. This touches no hardware, so a scratch copy can tell
//! whether a group would fit.

use super::{
    claim::Claim,
    Change,
    CounterSet,
    Request,
    Signal, //
};
use kernel::prelude::*;

/// # Invariants
///
/// No two counters in `used | live` have equal or conflicting signals.
#[derive(Default)]
pub(super) struct Allocator<S> {
    pub(super) signals: [S; CounterSet::CAPACITY],
    users: [u32; CounterSet::CAPACITY],
    /// Counters that have users.
    pub(super) used: CounterSet,
    /// Counters that the hardware runs.
    programmed: CounterSet,
    /// Those of them that a new user could take over as they are.
    pub(super) live: CounterSet,
}

impl<S: Signal> Allocator<S> {
    /// Takes a counter for each signal of `request`, or none at all. `hint` is what it had before.
    #[inline]
    pub(super) fn claim<R: Request<Signal = S>>(
        &mut self,
        request: R,
        hint: Claim<R>,
    ) -> Option<Claim<R>> {
        let mut claimed = Claim::default();
        for signal in request.signals() {
            let (known, mut hinted) = (self.used | self.live, hint.iter());
            let counter = hinted.find(|&at| known.contains(at) && self.signals[at] == signal);
            let Some(counter) = counter.or_else(|| self.counter_for(signal)) else {
                if !R::IS_SINGLE {
                    self.release(claimed);
                }
                return None;
            };
            self.users[counter] = self.users[counter].wrapping_add(1);
            self.used = self.used | CounterSet::only(counter);
            claimed.insert(counter);
        }
        Some(claimed)
    }

    #[inline]
    fn counter_for(&mut self, signal: S) -> Option<usize> {
        let mut conflicting = CounterSet::EMPTY;
        for counter in self.used | self.live {
            if self.signals[counter] == signal {
                return Some(counter);
            }
            if self.signals[counter].conflicts_with(signal) {
                conflicting = conflicting | CounterSet::only(counter);
            }
        }
        if !(conflicting & self.used).is_empty() {
            return None;
        }

        // The perf core removes all events and adds them again just to enable one more. So take a
        // live counter last: its event may be about to come back.
        let (free, live) = (signal.counters() - self.used, self.live - conflicting);
        let counter = (free - live).next().or({ free }.next())?;
        self.signals[counter] = signal;
        // INVARIANT: No signal was equal, and those that conflict are no longer live.
        self.live = live - CounterSet::only(counter);
        Some(counter)
    }

    #[inline]
    pub(super) fn release<R: Request>(&mut self, claim: Claim<R>) {
        for counter in claim.iter() {
            self.users[counter] = self.users[counter].wrapping_sub(1);
            if self.users[counter] == 0 {
                self.used = self.used - CounterSet::only(counter);
            }
        }
    }

    /// Whether every used counter is running already.
    #[inline]
    pub(super) fn is_served(&self) -> bool {
        (self.used - self.live).is_empty()
    }

    /// What the hardware has to do to run just the used counters, or none of them if it is not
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

        const IS_SINGLE: bool = N == 1;

        fn signals(self) -> impl Iterator<Item = Code> {
            self.0.into_iter().map(Code)
        }
    }

    fn claim<const N: usize>(allocator: &mut Allocator<Code>, codes: [u8; N]) -> Option<u32> {
        let claim = allocator.claim(Sum(codes), Claim::default())?;
        Some(claim.set().bits())
    }

    fn release(allocator: &mut Allocator<Code>, counters: &[usize]) {
        let mut claim = Claim::<Sum<4>>::default();
        counters.iter().for_each(|&counter| claim.insert(counter));
        allocator.release(claim);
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
        release(a, &[2]);
        assert_eq!(claim(a, [4]), None);
        release(a, &[2]);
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
        release(a, &[1]);
        assert_eq!(claim(a, [1, 21]), Some(0b0110));
        assert_eq!(claim(a, [11]), None);
        assert_eq!(commit(a, true), Some([0b0010, 0, 0b0110]));
    }

    #[test]
    fn rescheduling_keeps_counters_running() {
        let a = &mut Allocator::default();
        claim(a, [1, 2]);
        a.commit(true);
        release(a, &[1, 2]);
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
        release(a, &[2]);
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
