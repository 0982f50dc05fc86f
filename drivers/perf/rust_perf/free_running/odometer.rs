// SPDX-License-Identifier: GPL-2.0

//! Turning readings of a counter into growth.
//!
//! These are `core` atomics, because each operation on a kernel one is a function call. C code
//! never touches them.

use core::{
    cell::Cell,
    sync::atomic::{
        AtomicU64,
        Ordering::{
            Acquire,
            Relaxed,
            Release, //
        }, //
    }, //
};
use kernel::macros::kunit_tests;

/// Readings are kept in the top 60 bits of a word, which is the least width that a source may have.
/// They then wrap with the word, at 5 GHz every 7 years.
const SHIFT: u32 = 4;

/// Not part of any reading.
const STOPPED: u64 = 1;

/// A step back is a reset that nobody announced, and not years of growth.
#[inline]
fn growth(from: u64, to: u64) -> Option<u64> {
    let step = to.wrapping_sub(from);
    (step as i64 >= 0).then_some(step >> SHIFT)
}

pub(super) struct Odometer {
    /// The reading up to which an event has counted, with [`STOPPED`] while it does not count. That
    /// alone is no reading.
    last: AtomicU64,
    /// The event's downtime when it last started. Only `start` uses it.
    downtime: Cell<u64>,
}

impl Odometer {
    #[inline]
    pub(super) fn stopped() -> Self {
        Self {
            last: AtomicU64::new(STOPPED),
            downtime: Cell::new(0),
        }
    }

    /// If the event has had no downtime since it stopped, it goes on from there.
    #[inline]
    pub(super) fn start(&self, downtime: u64, read: impl FnOnce() -> Option<u64>) {
        if downtime == self.downtime.get() {
            let reading = self.last.load(Relaxed).wrapping_sub(STOPPED);
            if reading != 0 {
                return self.last.store(reading, Release);
            }
        }
        self.downtime.set(downtime);
        if let Some(value) = read() {
            self.last.store(value << SHIFT, Release);
        }
    }

    /// The growth since the last call. Of callers that race, one gets it, and the others nothing.
    #[inline]
    pub(super) fn advance(&self, read: impl FnOnce() -> Option<u64>) -> Option<u64> {
        // If it is stopped, this makes the exchange fail, which is cheaper than asking.
        let last = self.last.load(Acquire) & !STOPPED;
        let now = read()? << SHIFT;
        growth(
            self.last
                .compare_exchange(last, now, Release, Relaxed)
                .ok()?,
            now,
        )
    }

    /// The last of the growth.
    #[inline]
    pub(super) fn stop(&self, read: impl FnOnce() -> Option<u64>) -> Option<u64> {
        let last = Some(self.last.swap(STOPPED, Acquire)).filter(|last| last & STOPPED == 0)?;
        let now = read()? << SHIFT;
        self.last.store(now | STOPPED, Relaxed);
        growth(last, now)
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
        // SAFETY: The word is valid. It is written only while no other CPU is online. Unlike an
        // atomic load, this one becomes part of the addition.
        value.wrapping_add(unsafe { self.amount.as_ptr().read_volatile() })
    }

    pub(super) fn save(&self, value: Option<u64>) {
        let saved = value.map_or(STOPPED, |value| self.apply(value) << SHIFT);
        self.saved.store(saved, Relaxed);
    }

    pub(super) fn restore(&self, value: Option<u64>) {
        let saved = self.saved.load(Relaxed);
        if let Some(value) = value.filter(|_| saved != STOPPED) {
            self.amount
                .store((saved >> SHIFT).wrapping_sub(value), Relaxed);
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
        odometer.start(0, || Some(10));
        assert_eq!(odometer.advance(|| None), None);
        assert_eq!(odometer.advance(|| Some(17)), Some(7));
        assert_eq!(odometer.stop(|| Some(19)), Some(2));
        assert_eq!(odometer.advance(|| Some(20)), None);
        odometer.start(1, || Some(30));
        assert_eq!(odometer.advance(|| Some(33)), Some(3));
    }

    #[test]
    fn without_downtime_it_goes_on_from_a_reading_that_it_has() {
        let odometer = Odometer::stopped();
        odometer.start(7, || Some(10));
        assert_eq!(odometer.stop(|| Some(12)), Some(2));
        odometer.start(7, || Some(15));
        assert_eq!(odometer.advance(|| Some(16)), Some(4));
        assert_eq!(odometer.stop(|| None), None);
        odometer.start(7, || Some(20));
        assert_eq!(odometer.advance(|| Some(21)), Some(1));
    }

    #[test]
    fn a_wrap_is_growth_and_a_step_back_is_not() {
        let odometer = Odometer::stopped();
        odometer.start(0, || Some((1 << 60) - 2));
        assert_eq!(odometer.advance(|| Some(1000)), Some(1002));
        assert_eq!(odometer.advance(|| Some(3)), None);
        assert_eq!(odometer.advance(|| Some(4)), Some(1));
    }

    #[test]
    fn a_nested_reader_leaves_nothing_to_count_twice() {
        let (odometer, mut nested) = (Odometer::stopped(), None);
        odometer.start(0, || Some(0));
        let outer = odometer.advance(|| {
            nested = odometer.advance(|| Some(20));
            Some(10)
        });
        assert_eq!((nested, outer), (Some(20), None));
        assert_eq!(odometer.advance(|| Some(30)), Some(10));
    }
}
