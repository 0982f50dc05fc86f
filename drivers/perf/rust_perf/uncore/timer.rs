// SPDX-License-Identifier: GPL-2.0

//! A periodic timer whose target may borrow. The kernel crate's `HrTimer` needs a `'static` one.
//!
//! C header: [`include/linux/hrtimer.h`](srctree/include/linux/hrtimer.h)

use crate::context::IrqsOff;
use core::cell::Cell;
use kernel::{
    bindings,
    prelude::*,
    time::Delta,
    types::Opaque, //
};

/// In hard interrupt context on PREEMPT_RT too, so that no task can delay it.
const MODE: bindings::hrtimer_mode = bindings::hrtimer_mode_HRTIMER_MODE_REL_HARD;

/// By how much a tick may be put off, to share the interrupt of another timer.
const fn slack(period: i64) -> i64 {
    period >> 5
}

pub(super) trait Tick: Sync {
    fn tick(&self, irqs: &IrqsOff);
}

/// # Invariants
///
/// `timer` is set up to call [`Self::expire`].
#[pin_data(PinnedDrop)]
#[repr(C)]
pub(super) struct Periodic<T> {
    #[pin]
    timer: Opaque<bindings::hrtimer>,
    /// In nanoseconds, without the slack. Written only while the timer is stopped.
    period: Cell<i64>,
    pub(super) target: T,
}

// SAFETY: The timer functions take a timer from any thread.
unsafe impl<T: Send> Send for Periodic<T> {}

// SAFETY: The timer functions do their own locking. `period` is written only by `start`, when
// there is no callback to read it.
unsafe impl<T: Sync> Sync for Periodic<T> {}

impl<T: Tick> Periodic<T> {
    pub(super) fn new(target: T) -> impl PinInit<Self> {
        const CLOCK: bindings::clockid_t = bindings::CLOCK_MONOTONIC as bindings::clockid_t;
        pin_init!(Self {
            // SAFETY: `timer` points to pinned memory for a timer.
            timer <- Opaque::ffi_init(|timer| unsafe {
                bindings::hrtimer_setup(timer, Some(Self::expire), CLOCK, MODE)
            }),
            period: Cell::new(0),
            target,
        })
    }

    /// Ticks at least every `period`.
    ///
    /// # Safety
    ///
    /// The timer must be stopped, nobody else may be starting it, and `self` must be dropped before
    /// what `T` borrows goes away.
    #[inline]
    pub(super) unsafe fn start(&self, period: Delta) {
        let earliest = period.as_nanos().wrapping_sub(slack(period.as_nanos()));
        let slack = slack(earliest);
        self.period.set(earliest);
        // SAFETY: The timer is set up, and dropping `self` stops it.
        unsafe { bindings::hrtimer_start_range_ns(self.timer.get(), earliest, slack as u64, MODE) };
    }

    /// # Safety
    ///
    /// Must be called only as the callback of `Self::timer`.
    unsafe extern "C" fn expire(timer: *mut bindings::hrtimer) -> bindings::hrtimer_restart {
        // SAFETY: `timer` is the first field of a `repr(C)` `Self`, whose drop waits for this
        // call. A hard timer runs as an ordinary interrupt.
        let (this, irqs) = unsafe { (&*timer.cast::<Self>(), IrqsOff::assume()) };
        this.target.tick(&irqs);
        let period = this.period.get();
        // SAFETY: A timer's callback may forward it, as nobody starts it while it is active. Only
        // a time past the end of the slack moves it on.
        unsafe {
            let after = bindings::ktime_get().wrapping_add(slack(period));
            bindings::hrtimer_forward(timer, after, period)
        };
        bindings::hrtimer_restart::HRTIMER_RESTART
    }
}

impl<T> Periodic<T> {
    /// Also waits for a tick that is under way.
    pub(super) fn stop(&self) {
        // SAFETY: The timer is set up.
        unsafe { bindings::hrtimer_cancel(self.timer.get()) };
    }
}

#[pinned_drop]
impl<T> PinnedDrop for Periodic<T> {
    fn drop(self: Pin<&mut Self>) {
        self.stop();
    }
}
