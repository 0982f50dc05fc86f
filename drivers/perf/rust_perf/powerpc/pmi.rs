// SPDX-License-Identifier: GPL-2.0

//! The performance monitor interrupt. Turning interrupts off does not hold it back: it then
//! arrives as an NMI.
//!
//! C header: [`asm/pmc.h`](srctree/arch/powerpc/include/asm/pmc.h)

use crate::bindings;
use core::{
    cell::RefCell,
    marker::PhantomData,
    ptr::{
        self,
        NonNull, //
    },
    sync::atomic::{
        AtomicPtr,
        Ordering, //
    }, //
};
use kernel::{
    cpu::{
        nr_cpu_ids,
        CpuId, //
    },
    error::to_result,
    prelude::*, //
};

/// A value for each CPU, which that CPU shares with its own interrupt handler.
pub(crate) struct PerCpu<T>(KVVec<Padded<T>>);

/// A POWER cache line, so that CPUs do not take lines from each other.
#[repr(align(128))]
struct Padded<T>(RefCell<T>);

// SAFETY: Each value is used only by its own CPU, in `with`.
unsafe impl<T: Send> Sync for PerCpu<T> {}

impl<T: Default> PerCpu<T> {
    pub(crate) fn new() -> Result<Self> {
        let mut values = KVVec::with_capacity(nr_cpu_ids() as usize, GFP_KERNEL)?;
        for _ in 0..nr_cpu_ids() {
            values.push(Padded(RefCell::default()), GFP_KERNEL)?;
        }
        Ok(Self(values))
    }

    /// Runs `work` on this CPU's value, with the interrupt held back. If this call has interrupted
    /// another, as a tracing program can, `work` does not run.
    #[inline]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        // SAFETY: The mask is restored below. It keeps the task on this CPU, and keeps out all that
        // could reach the value in the middle of a change to its `RefCell`.
        let flags = unsafe { bindings::rust_perf_powerpc_local_irq_pmu_save() };
        let value = self.0.get(CpuId::current().as_u32() as usize);
        let result = value.and_then(|value| {
            let mut value = value.0.try_borrow_mut().ok()?;
            // Tracing is not a call that the compiler knows of, and it must see the borrow.
            core::sync::atomic::compiler_fence(Ordering::SeqCst);
            let result = work(&mut value);
            core::sync::atomic::compiler_fence(Ordering::SeqCst);
            Some(result)
        });
        // SAFETY: `flags` is what the matching call returned.
        unsafe { bindings::rust_perf_powerpc_local_irq_pmu_restore(flags) };
        result
    }
}

/// Turns this CPU's counters on, and has a hypervisor keep their registers until the
/// [`Reservation`] ends. Interrupts must be off.
pub(crate) fn use_on_this_cpu() {
    // SAFETY: It only touches data of the CPU that it runs on.
    unsafe { bindings::ppc_enable_pmcs() };
}

pub(crate) trait Handler: Sync {
    /// # Safety
    ///
    /// `regs` must be the registers of the monitor's interrupt that this CPU is handling.
    unsafe fn handle(&self, regs: NonNull<bindings::pt_regs>);
}

/// The kernel's hook takes no argument. This is the handler of the one [`Reservation`], or null.
static HANDLER: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Sole use of the monitor and its interrupt.
///
/// # Invariants
///
/// The hardware is reserved for [`Self::interrupt`], and [`HANDLER`] is a valid `T` or null.
pub(crate) struct Reservation<T>(PhantomData<fn(&T)>);

impl<T: Handler> Reservation<T> {
    /// # Safety
    ///
    /// `handler` must be valid until the result is dropped.
    pub(crate) unsafe fn new(handler: NonNull<T>) -> Result<Self> {
        // SAFETY: The function copes with a null `HANDLER`, and dropping the result removes it.
        to_result(unsafe { bindings::reserve_pmc_hardware(Some(Self::interrupt)) })?;
        HANDLER.store(handler.as_ptr().cast(), Ordering::Release);
        Ok(Self(PhantomData))
    }

    /// # Safety
    ///
    /// Must be called only as the monitor's interrupt handler.
    unsafe extern "C" fn interrupt(regs: *mut bindings::pt_regs) {
        // SAFETY: By the type invariants; the drop waits for this call. `regs` is this interrupt's.
        unsafe {
            if let Some(handler) = HANDLER.load(Ordering::Acquire).cast::<T>().as_ref() {
                handler.handle(NonNull::new_unchecked(regs));
            }
        }
    }
}

impl<T> Drop for Reservation<T> {
    fn drop(&mut self) {
        extern "C" fn give_up(_: *mut c_void) {
            // SAFETY: It only touches data of the CPU that it runs on, with interrupts off.
            unsafe { bindings::rust_perf_ppc_set_pmu_inuse(0) };
        }

        HANDLER.store(ptr::null_mut(), Ordering::Release);
        // SAFETY: The hardware is ours to release. A CPU takes the call only when it is outside the
        // monitor's interrupt, so none is in our handler afterwards.
        unsafe {
            bindings::release_pmc_hardware();
            bindings::rust_perf_on_each_cpu(Some(give_up));
        }
    }
}
