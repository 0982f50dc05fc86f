// SPDX-License-Identifier: GPL-2.0

//! The counters that one event holds, or held last.

use super::{
    CounterSet,
    Request, //
};
use core::marker::PhantomData;

/// A set of counters that knows from `R` whether it has just one member. If so, loops over it
/// compile away.
#[derive(Clone, Copy)]
pub(super) struct Claim<R> {
    /// The generation in which the counters had the event's signals.
    pub(super) generation: u64,
    pub(super) set: CounterSet,
    latest: u32,
    request: PhantomData<R>,
}

impl<R> Default for Claim<R> {
    #[inline]
    fn default() -> Self {
        Self {
            generation: u64::MAX,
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
        self.latest = counter as u32;
    }

    /// The claim must not be empty.
    #[inline]
    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        let single = R::IS_SINGLE.then_some(self.latest as usize);
        let many = (!R::IS_SINGLE).then_some(self.set).unwrap_or_default();
        Iterator::chain(single.into_iter(), many)
    }
}
