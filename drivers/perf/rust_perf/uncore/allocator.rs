// SPDX-License-Identifier: GPL-2.0

//! Which counter counts which signal. This touches no hardware, so a scratch copy can tell
//! whether a group would fit.

use super::{
    claim::Claim,
    counters::OVERRUNS,
    Change,
    CounterSet,
    Counters,
    Request,
    Signal, //
};
use kernel::prelude::*;

impl<S: Signal> Counters<S> {
    /// Takes a counter for each signal of `request`, or none at all. No request means `overruns`.
    ///
    /// The perf core removes all events and adds them again just to enable one more. So of the known
    /// counters the `spare` ones go first: the events of the others may be about to come back.
    #[inline(always)]
    pub(super) fn claim<R: Request<Signal = S>>(
        &mut self,
        request: Option<R>,
        spare: CounterSet,
    ) -> Option<Claim<R>> {
        let mut claim = Claim::default();
        let Some(request) = request else {
            claim.insert(OVERRUNS);
            return Some(claim);
        };
        for signal in request.signals() {
            let Some(counter) = self.counter_for(signal, spare) else {
                if !R::IS_SINGLE {
                    self.release(claim);
                }
                return None;
            };
            self.count_users(counter, 1);
            claim.insert(counter);
        }
        claim.generation = self.generation;
        Some(claim)
    }

    /// Takes the counters of a released `claim` again, if they are sure to have the same signals.
    #[inline]
    pub(super) fn reclaim<R: Request>(&mut self, claim: Claim<R>) -> bool {
        let unchanged = claim.generation == self.generation;
        if unchanged {
            (claim.iter()).for_each(|counter| self.count_users(counter, 1));
        }
        unchanged
    }

    #[inline]
    pub(super) fn release<R: Request>(&mut self, claim: Claim<R>) {
        (claim.iter()).for_each(|counter| self.count_users(counter, -1));
    }

    #[inline]
    fn count_users(&mut self, counter: usize, change: i32) {
        let users = &mut self.at(counter).users;
        *users = users.wrapping_add_signed(change);
    }

    /// Loops over all counters unroll, which makes them cheaper than loops over a set.
    #[inline(always)]
    fn busy(&mut self) -> CounterSet {
        let busy = (0..S::COUNTERS).filter(|&counter| self.at(counter).users != 0);
        busy.fold(CounterSet::EMPTY, |set, counter| {
            set | CounterSet::only(counter)
        })
    }

    #[inline(always)]
    fn counter_for(&mut self, signal: S, spare: CounterSet) -> Option<usize> {
        let is_equal =
            |&counter: &usize| self.signal(counter) == signal && self.known.contains(counter);
        if let Some(counter) = (0..S::COUNTERS).find(is_equal) {
            return Some(counter);
        }
        let busy = self.busy();
        let shared = signal.shared();
        let conflicting = match shared {
            Some(value) if value != self.shared => self.sharing,
            _ => CounterSet::EMPTY,
        };
        if !(conflicting & busy).is_empty() {
            return None;
        }

        let (mut free, known) = (signal.counters() - busy, self.known - conflicting);
        let counter = ((free - known).next())
            .or_else(|| (free & spare).next())
            .or_else(|| free.next())?;
        let only = CounterSet::only(counter);
        // INVARIANT: No signal was equal, and those that conflict are no longer known.
        self.forget(conflicting | only);
        (self.at(counter).signal, self.known) = (signal, self.known | only);
        if let Some(value) = shared {
            (self.shared, self.sharing) = (value, self.sharing | only);
        }
        Some(counter)
    }

    #[inline]
    fn forget(&mut self, counters: CounterSet) {
        if !(self.known & counters).is_empty() {
            self.generation = self.generation.wrapping_add(1);
            self.known = self.known - counters;
            self.live = self.live - counters;
            self.sharing = self.sharing - counters;
        }
    }

    /// Has the next commit stop the counters that have no users.
    #[inline]
    pub(super) fn retire(&mut self) {
        let idle = self.known - self.busy();
        self.forget(idle);
    }

