// SPDX-License-Identifier: GPL-2.0

//! The one CPU that has a block's events and takes its interrupt.

use super::{
    users::Uncore,
    Block, //
};
use crate::{
    bindings,
    context::IrqsOff,
    hotplug,
    list,
    pmu::Pmu,
    scope::Scope, //
};
use core::{
    mem::offset_of,
    ptr::NonNull, //
};
use kernel::{
    cpu::CpuId,
    irq::{
        self,
        IrqReturn, //
    },
    time::{
        delay::fsleep,
        Delta, //
    }, //
};

/// How long a CPU that goes offline waits for opens in flight. There has to be a limit, because
/// an open can in turn be waiting for the hotplug lock. That one then fails with `ENODEV`.
const OPEN_WAIT_MS: u32 = 100;

impl<B: Block, M> Uncore<B, M> {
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

impl<B: Block, M> Pmu<Uncore<B, M>> {
    /// How many events are fully opened on `cpu`, enabled or not.
    ///
    /// # Safety
    ///
    /// The PMU must have been registered at some time.
    unsafe fn events_installed_on(&self, cpu: CpuId) -> usize {
        let raw = self.as_raw();
        // SAFETY: Registering set up the list and its lock, which keeps the members alive. Their
        // two fields can change meanwhile, so they are read as `READ_ONCE()` would.
        unsafe {
            let lock = (&raw mut (*raw).events_lock).cast();
            bindings::spin_lock(lock);
            let link = offset_of!(bindings::perf_event, pmu_list);
            let installed = list::events(&raw const (*raw).events, link).filter(|&event| {
                let state = (&raw const (*event).attach_state).read_volatile();
                state & bindings::PERF_ATTACH_CONTEXT != 0
                    && (&raw const (*event).cpu).read_volatile() == i32::from(cpu)
            });
            let count = installed.count();
            bindings::spin_unlock(lock);
            count
        }
    }
}

impl<B: Block, M> hotplug::Handler for Pmu<Uncore<B, M>> {
    fn online(&self, cpu: CpuId) {
        self.driver.hand_over(None, cpu);
    }

    fn offline(&self, cpu: CpuId) {
        let Some(heir) = Scope::System.heir(cpu) else {
            return;
        };
        let owner = self.driver.hand_over(Some(cpu), heir);

        // An open in flight may have picked `cpu` already. The perf core would leave its event
        // there, never to count, so keep moving events until all that are open have arrived.
        for _ in 0..OPEN_WAIT_MS {
            self.migrate(cpu, owner);
            let users = self.driver.users.lock();
            // SAFETY: Only a registered PMU gets to open events.
            if users.open == 0 || users.open == unsafe { self.events_installed_on(owner) } {
                return;
            }
            drop(users);
            fsleep(Delta::from_millis(1));
        }
    }
}

/// # Invariants
///
/// The pointer is valid, and the value is used only as the handler of an unthreaded interrupt.
pub(super) struct Interrupt<B: Block, M>(NonNull<Uncore<B, M>>);

// SAFETY: It acts as a shared reference to an `Uncore`, which is `Sync`.
unsafe impl<B: Block, M> Send for Interrupt<B, M> {}

// SAFETY: As above.
unsafe impl<B: Block, M> Sync for Interrupt<B, M> {}

impl<B: Block, M> Interrupt<B, M> {
    /// # Safety
    ///
    /// `uncore` must outlive the result, which must be registered with `NO_THREAD` or not at all.
    pub(super) unsafe fn new(uncore: &Uncore<B, M>) -> Self {
        Self(uncore.into())
    }
}

impl<B: Block, M> irq::Handler for Interrupt<B, M> {
    fn handle(&self) -> IrqReturn {
        // SAFETY: By the type invariants. An unthreaded handler runs as an ordinary interrupt.
        let (uncore, irqs) = unsafe { (self.0.as_ref(), IrqsOff::assume()) };
        if uncore.engine().interrupt(&irqs) {
            IrqReturn::Handled
        } else {
            IrqReturn::None
        }
    }
}
