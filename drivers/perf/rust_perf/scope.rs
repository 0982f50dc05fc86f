// SPDX-License-Identifier: GPL-2.0

//! Which CPUs share a counter.

use crate::bindings;
use kernel::cpu::CpuId;

/// The CPUs that see the same counter. Each such set of CPUs is a domain.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Scope {
    /// The threads of a core.
    Core = bindings::perf_pmu_scope_PERF_PMU_SCOPE_CORE,
    /// Cores that share a cache below the last level.
    Cluster = bindings::perf_pmu_scope_PERF_PMU_SCOPE_CLUSTER,
    /// A die.
    Die = bindings::perf_pmu_scope_PERF_PMU_SCOPE_DIE,
    /// A socket.
    Package = bindings::perf_pmu_scope_PERF_PMU_SCOPE_PKG,
    /// All of them.
    System = bindings::perf_pmu_scope_PERF_PMU_SCOPE_SYS_WIDE,
}

impl Scope {
    /// Another online CPU in the domain of `cpu`.
    pub(crate) fn heir(self, cpu: CpuId) -> Option<CpuId> {
        // SAFETY: `cpu` names a CPU.
        CpuId::from_u32(unsafe { bindings::rust_perf_scope_any_but(self as u32, cpu.as_u32()) })
    }
}
