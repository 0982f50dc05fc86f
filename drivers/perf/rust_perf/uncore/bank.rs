// SPDX-License-Identifier: GPL-2.0

//! A block with its counters: when to read it, when to program it, and what to do if it fails.
//!
//! An event counts the growth of its counters' totals. So adding and removing events is only
//! bookkeeping, and the hardware changes once, at the end of the perf core's batch, if a new signal
//! is needed. A counter that has lost its last event runs on until the next change or tick, since
//! the event often comes back.

use super::{
    claim::Claim,
    counters::OVERRUNS,
    Block,
    CounterSet,
    Counters,
    Request, //
};
use core::mem;

pub(super) struct Bank<B: Block> {
    pub(super) counters: Counters<B::Signal>,
    block: B,
    /// The live counters, less those that events were added to or removed from in this batch. Those
    /// are not read again in it, so an event that is removed and added back misses nothing.
    readable: CounterSet,
    /// One pause has read all counters for this batch or group read.
    all_read: bool,
    pub(super) reading_group: bool,
    /// The end of this batch has a commit to make, and perhaps a collection.
    pub(super) commit_due: bool,
    collection_due: bool,
    suspended: bool,
    /// The block has been found stopped or reset.
    has_failed: bool,
    /// What the log has been told of: overflows, and failure.
    reported: [bool; 2],
}

impl<B: Block> Bank<B> {
    pub(super) fn new(block: B) -> Self {
        Self {
            counters: Counters::default(),
            block,
            readable: CounterSet::EMPTY,
            all_read: false,
            reading_group: false,
            commit_due: false,
            collection_due: false,
            suspended: false,
            has_failed: false,
            reported: [false; 2],
        }
    }

    #[inline(always)]
    pub(super) fn claim<R>(&mut self, request: Option<R>) -> Option<Claim<R>>
    where
        R: Request<Signal = B::Signal>,
    {
        let claim = self.counters.claim(request, self.readable)?;
        self.commit_due = true;
        Some(claim)
    }

    /// The total of `claim` for a reader, if it is `counting` on any counters.
    #[inline(always)]
    pub(super) fn total<R: Request>(
        &mut self,
        claim: Claim<R>,
        counting: CounterSet,
    ) -> Option<u64> {
        let stale = counting & self.readable;
        if stale.is_empty() || (B::READ_PAUSES && self.all_read) {
            return (!counting.is_empty()).then(|| self.counters.total(claim.iter()));
        }
        Some(self.fresh_total(claim, stale))
    }

    /// The total of `claim`, which then stays as it is until [`Self::unlatch`].
    #[inline]
    pub(super) fn latched_total<R: Request>(&mut self, claim: Claim<R>) -> u64 {
        let stale = claim.set & self.readable;
        if stale.is_empty() {
            return self.counters.total(claim.iter());
        }
        if B::READ_PAUSES {
            self.read_all();
        }
        self.readable = self.readable - stale;
        match B::READ_PAUSES {
            true => self.counters.total(claim.iter()),
            false => self.fresh_total(claim, stale),
        }
    }

    #[inline]
    fn fresh_total<R: Request>(&mut self, claim: Claim<R>, stale: CounterSet) -> u64 {
        let wanted = (claim.iter()).filter(|&at| R::IS_SINGLE || stale.contains(at));
        self.block.read(&mut self.counters, wanted);
        self.counters.total(claim.iter())
    }

    #[inline]
    pub(super) fn read_all(&mut self) {
        if !self.readable.is_empty() && !mem::replace(&mut self.all_read, true) {
            self.block.read(&mut self.counters, self.readable);
        }
    }

    #[inline]
    pub(super) fn unlatch(&mut self) {
        self.readable = self.counters.live;
        if B::READ_PAUSES {
            self.all_read = false;
        }
    }

    /// Does what was put off until the end of the batch.
    #[inline(always)]
    pub(super) fn catch_up(&mut self) {
        self.commit_due = false;
        match self.collection_due {
            true => self.collect(),
            false => self.commit(true),
        }
    }

    /// Stops the counters that have no event.
    #[inline(always)]
    pub(super) fn trim(&mut self) {
        self.counters.retire();
        self.commit(true);
    }

    /// Stops the block with its counts saved, or starts it again. Events can come and go meanwhile.
    pub(super) fn set_suspended(&mut self, suspended: bool) {
        self.collect();
        self.suspended = suspended;
        self.commit(true);
    }

    #[inline]
    pub(super) fn is_interrupting(&self) -> bool {
        let is_clocked = !self.counters.known.is_empty() && !self.suspended;
        is_clocked && self.block.is_interrupting()
    }

    /// Waits for the end of the batch if another CPU is between removing events and adding them
    /// back. They would miss what a collection adds to the totals meanwhile.
    #[inline]
    pub(super) fn collect_soon(&mut self) {
        match self.readable != self.counters.live || self.all_read {
            true => (self.commit_due, self.collection_due) = (true, true),
            false => self.collect(),
        }
    }

    /// A block that has failed is set up afresh. If that does not help, it rests until the next
    /// collection, so that reads do not take its junk for counts.
    #[inline(never)]
    pub(super) fn collect(&mut self) {
        self.collection_due = false;
        self.empty_counters();
        let starts_afresh = self.counters.live.is_empty();
        self.trim();
        if starts_afresh {
            self.empty_counters();
        }
    }

    #[inline]
    fn empty_counters(&mut self) {
        if !self.counters.live.is_empty() && self.block.collect(&mut self.counters).is_err() {
            self.give_up();
        }
    }

    #[cold]
    #[inline(never)]
    fn give_up(&mut self) {
        self.counters.overrun();
        self.has_failed = true;
        self.commit(false);
    }

    #[inline(always)]
    fn commit(&mut self, run: bool) {
        let change = self.counters.commit(run && !self.suspended);
        self.readable = self.counters.live;
        if let Some(change) = change {
            self.block.program(&mut self.counters, change);
        }
    }

    /// Why counts were lost, the first time for each cause.
    #[inline]
    pub(super) fn news(&mut self) -> Option<&'static str> {
        let is_new = self.counters.total(CounterSet::only(OVERRUNS)) != 0
            && !mem::replace(&mut self.reported[usize::from(self.has_failed)], true);
        is_new.then_some(match self.has_failed {
            true => "the block has stopped or been reset: check its clock, power and firmware",
            false => "a counter overflowed: something kept the timer from running in time",
        })
    }
}
