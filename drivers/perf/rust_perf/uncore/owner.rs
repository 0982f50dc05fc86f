// SPDX-License-Identifier: GPL-2.0

//! The one CPU that has a block's events and takes its interrupt.

use super::{
    engine::Engine,
    users::Uncore,
    Block,
    Driver, //
};
use crate::{
    bindings,
    context::IrqsOff,
    hotplug,
    pmu::Pmu,
    scope::Scope, //
};
use core::ptr::NonNull;
use kernel::{
    cpu::CpuId,
    irq::{
        self,
        IrqReturn, //
    }, //
};

impl<D: Driver> Uncore<'_, D> {
    /// Makes `cpu` the owner if the present one is `expected`, and returns the owner.
    fn hand_over(&self, expected: Option<CpuId>, cpu: CpuId) -> CpuId {
        let mut users = self.users.lock();
        if let Some(owner) = users.owner.filter(|&owner| Some(owner) != expected) {
            return owner;
        }
        if let Some(irq) = self.irq {
            // SAFETY: `cpu` names a CPU, and any number is safe as `irq`. If this fails, the handler
            // runs on another CPU, which the engine's lock allows.
            unsafe { bindings::rust_perf_irq_set_cpu(irq, cpu.as_u32()) };
        }
        *users.owner.insert(cpu)
    }
}

impl<D: Driver> hotplug::Handler for Pmu<Uncore<'_, D>> {
    fn online(&self, cpu: CpuId) {
        self.driver.hand_over(None, cpu);
    }

    fn offline(&self, cpu: CpuId) {
        let Some(heir) = Scope::System.heir(cpu) else {
            return;
        };
        let owner = self.driver.hand_over(Some(cpu), heir);
        self.evacuate(cpu, owner, || {
            let users = self.driver.users.lock();
            // SAFETY: Only a registered PMU gets to open events.
            users.open == 0 || users.open == unsafe { self.events_away_from(cpu) }
        });
    }
}

/// # Invariants
///
/// The pointer is valid, and the value is used only as the handler of an unthreaded interrupt.
pub(super) struct Interrupt<B: Block>(NonNull<Engine<B>>);

// SAFETY: It acts as a shared reference to an `Engine`, which is `Sync`.
unsafe impl<B: Block> Send for Interrupt<B> {}

// SAFETY: As above.
unsafe impl<B: Block> Sync for Interrupt<B> {}

impl<B: Block> Interrupt<B> {
    /// # Safety
    ///
    /// `engine` must outlive the result, which must be registered with `NO_THREAD` or not at all.
    pub(super) unsafe fn new(engine: &Engine<B>) -> Self {
        Self(engine.into())
    }
}

impl<B: Block> irq::Handler for Interrupt<B> {
    fn handle(&self) -> IrqReturn {
        // SAFETY: By the type invariants. An unthreaded handler runs as an ordinary interrupt.
        let (engine, irqs) = unsafe { (self.0.as_ref(), IrqsOff::assume()) };
        if engine.interrupt(&irqs) {
            IrqReturn::Handled
        } else {
            IrqReturn::None
        }
    }
}