    /// What the hardware has to do to run just the known counters, or none of them if it is not to
    /// `run`. The caller must carry that out.
    #[inline]
    pub(super) fn commit(&mut self, run: bool) -> Option<Change> {
        let after = if run { self.known } else { CounterSet::EMPTY };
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
        const COUNTERS: usize = 4;

        fn counters(self) -> CounterSet {
            CounterSet::range(1..4)
        }

        fn shared(self) -> Option<u32> {
            (self.0 >= 10).then_some(u32::from(self.0 / 10))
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

    fn claim<const N: usize>(counters: &mut Counters<Code>, codes: [u8; N]) -> Option<u32> {
        let claim = counters.claim(Some(Sum(codes)), CounterSet::EMPTY)?;
        Some(claim.set.bits())
    }

    fn release(counters: &mut Counters<Code>, numbers: &[usize]) {
        let mut claim = Claim::<Sum<4>>::default();
        numbers.iter().for_each(|&counter| claim.insert(counter));
        counters.release(claim);
    }

    fn commit(counters: &mut Counters<Code>, powered: bool) -> Option<[u32; 3]> {
        counters.retire();
        let change = counters.commit(powered)?;
        Some([change.before, change.kept, change.after].map(CounterSet::bits))
    }

    #[test]
    fn equal_signals_share_a_counter_until_the_last_leaves() {
        let a = &mut Counters::default();
        assert_eq!(claim(a, [1, 2, 3]), Some(0b1110));
        assert_eq!(claim(a, [2]), Some(0b0100));
        release(a, &[2]);
        assert_eq!(claim(a, [4]), None);
        release(a, &[2]);
        assert_eq!(claim(a, [4]), Some(0b0100));
    }

    #[test]
    fn a_failed_claim_takes_nothing() {
        let a = &mut Counters::default();
        assert_eq!(claim(a, [1, 2, 3, 4]), None);
        assert_eq!(commit(a, true), None);
        assert_eq!(claim(a, [5, 6, 7]), Some(0b1110));
    }

    #[test]
    fn a_running_counter_is_not_revived_against_a_conflict() {
        let a = &mut Counters::default();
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
        let a = &mut Counters::default();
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
    fn a_spare_counter_goes_before_one_whose_event_may_return() {
        let a = &mut Counters::default();
        claim(a, [1, 2, 3]);
        a.commit(true);
        release(a, &[1, 2, 3]);
        a.claim(Some(Sum([4])), CounterSet::only(3));
        claim(a, [1, 2]);
        assert_eq!(commit(a, true), Some([0b1110, 0b0110, 0b1110]));
    }

    #[test]
    fn a_counter_with_a_new_signal_is_not_kept() {
        let a = &mut Counters::default();
        claim(a, [1, 2, 3]);
        a.commit(true);
        release(a, &[2]);
        claim(a, [4]);
        assert_eq!(commit(a, true), Some([0b1110, 0b1010, 0b1110]));
    }

    #[test]
    fn a_claim_is_void_once_its_counter_has_stopped_or_changed() {
        let spoilers: [fn(&mut Counters<Code>); 3] = [
            |a| a.retire(),
            |a| _ = claim(a, [21]),
            |a| _ = claim(a, [1, 2, 3]),
        ];
        for spoil in spoilers {
            let a = &mut Counters::default();
            assert!(!a.reclaim(Claim::<Sum<1>>::default()));
            let held = a
                .claim(Some(Sum([11])), CounterSet::EMPTY)
                .unwrap_or_default();
            a.release(held);
            assert!(a.reclaim(held));
            a.release(held);
            spoil(a);
            assert!(!a.reclaim(held));
        }
    }

    #[test]
    fn nothing_runs_without_power() {
        let a = &mut Counters::default();
        claim(a, [1]);
        a.commit(true);
        assert_eq!(commit(a, false), Some([0b0010, 0, 0]));
        claim(a, [2]);
        assert_eq!(commit(a, false), None);
        assert_eq!(commit(a, true), Some([0, 0, 0b0110]));
    }
}
