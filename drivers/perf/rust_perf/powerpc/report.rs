// SPDX-License-Identifier: GPL-2.0

//! Handing a sample to the perf core.
//!
//! The architecture's helpers take the address and the privilege from the built-in driver, which
//! is absent. So the perf core gets registers that have the sample's own.

use super::{
    is_hypervisor,
    MMCRA, //
};
use crate::{
    bindings,
    cpu_core::{
        Privilege,
        Sample,
        Wanted, //
    },
    event::Event, //
};
use core::{
    mem::MaybeUninit,
    ptr::NonNull, //
};

const MSR_PR: usize = 1 << 14;
const MSR_HV: usize = 1 << 60;

#[inline]
fn is_kernel_address(address: u64) -> bool {
    // SAFETY: Callable from any context.
    unsafe { bindings::rust_perf_is_kernel_addr(address as usize) }
}

/// The registers as they were at `sample`, unless `hide_kernel` forbids showing it. They are
/// `interrupted` where those will do, and otherwise `copy`.
///
/// # Safety
///
/// `interrupted` must be the registers of the interrupt that this CPU is handling.
#[inline]
unsafe fn regs_at(
    sample: &Sample,
    interrupted: NonNull<bindings::pt_regs>,
    copy: &mut MaybeUninit<bindings::pt_regs>,
    hide_kernel: bool,
) -> Option<NonNull<bindings::pt_regs>> {
    // SAFETY: The registers are valid, and the union overlays only integers.
    let msr = unsafe { interrupted.as_ref().__bindgen_anon_1.user_regs.msr };
    let in_user = msr & MSR_PR != 0;
    let (address, privilege) = match sample.origin {
        // Unless an instruction was marked, the interrupted one fits the user's stack better.
        Some((_, Privilege::User)) if in_user && !sample.marked => (None, Privilege::User),
        Some((address, Privilege::User)) if is_kernel_address(address) => {
            (Some(address), Privilege::Kernel)
        }
        Some((address, privilege)) => (Some(address), privilege),
        None if in_user => (None, Privilege::User),
        None => (None, Privilege::Kernel),
    };
    if hide_kernel && privilege != Privilege::User {
        return None;
    }
    if address.is_none() && in_user {
        return Some(interrupted);
    }

    // SAFETY: A task's user registers are valid while it runs, and the union overlays only integers.
    unsafe {
        // A user's sample that arrives in the kernel must carry no kernel state.
        let original = match (privilege, in_user) {
            (Privilege::User, false) => NonNull::new(bindings::rust_perf_current_user_regs())?,
            _ => interrupted,
        };
        copy.as_mut_ptr()
            .copy_from_nonoverlapping(original.as_ptr(), 1);
        let regs = copy.assume_init_mut();
        let fields = &mut regs.__bindgen_anon_1.user_regs;
        fields.nip = address.map_or(fields.nip, |address| address as usize);
        // Anything else has the helpers ask the built-in driver.
        fields.result = 0;
        match privilege {
            Privilege::User => fields.msr |= MSR_PR,
            Privilege::Hypervisor if !is_hypervisor() => {
                fields.msr = (fields.msr & !MSR_PR) | MSR_HV
            }
            _ => fields.msr &= !(MSR_PR | MSR_HV),
        }
        Some(regs.into())
    }
}

/// Records `sample`, which ends a `period`. Without one, the interrupt still counts for throttling.
/// This can call the PMU's `stop`, `start` and `read`.
///
/// # Safety
///
/// `event` must be active on this CPU, and `interrupted` must be the registers of the interrupt
/// that this CPU is handling.
#[inline]
pub(crate) unsafe fn report<D>(
    event: &Event<D>,
    sample: Option<Sample>,
    period: u64,
    interrupted: NonNull<bindings::pt_regs>,
) {
    let event = event.as_raw();
    // SAFETY: The event is valid, and this part of its attributes does not change.
    let (hide_kernel, wanted) = unsafe { ((*event).attr.exclude_kernel() != 0, Wanted::of(event)) };
    let copy = &mut MaybeUninit::uninit();
    // SAFETY: The caller's promise passes on.
    let regs =
        sample.and_then(|sample| unsafe { regs_at(&sample, interrupted, copy, hide_kernel) });
    let (Some(sample), Some(regs)) = (sample, regs) else {
        // SAFETY: The event is active on this CPU, in its interrupt.
        unsafe { bindings::perf_event_account_interrupt(event) };
        return;
    };

    let address = sample
        .address
        .filter(|&address| !(hide_kernel && is_kernel_address(address)));
    let mut data = MaybeUninit::<bindings::perf_sample_data>::uninit();
    let data = data.as_mut_ptr();
    // SAFETY: `data` is set up before the call, which reads only the fields that its flags name.
    // The event is active on this CPU, in its interrupt, and `regs` is valid throughout.
    unsafe {
        bindings::rust_perf_sample_data_init(data, address.unwrap_or(0), period);
        let fields = &raw mut (*regs.as_ptr()).__bindgen_anon_1.user_regs;
        if wanted.registers() {
            // That is where the architecture's code looks for it. This interrupt has no use for it.
            (*fields).dsisr = MMCRA.read() as usize;
        }
        // The perf core would read SIAR again for this.
        (*data).ip = (*fields).nip as u64;
        (*data).data_src.val = sample.source.encode();
        (*data).weight.full = sample.weight.into();
        (*data).sample_flags |= wanted.provided();
        bindings::perf_event_overflow(event, data, regs.as_ptr());
    }
}
