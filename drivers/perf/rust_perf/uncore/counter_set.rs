// SPDX-License-Identifier: GPL-2.0

//! Sets of counters.

use core::ops::{
    BitAnd,
    BitOr,
    Range,
    Sub, //
};

/// A set of counter numbers below [`Self::CAPACITY`]. It iterates in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CounterSet(u32);

impl CounterSet {
    /// How many counters a block can have.
    pub const CAPACITY: usize = Self::NUMBERS - 1;

    /// The last number is the layer's own.
    pub(super) const NUMBERS: usize = 16;

    /// No counters.
    pub const EMPTY: Self = Self(0);

    /// Just `counter`.
    #[inline]
    pub const fn only(counter: usize) -> Self {
        Self(1 << (counter % Self::NUMBERS))
    }

    /// The counters in `range`, which must not reach past [`Self::CAPACITY`].
    #[inline]
    pub const fn range(range: Range<usize>) -> Self {
        Self((1 << range.end) - (1 << range.start))
    }

    /// The set as a mask, with bit `n` for counter `n`.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether the set has no members.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `counter` is a member.
    #[inline]
    pub const fn contains(self, counter: usize) -> bool {
        self.0 & Self::only(counter).0 != 0
    }
}

impl Iterator for CounterSet {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        // The remainder changes nothing, but lets the compiler drop the callers' bounds checks.
        let lowest = self.0.trailing_zeros() as usize % Self::NUMBERS;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitOr for CounterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for CounterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for CounterSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
