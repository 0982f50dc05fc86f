// SPDX-License-Identifier: GPL-2.0

//! The counting paths: all that runs with interrupts off.
//!
//! An event counts the growth of its counters' totals. So adding and removing events is only
//! bookkeeping, and the hardware changes once, at the end of the perf core's batch.

use super::{
    lock::CpuLock,
    timer::Tick,
    Block,
    CounterSet,
    Counters, //
};
use crate::{
    context::IrqsOff,
    event::Event, //
};
use core::cell::Cell;
use kernel::{
    cpu::CpuId,
    prelude::*, //
};

/// What is kept with an event. Only its own [`Engine`] gets to see it.
pub(super) struct Tap<R> {
    pub(super) request: R,
    /// Empty while the event is not counting.
    counters: Cell<CounterSet>,
    /// The total of `counters` when the count was last brought up to date.
    seen: Cell<u64>,
}

// SAFETY: The cells are used only in this file, under the lock of the event's one engine.
unsafe impl<R: Sync> Sync for Tap<R> {}

impl<R> Tap<R> {
    #[inline]
    pub(super) fn new(request: R) -> Self {
        Self {
            request,
            counters: Cell::default(),
            seen: Cell::default(),
        }
    }
}

#[derive(Default)]
struct State<S> {
    counters: Counters<S>,
    /// Counters that were read in this batch or group read. They are not read again in it, so an
    /// event that is removed and added back misses nothing.
    latched: CounterSet,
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
        let (state, tap) = (&mut *self.state.lock(event.cpu(), irqs), event.data());
        let counters = state.counters.allocator.claim(tap.request).ok_or(EAGAIN)?;
        self.latch(state, counters);
        tap.counters.set(counters);
        tap.seen.set(state.counters.total(counters));
        Ok(())
    }

    #[inline]
    pub(super) fn del(&self, event: &Event<Tap<B::Request>>, irqs: &IrqsOff) {
        let (state, tap) = (&mut *self.state.lock(event.cpu(), irqs), event.data());
        let counters = tap.counters.take();
        self.latch(state, counters);
        event.add_count(state.counters.total(counters).wrapping_sub(tap.seen.take()));
        state.counters.allocator.release(counters);
    }

    #[inline]
    pub(super) fn read(&self, event: &Event<Tap<B::Request>>) {
        // A nested read leaves the count as it is, and a later one catches up.
        let Some(mut state) = self.state.lock_unless_nested(event.cpu()) else {
            return;
        };
        let tap = event.data();
        self.refresh(&mut state, tap.counters.get());
        let total = state.counters.total(tap.counters.get());
        event.add_count(total.wrapping_sub(tap.seen.replace(total)));
    }

    #[inline]
    pub(super) fn begin_group_read(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(CpuId::current(), irqs);
        self.latch(state, state.counters.running());
        state.reading_group = true;
    }

    #[inline]
    pub(super) fn end_group_read(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(CpuId::current(), irqs);
        if state.reading_group {
            state.reading_group = false;
            state.latched = CounterSet::EMPTY;
        }
    }

    #[inline]
    pub(super) fn end_batch(&self, irqs: &IrqsOff) {
        self.commit(&mut self.state.lock(CpuId::current(), irqs));
    }

    /// Stops the block with its counts saved, or starts it again. Events can come and go meanwhile.
    pub(super) fn set_suspended(&self, suspended: bool, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(CpuId::current(), irqs);
        self.latch(state, state.counters.running());
        state.suspended = suspended;
        self.commit(state);
    }

    #[inline]
    fn refresh(&self, state: &mut State<B::Signal>, wanted: CounterSet) {
        let stale = (wanted & state.counters.running()) - state.latched;
        if !stale.is_empty() {
            self.block.read(&mut state.counters, stale);
        }
    }

    #[inline]
    fn latch(&self, state: &mut State<B::Signal>, mut wanted: CounterSet) {
        if B::READ_PAUSES && !(wanted & state.counters.running()).is_empty() {
            wanted = state.counters.running();
        }
        self.refresh(state, wanted);
        state.latched = state.latched | wanted;
    }

    #[inline]
    fn commit(&self, state: &mut State<B::Signal>) {
        state.latched = CounterSet::EMPTY;
        if let Some(change) = state.counters.allocator.commit(!state.suspended) {
            self.block.program(&mut state.counters, change);
        }
    }
}

impl<B: Block> Tick for Engine<B> {
    fn tick(&self, irqs: &IrqsOff) {
        let state = &mut *self.state.lock(CpuId::current(), irqs);
        if !state.counters.running().is_empty() {
            self.block.collect(&mut state.counters);
        }
    }
}
