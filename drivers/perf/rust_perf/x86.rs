// SPDX-License-Identifier: GPL-2.0

//! CPU models and model-specific registers, which the kernel crate has no abstraction for.
//!
//! C headers: [`asm/cpu_device_id.h`](srctree/arch/x86/include/asm/cpu_device_id.h),
//! [`asm/msr.h`](srctree/arch/x86/include/asm/msr.h)

use crate::bindings;
use core::{
    arch::asm,
    mem::{
        offset_of,
        size_of, //
    }, //
};
use kernel::{
    cpu::nr_cpu_ids,
    device_id::{
        IdTable,
        RawDeviceId,
        RawDeviceIdIndex, //
    }, //
};

/// A CPU model, as a row of `kernel::module_device_table!("x86cpu", ...)`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct DeviceId(RawId);

type RawId = bindings::x86_cpu_id;

// SAFETY: `DeviceId` is a transparent wrapper without invariants.
unsafe impl RawDeviceId for DeviceId {
    type RawType = RawId;
}

// SAFETY: That is the field for the driver's data.
unsafe impl RawDeviceIdIndex for DeviceId {
    const DRIVER_DATA_OFFSET: usize = offset_of!(RawId, driver_data);
}

impl DeviceId {
    /// An Intel CPU of any stepping.
    pub const fn intel(family: u16, model: u16) -> Self {
        const ENTRY_VALID: u16 = 1;
        Self(RawId {
            vendor: bindings::X86_VENDOR_INTEL as u16,
            family,
            model,
            steppings: 0,
            feature: 0,
            flags: ENTRY_VALID,
            platform_mask: 0,
            type_: 0,
            driver_data: 0,
        })
    }
}

/// What `table` says about the boot CPU.
pub fn match_cpu<U, const N: usize>(
    table: &'static kernel::device_id::IdArray<DeviceId, U, N>,
) -> Option<&'static U> {
    // SAFETY: The table ends with an empty row. The result is null or one of its other rows, whose
    // data is a `&'static U` or null.
    unsafe {
        let row = bindings::x86_match_cpu(table.as_ptr());
        row.cast::<DeviceId>().as_ref()?.info_unchecked_opt()
    }
}

/// Whether this kernel is a guest.
pub fn under_hypervisor() -> bool {
    // SAFETY: Callable from any context.
    unsafe { bindings::rust_perf_under_hypervisor() }
}

/// Whether a package can have more than one die.
pub fn has_several_dies() -> bool {
    // SAFETY: Callable from any context.
    unsafe { bindings::rust_perf_topology_max_dies_per_package() > 1 }
}

/// A model-specific register.
#[derive(Clone, Copy, PartialEq)]
pub struct Msr(pub u32);

impl Msr {
    /// Its value on this CPU, unless reading it faults. This works in an NMI.
    ///
    /// It is `rdmsrq_safe()` without the tracepoint. A call to that would double the cost of a read.
    #[inline]
    pub fn read(self) -> Option<u64> {
        /// At a fault, go on with `-EIO` in register 1, which is `ecx`.
        const FIXUP: u32 = bindings::EX_TYPE_RDMSR_SAFE | (1 << bindings::EX_DATA_REG_SHIFT);
        let (low, high, number): (u64, u64, i32);
        // SAFETY: The exception table catches a fault, and changes only the registers that are
        // outputs here. Reading an MSR does not touch memory.
        unsafe {
            asm!(
                "2: rdmsr",
                "3:",
                ".pushsection __ex_table, \"aM\", @progbits, {size}",
                ".balign 4",
                ".long 2b - .",
                ".long 3b - .",
                ".long {fixup}",
                ".popsection",
                size = const size_of::<bindings::exception_table_entry>(),
                fixup = const FIXUP,
                inout("ecx") self.0 => number,
                out("rax") low,
                out("rdx") high,
                options(nostack),
            );
        }
        (number != -(bindings::EIO as i32)).then_some((high << 32) | low)
    }

    /// Whether any online CPU can read it. This may sleep.
    pub fn exists(self) -> bool {
        (0..nr_cpu_ids()).any(|cpu| {
            // SAFETY: A fault is caught. The CPU exists, and an offline one is an error.
            unsafe { bindings::rust_perf_rdmsrq_safe_on_cpu(cpu, self.0, &mut 0) == 0 }
        })
    }
}
