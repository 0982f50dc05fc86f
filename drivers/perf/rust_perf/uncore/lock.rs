// SPDX-License-Identifier: GPL-2.0

//! A raw spinlock that knows which CPU holds it.
//!
//! A read can interrupt the holder, and must then give up. It can also meet a holder on another
//! CPU, and must then wait, or users would get a stale count. `raw_spin_trylock()` cannot tell
//! the two apart.
//!
//! The lock word is a `core` atomic, because each operation on a kernel one is a function call
//! that costs about as much as the read that it protects. C code never touches the word.

use crate::context::IrqsOff;
use core::{
    cell::UnsafeCell,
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
    processor::cpu_relax,
    types::NotThreadSafe, //
};

const FREE: u32 = u32::MAX;

/// Holders must have interrupts off and name their own CPU. A slip in either can deadlock, but
/// cannot break the exclusion.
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

    #[inline]
    pub(super) fn lock(&self, cpu: CpuId, _irqs: &IrqsOff) -> Guard<'_, T> {
        loop {
            if let Some(guard) = self.lock_unless_nested(cpu) {
                return guard;
            }
        }
    }

    /// Waits for other CPUs, but gives up if `cpu` itself holds the lock.
    #[inline]
    pub(super) fn lock_unless_nested(&self, cpu: CpuId) -> Option<Guard<'_, T>> {
        let (cpu, holder) = (cpu.as_u32(), &self.holder);
        loop {
            match holder.compare_exchange_weak(FREE, cpu, Ordering::Acquire, Ordering::Relaxed) {
                // INVARIANT: The lock was free, and a CPU's number is never `FREE`.
                Ok(_) => return Some(Guard(self, NotThreadSafe::default())),
                Err(other) if other == cpu => return None,
                Err(_) => cpu_relax(),
            }
        }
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
        let (lock, cpu) = (CpuLock::new(()), CpuId::current());
        let outer = lock.lock_unless_nested(cpu);
        assert!(outer.is_some());
        assert!(lock.lock_unless_nested(cpu).is_none());
        drop(outer);
        assert!(lock.lock_unless_nested(cpu).is_some());
    }
}
