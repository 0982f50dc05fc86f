// SPDX-License-Identifier: GPL-2.0

//! The counting paths: who takes the lock of a [`Bank`], and what an event gets from it.

use super::{
    bank::Bank,
    claim::Claim,
    lock::{
        CpuLock,
        Guard, //
    },
    timer::Tick,
    Block,
    CounterSet,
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

pub(super) struct Engine<B: Block> {
    dev: ARef<Device>,
    bank: CpuLock<Bank<B>>,
}

impl<B: Block> Engine<B> {
    pub(super) fn new(block: B, dev: &Device) -> Self {
        let (dev, bank) = (dev.into(), CpuLock::new(Bank::new(block)));
        Self { dev, bank }
    }

    #[inline]
    pub(super) fn add<R>(&self, event: &Event<Tap<R>>, irqs: &IrqsOff) -> Result
    where
        R: Request<Signal = B::Signal>,
    {
        let (bank, tap) = (&mut *self.bank.lock_in_callback(irqs), event.data());
        let mut claim = tap.claim.get();
        if !bank.counters.reclaim(claim) {
            claim = bank.claim(tap.request).ok_or(EAGAIN)?;
            tap.claim.set(claim);
        }
        tap.counting.set(claim.set);
        tap.seen.set(bank.latched_total(claim));
        Ok(())
    }

    #[inline]
    pub(super) fn del<R: Request>(&self, event: &Event<Tap<R>>, irqs: &IrqsOff) {
        let (bank, tap) = (&mut *self.bank.lock_in_callback(irqs), event.data());
        let claim = tap.claim.get();
        bank.counters.release(claim);
        tap.counting.set(CounterSet::EMPTY);
        event.add_count(bank.latched_total(claim).wrapping_sub(tap.seen.get()));
    }

    /// A nested read leaves the count as it is, and a later one catches up.
    #[inline]
    pub(super) fn read<R: Request>(&self, event: &Event<Tap<R>>) {
        self.bank.unless_nested(move |bank| {
            let tap = event.data();
            if let Some(total) = bank.total(tap.claim.get(), tap.counting.get()) {
                event.add_count(total.wrapping_sub(tap.seen.replace(total)));
            }
        });
    }

    #[inline]
    pub(super) fn begin_group_read(&self, irqs: &IrqsOff) {
        let mut bank = self.bank.lock_in_callback(irqs);
        bank.read_all();
        bank.reading_group = true;
    }

    #[inline]
    pub(super) fn end_group_read(&self, irqs: &IrqsOff) {
        let mut bank = self.bank.lock_in_callback(irqs);
        if mem::take(&mut bank.reading_group) {
            Self::unlatch(bank);
        }
    }

    #[inline]
    pub(super) fn end_batch(&self, irqs: &IrqsOff) {
        Self::unlatch(self.bank.lock_in_callback(irqs));
    }

    #[inline]
    fn unlatch(mut bank: Guard<'_, Bank<B>>) {
        bank.unlatch();
        if bank.commit_due {
            Self::catch_up(bank);
        }
    }

    /// It takes the guard, so that callers need not save registers for it.
    #[inline(never)]
    fn catch_up(mut bank: Guard<'_, Bank<B>>) {
        bank.catch_up();
    }

    /// For a task, which need not be on the CPU of the events.
    ///
    /// # Safety
    ///
    /// The caller must be a task that is not inside a callback which runs with interrupts off.
    #[inline]
    pub(super) unsafe fn with_bank(&self, work: impl FnOnce(&mut Bank<B>)) {
        // SAFETY: The caller's promise passes on.
        unsafe { IrqsOff::during(|irqs| work(&mut self.bank.lock(irqs))) };
    }

    /// Returns whether the block had overflowed.
    pub(super) fn interrupt(&self, irqs: &IrqsOff) -> bool {
        let mut bank = self.bank.lock(irqs);
        let overflowed = bank.is_interrupting();
        if overflowed {
            bank.collect();
            self.report(bank);
        }
        overflowed
    }

    /// Only the timer and the interrupt may log: the callbacks can run under the scheduler's locks.
    #[inline]
    fn report(&self, mut bank: Guard<'_, Bank<B>>) {
        if let Some(cause) = bank.news() {
            drop(bank);
            dev_warn!(self.dev, "counts lost, since {}\n", cause);
        }
    }
}

impl<B: Block> Tick for Engine<B> {
    fn tick(&self, irqs: &IrqsOff) {
        let mut bank = self.bank.lock(irqs);
        bank.collect_soon();
        self.report(bank);
    }
}
