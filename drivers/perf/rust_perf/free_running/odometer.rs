// SPDX-License-Identifier: GPL-2.0

//! Turning readings of a counter into growth.
//!
//! These are `core` atomics, because each operation on a kernel one is a function call. C code
//! never touches them.

use core::sync::atomic::{
    AtomicU64,
    Ordering::{
        AcqRel,
        Acquire,
        Relaxed,
        Release, //
    }, //
};
use kernel::macros::kunit_tests;

/// Readings are cut to the narrowest width that a source may have. At 5 GHz that wraps in 7 years.
const MASK: u64 = (1 << 60) - 1;

/// Not a reading.
const STOPPED: u64 = u64::MAX;

/// The reading up to which an event has counted.
pub(super) struct Odometer(AtomicU64);

impl Odometer {
    #[inline]
    pub(super) fn stopped() -> Self {
        Self(AtomicU64::new(STOPPED))
    }

    #[inline]
    pub(super) fn start(&self, value: u64) {
        self.0.store(value & MASK, Release);
    }

    #[inline]
    pub(super) fn stop(&self) {
        self.0.store(STOPPED, Release);
    }

    /// The growth since the last call. Of callers that race, each gets a part of its own.
    #[inline]
    pub(super) fn advance(&self, mut read: impl FnMut() -> Option<u64>) -> Option<u64> {
        let mut last = self.0.load(Acquire);
        while last != STOPPED {
            let now = read()? & MASK;
            match self.0.compare_exchange_weak(last, now, AcqRel, Acquire) {
                // A step back is a reset that nobody announced, and not years of growth.
                Ok(_) => return Some(now.wrapping_sub(last) & MASK).filter(|&by| by <= MASK / 2),
                Err(newer) => last = newer,
            }
        }
        None
    }
}

/// What makes a counter's readings go on from where they were before a sleep.
#[derive(Default)]
pub(super) struct Offset {
    amount: AtomicU64,
    saved: AtomicU64,
}

impl Offset {
    #[inline]
    pub(super) fn apply(&self, value: u64) -> u64 {
        value.wrapping_add(self.amount.load(Relaxed))
    }

    pub(super) fn save(&self, value: Option<u64>) {
        let saved = value.map_or(STOPPED, |value| self.apply(value) & MASK);
        self.saved.store(saved, Relaxed);
    }

    pub(super) fn restore(&self, value: Option<u64>) {
        let saved = self.saved.load(Relaxed);
        if let Some(value) = value.filter(|_| saved != STOPPED) {
            self.amount.store(saved.wrapping_sub(value), Relaxed);
        }
    }
}

#[kunit_tests(rust_perf_odometer)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_only_while_started() {
        let odometer = Odometer::stopped();
        assert_eq!(odometer.advance(|| Some(5)), None);
        odometer.start(10);
        assert_eq!(odometer.advance(|| None), None);
        assert_eq!(odometer.advance(|| Some(17)), Some(7));
        odometer.stop();
        assert_eq!(odometer.advance(|| Some(20)), None);
    }

    #[test]
    fn a_wrap_is_growth_and_a_step_back_is_not() {
        let odometer = Odometer::stopped();
        odometer.start((1 << 60) - 2);
        assert_eq!(odometer.advance(|| Some(1000)), Some(1002));
        assert_eq!(odometer.advance(|| Some(3)), None);
        assert_eq!(odometer.advance(|| Some(4)), Some(1));
    }

    #[test]
    fn a_nested_reader_takes_its_own_part() {
        let (odometer, mut readings, mut nested) =
            (Odometer::stopped(), [10, 30].into_iter(), None);
        odometer.start(0);
        let outer = odometer.advance(|| {
            nested = nested.or_else(|| odometer.advance(|| Some(20)));
            readings.next()
        });
        assert_eq!((nested, outer), (Some(20), Some(10)));
    }
}
