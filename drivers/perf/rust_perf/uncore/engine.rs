// SPDX-License-Identifier: GPL-2.0

//! The counting paths: all that runs with interrupts off.
//!
//! An event counts the growth of its counters' totals. So adding and removing events is only
//! bookkeeping, and the hardware changes once, at the end of the perf core's batch, if a new signal
//! is needed. A counter that has lost its last event runs on until the next change or tick, since
//! the event often comes back.

use super::{
    claim::Claim,
    counters::OVERRUNS,
    lock::{
        CpuLock,
        Guard, //
    },
    timer::Tick,
    Block,
    CounterSet,
    Counters,
    Request, //
};
use crate::{
    context::IrqsOff,
    event::Event, //
};
use core::{
    cell::Cell,
    mem, //
};
use kernel::{
    device::Device,
    prelude::*,
    sync::aref::ARef, //
};

/// What is kept with an event. Only its own [`Engine`] gets to see it.
pub(super) struct Tap<R> {
    /// None for `overruns`.
    pub(super) request: Option<R>,
    claim: Cell<Claim<R>>,
    /// The claimed counters, or none while the event is not counting.
    counting: Cell<CounterSet>,
    /// Their total when the count was last brought up to date.
    seen: Cell<u64>,
}

// SAFETY: The cells are used only in this file, under the lock of the event's one engine.
unsafe impl<R: Sync> Sync for Tap<R> {}

impl<R> Tap<R> {
    #[inline]
    pub(super) fn new(request: Option<R>) -> Self {
        Self {
            request,
            claim: Cell::default(),
            counting: Cell::default(),
            seen: Cell::default(),
        }
    }
}

#[derive(Default)]
struct State<S> {
    counters: Counters<S>,
    /// The live counters, less those that events were added to or removed from in this batch. Those
    /// are not read again in it, so an event that is removed and added back misses nothing.
    readable: CounterSet,
    /// One pause has read all counters for this batch or group read.
    all_read: bool,
    /// The end of this batch has a commit to make, and perhaps a collection.
    commit_due: bool,
    collection_due: bool,
    reading_group: bool,
    suspended: bool,
    /// The block has been found stopped or reset.
    has_failed: bool,
    /// What the log has been told of: overflows, and failure.
    reported: [bool; 2],
}

type Locked<'a, B> = Guard<'a, State<<B as Block>::Signal>>;

pub(super) struct Engine<B: Block> {
    pub(super) block: B,
    dev: ARef<Device>,
    state: CpuLock<State<B::Signal>>,
}

impl<B: Block> Engine<B> {
    pub(super) fn new(block: B, dev: &Device) -> Self {
        let (dev, state) = (dev.into(), CpuLock::new(State::default()));
        Self { block, dev, state }
    }

    #[inline]
    pub(super) fn add(&self, event: &Event<Tap<B::Request>>, irqs: &IrqsOff) -> Result {
        let (state, tap) = (&mut *self.state.lock_in_callback(irqs), event.data());
        let mut claim = tap.claim.get();
        if !state.counters.reclaim(claim) {
            claim = (state.counters.claim(tap.request, state.readable)).ok_or(EAGAIN)?;
            tap.claim.set(claim);
            state.commit_due = true;
        }
        tap.counting.set(claim.set);
        tap.seen.set(self.latched_total(state, claim));
        Ok(())
    }

    #[inline]
    pub(super) fn del(&self, event: &Event<Tap<B::Request>>, irqs: &IrqsOff) {
        let (state, tap) = (&mut *self.state.lock_in_callback(irqs), event.data());
        let claim = tap.claim.get();
        state.counters.release(claim);
        tap.counting.set(CounterSet::EMPTY);
        let total = self.latched_total(state, claim);
        event.add_count(total.wrapping_sub(tap.seen.get()));
    }

    /// A nested read leaves the count as it is, and a later one catches up.
    #[inline]
    pub(super) fn read(&self, event: &Event<Tap<B::Request>>) {
        self.state.unless_nested(move |state| {
            let tap = event.data();
            let (claim, counting) = (tap.claim.get(), tap.counting.get());
            let catch_up =
                |total: u64| event.add_count(total.wrapping_sub(tap.seen.replace(total)));
            let stale = counting & state.readable;
            let is_latched = stale.is_empty() || (B::READ_PAUSES && state.all_read);
            if !is_latched {
                catch_up(self.fresh_total(state, claim, stale));
            } else if !counting.is_empty() {
                catch_up(state.counters.total(claim.iter()));
            }
        });
    }

    #[inline]
    pub(super) fn begin_group_read(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock_in_callback(irqs);
        self.read_all(state);
        state.reading_group = true;
    }

    #[inline]
    pub(super) fn end_group_read(&self, irqs: &IrqsOff) {
        let mut state = self.state.lock_in_callback(irqs);
        if mem::take(&mut state.reading_group) {
            self.unlatch(state);
        }
    }

