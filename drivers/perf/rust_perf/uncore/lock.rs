// SPDX-License-Identifier: GPL-2.0

//! A raw spinlock that knows who holds it.
//!
//! A read can interrupt the holder, and must then give up. It can also meet the timer on another
//! CPU, and must then wait, or users would get a stale count. `raw_spin_trylock()` cannot tell
//! the two apart.
//!
//! The lock word is a `core` atomic, because each operation on a kernel one is a function call
//! that costs about as much as the read that it protects. C code never touches the word.

use crate::context::IrqsOff;
use core::{
    cell::UnsafeCell,
    hint::spin_loop,
    ops::{
        Deref,
        DerefMut, //
    },
    sync::atomic::{
        AtomicU32,
        Ordering, //
    }, //
};
use kernel::{
    cpu::CpuId,
    prelude::*,
    types::NotThreadSafe, //
};

const FREE: u32 = 0;

/// Held by a callback of the perf core, which runs on the CPU of the events. All other holders set
/// this bit too, and their CPU above it.
const HELD: u32 = 1;

/// How often a read tries for the lock. The holder may itself be interrupted by a read, which waits
/// for another block's lock that this CPU holds.
const PATIENCE: u32 = 1 << 22;

fn held_by_this_cpu() -> u32 {
    ((CpuId::current().as_u32() + 1) << 1) | HELD
}

/// Holders must have interrupts off. A slip in that can deadlock, but cannot break the exclusion.
///
/// # Invariants
///
/// `holder` is [`FREE`] unless a [`Guard`] exists, and there is at most one.
pub(super) struct CpuLock<T> {
    holder: AtomicU32,
    data: UnsafeCell<T>,
}

// SAFETY: `data` is reached only through the one guard.
unsafe impl<T: Send> Sync for CpuLock<T> {}

impl<T> CpuLock<T> {
    pub(super) fn new(data: T) -> Self {
        Self {
            holder: AtomicU32::new(FREE),
            data: UnsafeCell::new(data),
        }
    }

    /// For those that can run on any CPU.
    #[inline]
    pub(super) fn lock(&self, _irqs: &IrqsOff) -> Guard<'_, T> {
        let (holder, us) = (&self.holder, held_by_this_cpu());
        while (holder.compare_exchange(FREE, us, Ordering::Acquire, Ordering::Relaxed)).is_err() {
            spin_loop();
        }
        // INVARIANT: The lock was free.
        Guard(self, NotThreadSafe::default())
    }

    /// For the perf core's callbacks. It saves them asking for their CPU.
    #[inline]
    pub(super) fn lock_in_callback(&self, _irqs: &IrqsOff) -> Guard<'_, T> {
        loop {
            if let Some(guard) = self.try_lock() {
                return guard;
            }
        }
    }

    /// For a callback that may have interrupted the holder. If it has, `work` does not run.
    #[inline]
    pub(super) fn unless_nested(&self, work: impl FnOnce(&mut T)) {
        match self.try_lock() {
            Some(mut guard) => work(&mut guard),
            None => self.contend(work),
        }
    }

    #[cold]
    #[inline(never)]
    fn contend(&self, work: impl FnOnce(&mut T)) {
        for _ in 0..PATIENCE {
            if [HELD, held_by_this_cpu()].contains(&self.holder.load(Ordering::Relaxed)) {
                return;
            }
            match self.try_lock() {
                Some(mut guard) => return work(&mut guard),
                None => spin_loop(),
            }
        }
    }

    #[inline]
    fn try_lock(&self) -> Option<Guard<'_, T>> {
        let was_free = self.holder.fetch_or(HELD, Ordering::Acquire) == FREE;
        // INVARIANT: The guard is made only if the lock was free.
        was_free.then(|| Guard(self, NotThreadSafe::default()))
    }
}

pub(super) struct Guard<'a, T>(&'a CpuLock<T>, NotThreadSafe);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: By the lock's invariants, this is the only guard.
        unsafe { &*self.0.data.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: By the lock's invariants, this is the only guard.
        unsafe { &mut *self.0.data.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.holder.store(FREE, Ordering::Release);
    }
}

#[kunit_tests(rust_perf_lock)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_caller_is_turned_away() {
        let lock = CpuLock::new(0);
        // SAFETY: A test is a task of its own.
        unsafe {
            IrqsOff::during(|irqs| {
                for take in [CpuLock::lock, CpuLock::lock_in_callback] {
                    let _holder = take(&lock, irqs);
                    lock.unless_nested(|runs| *runs += 10);
                }
            });
        }
        lock.unless_nested(|runs| {
            *runs += 1;
            lock.unless_nested(|runs| *runs += 10);
        });
        assert_eq!(lock.data.into_inner(), 1);
    }
}
