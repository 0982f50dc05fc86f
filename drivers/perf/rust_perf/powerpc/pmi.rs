// SPDX-License-Identifier: GPL-2.0

//! The performance monitor interrupt. Turning interrupts off does not hold it back: it then
//! arrives as an NMI.
//!
//! C header: [`asm/pmc.h`](srctree/arch/powerpc/include/asm/pmc.h)

use crate::bindings;
use core::{
    arch::asm,
    cell::{
        Cell,
        UnsafeCell, //
    },
    marker::PhantomData,
    mem::offset_of,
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
    bindings::{
        paca_struct,
        IRQS_DISABLED,
        IRQS_PMI_DISABLED, //
    },
    cpu::nr_cpu_ids,
    error::to_result,
    prelude::*, //
};

/// A value for each CPU, which that CPU shares with its own interrupt handler.
pub(crate) struct PerCpu<T>(KVVec<Padded<T>>);

/// A POWER cache line, so that CPUs do not take lines from each other.
#[repr(align(128))]
#[derive(Default)]
struct Padded<T> {
    /// Set while `value` is borrowed. A `RefCell` would check its count for overflow.
    busy: Cell<bool>,
    value: UnsafeCell<T>,
}

// SAFETY: Each value is used only by its own CPU, in `with`.
unsafe impl<T: Send> Sync for PerCpu<T> {}

impl<T: Default> PerCpu<T> {
    pub(crate) fn new() -> Result<Self> {
        let mut values = KVVec::with_capacity(nr_cpu_ids() as usize, GFP_KERNEL)?;
        for _ in 0..nr_cpu_ids() {
            values.push(Padded::default(), GFP_KERNEL)?;
        }
        Ok(Self(values))
    }

    /// Runs `work` on this CPU's value, with the interrupt held back. `work` does not run if
    /// interrupts are on, or if this call has interrupted another, as a tracing program can.
    ///
    /// With interrupts off, `powerpc_local_irq_pmu_save()` and its restore only store the mask.
    /// Calling them would cost more than most callbacks do.
    #[inline(always)]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let (mask, cpu): (u32, usize);
        // SAFETY: r13 points to this CPU's PACA. `cpu` is used only if the task cannot have moved.
        unsafe {
            asm!(
                "lbz {mask}, {MASK}(13)",
                "lhz {cpu}, {CPU}(13)",
                mask = out(reg) mask,
                cpu = out(reg) cpu,
                MASK = const offset_of!(paca_struct, irq_soft_mask),
                CPU = const offset_of!(paca_struct, paca_index),
                options(nostack),
            );
        }
        let Padded { busy, value } = self.0.get(cpu)?;
        // Whatever interrupts this CPU between the test and the store leaves the flag as it was.
        if mask & IRQS_DISABLED == 0 || busy.get() {
            return None;
        }

        // SAFETY: Interrupts stay off, so the task stays on this CPU. Only an NMI or tracing can
        // then come here again, and the barriers have it find `busy` set throughout the borrow.
        unsafe {
            set_soft_mask(mask | IRQS_PMI_DISABLED);
            busy.set(true);
            barrier();
            let result = work(&mut *value.get());
            barrier();
            busy.set(false);
            set_soft_mask(mask);
            Some(result)
        }
    }
}

/// For the compiler alone. `compiler_fence()` comes out as a `sync` instruction here.
#[inline(always)]
fn barrier() {
    // SAFETY: It has no instructions.
    unsafe { asm!("", options(nostack, preserves_flags)) };
}

/// # Safety
///
/// Interrupts must be off under both the present mask and `mask`.
#[inline(always)]
unsafe fn set_soft_mask(mask: u32) {
    const MASK: usize = offset_of!(paca_struct, irq_soft_mask);
    // SAFETY: r13 points to this CPU's PACA. An interrupt that is held back meanwhile is replayed
    // when interrupts come on.
    unsafe { asm!("stb {}, {}(13)", in(reg) mask, const MASK, options(nostack)) };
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
