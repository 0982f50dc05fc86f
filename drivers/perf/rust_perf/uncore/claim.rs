// SPDX-License-Identifier: GPL-2.0

//! The counters that one event holds.

use super::{
    CounterSet,
    Request, //
};
use core::marker::PhantomData;

/// A set of counters that knows from `R` whether it has just one member. If so, loops over it
/// compile away.
#[derive(Clone, Copy)]
pub(super) struct Claim<R> {
    set: CounterSet,
    latest: u8,
    request: PhantomData<R>,
}

impl<R> Default for Claim<R> {
    #[inline]
    fn default() -> Self {
        Self {
            set: CounterSet::EMPTY,
            latest: 0,
            request: PhantomData,
        }
    }
}

impl<R: Request> Claim<R> {
    #[inline]
    pub(super) fn insert(&mut self, counter: usize) {
        self.set = self.set | CounterSet::only(counter);
        self.latest = counter as u8;
    }

    /// Holds nothing, but still says which counter a single signal is likely to get next.
    #[inline]
    pub(super) fn released(self) -> Self {
        let set = CounterSet::EMPTY;
        Self { set, ..self }
    }

    #[inline]
    pub(super) fn set(self) -> CounterSet {
        self.set
    }

    /// For a single signal this yields the latest counter, even if the claim is empty.
    #[inline]
    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        let single = R::IS_SINGLE.then_some(usize::from(self.latest) % CounterSet::CAPACITY);
        let many = (!R::IS_SINGLE).then_some(self.set).unwrap_or_default();
        Iterator::chain(single.into_iter(), many)
    }
}
