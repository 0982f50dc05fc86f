// SPDX-License-Identifier: GPL-2.0

//! Proof of the context that a callback runs in.
//!
//! A callback that can arrive in an NMI gets no proof, so it cannot call what asks for one.

use core::marker::PhantomData;
use kernel::{
    interrupt::local_interrupt_disable,
    types::NotThreadSafe, //
};

/// Interrupts are off, and this is neither an NMI nor nested in another callback of the PMU.
///
/// Unlike [`kernel::interrupt::LocalInterruptDisabled`], this costs nothing to make.
pub struct IrqsOff(NotThreadSafe);

impl IrqsOff {
    /// # Safety
    ///
    /// What the type stands for must hold for as long as the value lives.
    #[inline]
    pub(crate) unsafe fn assume() -> Self {
        Self(PhantomData)
    }

    /// Runs `work` with interrupts off.
    ///
    /// # Safety
    ///
    /// The caller must be a task that is not inside a callback which runs with interrupts off.
    #[allow(
        dead_code,
        reason = "only some configurations have a layer that needs it"
    )]
    pub(crate) unsafe fn during(work: impl FnOnce(&Self)) {
        let _disabled = local_interrupt_disable();
        work(&Self(PhantomData));
    }
}
