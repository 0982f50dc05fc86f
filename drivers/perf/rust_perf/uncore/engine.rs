// SPDX-License-Identifier: GPL-2.0

//! The counting paths: all that runs with interrupts off.
//!
//! An event counts the growth of its counters' totals. So adding and removing events is only
//! bookkeeping, and the hardware changes once, at the end of the perf core's batch, if a new signal
//! is needed. A counter that has lost its last event runs on until the next change or tick, since
//! the event often comes back.

use super::{
    claim::Claim,
    lock::CpuLock,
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
use core::cell::Cell;
use kernel::prelude::*;

/// What is kept with an event. Only its own [`Engine`] gets to see it.
pub(super) struct Tap<R> {
    pub(super) request: R,
    /// Released while the event is not counting.
    claim: Cell<Claim<R>>,
    /// The total of the claimed counters when the count was last brought up to date.
    seen: Cell<u64>,
}

// SAFETY: The cells are used only in this file, under the lock of the event's one engine.
unsafe impl<R: Sync> Sync for Tap<R> {}

impl<R> Tap<R> {
    #[inline]
    pub(super) fn new(request: R) -> Self {
        Self {
            request,
            claim: Cell::default(),
            seen: Cell::default(),
        }
    }
}

#[derive(Default)]
struct State<S> {
    counters: Counters<S>,
    /// The live counters, less those that were read in this batch or group read. Those are not read
    /// again in it, so an event that is removed and added back misses nothing.
    readable: CounterSet,
    reading_group: bool,
    suspended: bool,
}

pub(super) struct Engine<B: Block> {
    pub(super) block: B,
    state: CpuLock<State<B::Signal>>,
}

impl<B: Block> Engine<B> {
    pub(super) fn new(block: B) -> Self {
        let state = CpuLock::new(State::default());
        Self { block, state }
    }

    #[inline]
    pub(super) fn add(&self, event: &Event<Tap<B::Request>>, irqs: &IrqsOff) -> Result {
        let (state, tap) = (&mut *self.state.lock_in_callback(irqs), event.data());
        let claim = (state.counters.allocator).claim(tap.request, tap.claim.get());
        let claim = claim.ok_or(EAGAIN)?;
        // A counter that has just been given a new signal still runs for the old one.
        state.readable = state.readable & state.counters.allocator.live;
        tap.claim.set(claim);
        tap.seen.set(self.latched_total(state, claim));
        Ok(())
    }

    #[inline]
    pub(super) fn del(&self, event: &Event<Tap<B::Request>>, irqs: &IrqsOff) {
        let (state, tap) = (&mut *self.state.lock_in_callback(irqs), event.data());
        let claim = tap.claim.get();
        let total = self.latched_total(state, claim);
        event.add_count(total.wrapping_sub(tap.seen.get()));
        state.counters.allocator.release(claim);
        tap.claim.set(claim.released());
    }

    /// A nested read leaves the count as it is, and a later one catches up.
    #[inline]
    pub(super) fn read(&self, event: &Event<Tap<B::Request>>) {
        self.state.unless_nested(move |state| {
            let (tap, claim) = (event.data(), event.data().claim.get());
            if self.refresh(state, claim) || !claim.set().is_empty() {
                let total = state.counters.total(claim.iter());
                event.add_count(total.wrapping_sub(tap.seen.replace(total)));
            }
        });
    }

    #[inline]
    pub(super) fn begin_group_read(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock_in_callback(irqs);
        self.latch(state, state.counters.running());
        state.reading_group = true;
    }

    #[inline]
    pub(super) fn end_group_read(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock_in_callback(irqs);
        if state.reading_group {
            state.reading_group = false;
            state.readable = state.counters.allocator.live;
        }
    }

    #[inline]
    pub(super) fn end_batch(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock_in_callback(irqs);
        state.readable = state.counters.allocator.live;
        if !state.counters.allocator.is_served() {
            self.commit(state);
        }
    }

    /// Stops the counters that have no event.
    pub(super) fn trim(&self, irqs: &IrqsOff) {
        self.commit(&mut self.state.lock(irqs));
    }

    /// Returns whether the block had overflowed. One that is at rest may have no clock to ask it by.
    pub(super) fn interrupt(&self, irqs: &IrqsOff) -> bool {
        let state = &mut *self.state.lock(irqs);
        let overflowed = !state.counters.allocator.live.is_empty() && self.block.is_interrupting();
        if overflowed {
            self.collect(state);
        }
        overflowed
    }

    /// Stops the block with its counts saved, or starts it again. Events can come and go meanwhile.
    pub(super) fn set_suspended(&self, suspended: bool, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(irqs);
        self.latch(state, state.counters.running());
        state.suspended = suspended;
        self.commit(state);
    }

    /// Returns whether there was anything to read.
    #[inline]
    fn refresh(&self, state: &mut State<B::Signal>, claim: Claim<B::Request>) -> bool {
        let stale = claim.set() & state.readable;
        if !stale.is_empty() {
            let wanted = (claim.iter()).filter(|&at| B::Request::IS_SINGLE || stale.contains(at));
            self.block.read(&mut state.counters, wanted);
        }
        !stale.is_empty()
    }

    #[inline]
    fn latched_total(&self, state: &mut State<B::Signal>, claim: Claim<B::Request>) -> u64 {
        if B::READ_PAUSES && !(claim.set() & state.readable).is_empty() {
            self.latch(state, state.readable);
        }
        if self.refresh(state, claim) {
            state.readable = state.readable - claim.set();
        }
        state.counters.total(claim.iter())
    }

    #[inline]
    fn latch(&self, state: &mut State<B::Signal>, counters: CounterSet) {
        if !(counters & state.readable).is_empty() {
            self.block
                .read(&mut state.counters, counters & state.readable);
            state.readable = state.readable - counters;
        }
    }

    #[inline(never)]
    fn commit(&self, state: &mut State<B::Signal>) {
        let change = state.counters.allocator.commit(!state.suspended);
        state.readable = state.counters.allocator.live;
        if let Some(change) = change {
            self.block.program(&mut state.counters, change);
        }
    }

    fn collect(&self, state: &mut State<B::Signal>) {
        self.commit(state);
        if !state.counters.running().is_empty() {
            self.block.collect(&mut state.counters);
        }
    }
}

impl<B: Block> Tick for Engine<B> {
    fn tick(&self, irqs: &IrqsOff) {
        self.collect(&mut self.state.lock(irqs));
    }
}
