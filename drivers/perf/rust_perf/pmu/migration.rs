// SPDX-License-Identifier: GPL-2.0

//! Moving events off a CPU that goes offline.

use super::Pmu;
use crate::{
    bindings,
    list, //
};
use kernel::{
    cpu::CpuId,
    time::{
        delay::fsleep,
        Delta, //
    }, //
};

/// How long a CPU that goes offline waits for opens in flight. There has to be a limit, because
/// an open can in turn be waiting for the hotplug lock. That one then fails with `ENODEV`.
const OPEN_WAIT_MS: u32 = 100;

impl<T> Pmu<T> {
    /// Moves the events on `from` to `to`. They do not count in between.
    ///
    /// An open in flight may have picked `from` already. The perf core would leave its event there,
    /// never to count, so this goes on until `all_have_left`.
    pub(crate) fn evacuate(&self, from: CpuId, to: CpuId, all_have_left: impl Fn() -> bool) {
        for _ in (0..OPEN_WAIT_MS).take_while(|_| from != to) {
            // SAFETY: The CPUs exist and differ. Only the address of the PMU is used, unless it has
            // events, in which case it is registered.
            unsafe { bindings::perf_pmu_migrate_context(self.as_raw(), from.into(), to.into()) };
            if all_have_left() {
                return;
            }
            fsleep(Delta::from_millis(1));
        }
    }

    /// How many accepted events are known to be for a CPU other than `cpu`, and not closing.
    ///
    /// # Safety
    ///
    /// The PMU must have been registered at some time.
    pub(crate) unsafe fn events_away_from(&self, cpu: CpuId) -> usize {
        // SAFETY: The caller's promise passes on. The events' two fields can change meanwhile, so
        // they are read as `READ_ONCE()` would.
        unsafe {
            list::count_events_of(self.as_raw(), |event| {
                (&raw const (*event).refcount.counter).read_volatile() != 0
                    && (&raw const (*event).cpu).read_volatile() != i32::from(cpu)
            })
        }
    }
}
