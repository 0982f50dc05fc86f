// SPDX-License-Identifier: GPL-2.0

//! The performance monitor's registers on 64-bit POWER CPUs.
//!
//! C header: [`asm/reg.h`](srctree/arch/powerpc/include/asm/reg.h)

pub(crate) mod pmi;
pub(crate) mod report;

use crate::bindings;
use core::arch::asm;

/// A special-purpose register of the performance monitor. Only this module can name one.
#[derive(Clone, Copy)]
pub struct Spr<const NUMBER: u32>(());

/// What the sampled instruction did.
pub const SIER: Spr<784> = Spr(());
/// Which counters stop at which privilege.
pub const MMCR2: Spr<785> = Spr(());
/// Sampling and thresholds.
pub const MMCRA: Spr<786> = Spr(());
/// Freezing and alerts.
pub const MMCR0: Spr<795> = Spr(());
/// The address of the sampled instruction.
pub const SIAR: Spr<796> = Spr(());
/// The address of its data.
pub const SDAR: Spr<797> = Spr(());
/// Which counter counts what.
pub const MMCR1: Spr<798> = Spr(());

impl<const NUMBER: u32> Spr<NUMBER> {
    /// Its value on this CPU.
    #[inline]
    pub fn read(self) -> u64 {
        let value;
        // SAFETY: The kernel may read these registers, and that does not touch memory.
        unsafe { asm!("mfspr {}, {}", out(reg) value, const NUMBER, options(nostack)) };
        value
    }

    /// Sets it on this CPU.
    #[inline]
    pub fn write(self, value: u64) {
        // SAFETY: The kernel may write these registers. At worst that raises the monitor's
        // interrupt, which always has a handler.
        unsafe { asm!("mtspr {}, {}", const NUMBER, in(reg) value, options(nostack)) };
    }
}

/// An instruction holds its register's number, so each counter needs an instruction of its own.
macro_rules! with_counter {
    ($counter:expr, $($call:tt)*) => {
        match $counter {
            0 => Spr::<787>(()).$($call)*,
            1 => Spr::<788>(()).$($call)*,
            2 => Spr::<789>(()).$($call)*,
            3 => Spr::<790>(()).$($call)*,
            4 => Spr::<791>(()).$($call)*,
            _ => Spr::<792>(()).$($call)*,
        }
    };
}

/// The value of PMC1 to PMC6, as `counter` 0 to 5.
#[inline]
pub fn read_counter(counter: usize) -> u32 {
    with_counter!(counter, read()) as u32
}

/// Sets PMC1 to PMC6, as `counter` 0 to 5.
#[inline]
pub fn write_counter(counter: usize, value: u32) {
    with_counter!(counter, write(value.into()));
}

/// Waits until earlier instructions have taken effect.
#[inline]
pub fn sync() {
    // SAFETY: A barrier changes no state.
    unsafe { asm!("sync", options(nostack)) };
}

/// Discards instructions that were fetched before this one.
#[inline]
pub fn isync() {
    // SAFETY: A barrier changes no state.
    unsafe { asm!("isync", options(nostack)) };
}

/// The upper half of the processor version register.
pub fn processor_version() -> u16 {
    (Spr::<287>(()).read() >> 16) as u16
}

/// Whether the kernel itself runs in the hypervisor state.
#[inline]
pub fn is_hypervisor() -> bool {
    // SAFETY: Callable from any context.
    unsafe { bindings::rust_perf_cpu_has_hvmode() }
}

/// Whether the kernel runs in a partition, under a hypervisor.
pub fn is_partition() -> bool {
    // SAFETY: Callable from any context.
    unsafe { bindings::rust_perf_firmware_has_lpar() }
}