    #[inline]
    pub(super) fn end_batch(&self, irqs: &IrqsOff) {
        self.unlatch(self.state.lock_in_callback(irqs));
    }

    /// Stops the counters that have no event.
    #[inline]
    pub(super) fn trim(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(irqs);
        state.counters.retire();
        self.commit(state, true);
    }

    /// Returns whether the block had overflowed.
    pub(super) fn interrupt(&self, irqs: &IrqsOff) -> bool {
        let mut state = self.state.lock(irqs);
        let is_clocked = !state.counters.known.is_empty() && !state.suspended;
        let overflowed = is_clocked && self.block.is_interrupting();
        if overflowed {
            self.collect(&mut state);
            self.report(state);
        }
        overflowed
    }

    /// Stops the block with its counts saved, or starts it again. Events can come and go meanwhile.
    pub(super) fn set_suspended(&self, suspended: bool, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(irqs);
        self.collect(state);
        state.suspended = suspended;
        self.commit(state, true);
    }

    /// The total of `claim`, of which `stale` are read first.
    #[inline]
    fn fresh_total(
        &self,
        state: &mut State<B::Signal>,
        claim: Claim<B::Request>,
        stale: CounterSet,
    ) -> u64 {
        let wanted = (claim.iter()).filter(|&at| B::Request::IS_SINGLE || stale.contains(at));
        self.block.read(&mut state.counters, wanted);
        state.counters.total(claim.iter())
    }

    #[inline]
    fn latched_total(&self, state: &mut State<B::Signal>, claim: Claim<B::Request>) -> u64 {
        let stale = claim.set & state.readable;
        if stale.is_empty() {
            return state.counters.total(claim.iter());
        }
        if B::READ_PAUSES {
            self.read_all(state);
        }
        state.readable = state.readable - stale;
        match B::READ_PAUSES {
            true => state.counters.total(claim.iter()),
            false => self.fresh_total(state, claim, stale),
        }
    }

    #[inline]
    fn read_all(&self, state: &mut State<B::Signal>) {
        if !state.readable.is_empty() && !mem::replace(&mut state.all_read, true) {
            self.block.read(&mut state.counters, state.readable);
        }
    }

    #[inline]
    fn unlatch(&self, mut state: Locked<'_, B>) {
        state.readable = state.counters.live;
        if B::READ_PAUSES {
            state.all_read = false;
        }
        if state.commit_due {
            self.catch_up(state);
        }
    }

    #[inline(never)]
    fn catch_up(&self, mut state: Locked<'_, B>) {
        state.commit_due = false;
        match state.collection_due {
            true => self.collect(&mut state),
            false => self.commit(&mut state, true),
        }
    }

    #[inline(always)]
    fn commit(&self, state: &mut State<B::Signal>, run: bool) {
        let change = state.counters.commit(run && !state.suspended);
        state.readable = state.counters.live;
        if let Some(change) = change {
            self.block.program(&mut state.counters, change);
        }
    }

    /// A block that has failed is set up afresh. If that does not help, it rests until the next
    /// collection, so that reads do not take its junk for counts.
    #[inline(never)]
    fn collect(&self, state: &mut State<B::Signal>) {
        state.collection_due = false;
        self.empty_counters(state);
        let starts_afresh = state.counters.live.is_empty();
        state.counters.retire();
        self.commit(state, true);
        if starts_afresh {
            self.empty_counters(state);
        }
    }

    #[inline]
    fn empty_counters(&self, state: &mut State<B::Signal>) {
        if !state.counters.live.is_empty() && self.block.collect(&mut state.counters).is_err() {
            self.give_up(state);
        }
    }

    #[cold]
    #[inline(never)]
    fn give_up(&self, state: &mut State<B::Signal>) {
        state.counters.overrun();
        state.has_failed = true;
        self.commit(state, false);
    }

    /// Only the timer and the interrupt may log: the callbacks can run under the scheduler's locks.
    #[inline]
    fn report(&self, mut state: Locked<'_, B>) {
        if state.counters.total(CounterSet::only(OVERRUNS)) == 0 {
            return;
        }
        let has_failed = state.has_failed;
        if !mem::replace(&mut state.reported[usize::from(has_failed)], true) {
            drop(state);
            let cause = match has_failed {
                true => "the block has stopped or been reset: check its clock, power and firmware",
                false => "a counter overflowed: something kept the timer from running in time",
            };
            dev_warn!(self.dev, "counts lost, since {}\n", cause);
        }
    }
}

impl<B: Block> Tick for Engine<B> {
    fn tick(&self, irqs: &IrqsOff) {
        let mut state = self.state.lock(irqs);
        // Another CPU is between removing events and adding them back. They would miss what a
        // collection adds to the totals meanwhile.
        if state.readable != state.counters.live || state.all_read {
            (state.commit_due, state.collection_due) = (true, true);
            return;
        }
        self.collect(&mut state);
        self.report(state);
    }
}
