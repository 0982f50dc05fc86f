// SPDX-License-Identifier: GPL-2.0

//! The PMU of a block: who has it open, on which CPU, and whether it needs power.

use super::{
    allocator::Allocator,
    engine::{
        Engine,
        Tap, //
    },
    hotplug,
    timer::Periodic,
    Block,
    Clocks, //
};
use crate::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    format::Field,
    pmu::{
        Operations,
        Pmu,
        Transaction, //
    }, //
};
use core::marker::PhantomData;
use kernel::{
    cpu::CpuId,
    new_mutex,
    prelude::*,
    sync::Mutex,
    time::{
        delay::fsleep,
        Delta, //
    },
    ModuleMetadata, //
};

/// How long a CPU that goes offline waits for opens in flight. There has to be a limit, because
/// an open can in turn be waiting for the hotplug lock. That one then fails with `ENODEV`.
const OPEN_WAIT_MS: u32 = 100;

/// # Invariants
///
/// The clocks are on and the timer runs if and only if `powered` is set.
#[derive(Default)]
struct Users {
    open: usize,
    owner: Option<CpuId>,
    suspended: bool,
    powered: bool,
}

/// The PMU of block `B`, in module `M`.
#[pin_data]
pub(super) struct Uncore<B: Block, M> {
    #[pin]
    timer: Periodic<Engine<B>>,
    #[pin]
    users: Mutex<Users>,
    clocks: Clocks,
    module: PhantomData<fn() -> M>,
}

impl<B: Block, M> Uncore<B, M> {
    /// # Safety
    ///
    /// The result must be dropped before what `block` borrows goes away.
    pub(super) unsafe fn new(block: B, clocks: Clocks, period: Delta) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            timer <- Periodic::new(Engine::new(block), period),
            users <- new_mutex!(Users::default()),
            clocks,
            module: PhantomData,
        })
    }

    #[inline]
    fn engine(&self) -> &Engine<B> {
        &self.timer.target
    }

    #[inline]
    fn power_on(&self, users: &mut Users) -> Result {
        if !users.powered && !users.suspended {
            self.clocks.enable()?;
            // SAFETY: The timer is stopped while `powered` is clear, and `new` requires the drop.
            unsafe { self.timer.start() };
            users.powered = true;
        }
        Ok(())
    }

    #[inline]
    fn power_off(&self, users: &mut Users) {
        if users.powered {
            self.timer.stop();
            self.clocks.disable();
            users.powered = false;
        }
    }

    pub(super) fn suspend(&self) {
        let mut users = self.users.lock();
        // SAFETY: Only a task outside the counting callbacks can hold a mutex.
        unsafe { IrqsOff::during(|irqs| self.engine().set_suspended(true, irqs)) };
        users.suspended = true;
        self.power_off(&mut users);
    }

    /// If the clocks fail, the block stays suspended, so that nothing touches it without them.
    pub(super) fn resume(&self) -> Result {
        let mut users = self.users.lock();
        users.suspended = false;
        if users.open > 0 {
            self.power_on(&mut users)
                .inspect_err(|_| users.suspended = true)?;
        }
        // SAFETY: Only a task outside the counting callbacks can hold a mutex.
        unsafe { IrqsOff::during(|irqs| self.engine().set_suspended(false, irqs)) };
        Ok(())
    }
}

#[vtable]
impl<B: Block, M: ModuleMetadata> Operations for Uncore<B, M> {
    type OwnerModule = M;
    type EventData = Tap<B::Request>;

    const FORMAT: &'static [Field] = B::FORMAT;

    #[inline]
    fn event_init(&self, event: &mut NewEvent<Self::EventData>) -> Result<Self::EventData> {
        let request = self.engine().block.decode(&event.config())?;

        // A group that has yet to follow the owner to a new CPU must stay in one piece.
        let group_cpu = event.peers().next().map(Event::cpu);
        if group_cpu.is_some() {
            let mut idle = Allocator::default();
            for member in event.peers().map(|peer| peer.data().request) {
                idle.claim(member).ok_or(EINVAL)?;
            }
            idle.claim(request).ok_or(EINVAL)?;
        }

        let mut users = self.users.lock();
        event.set_cpu(group_cpu.or(users.owner).ok_or(ENODEV)?);
        self.power_on(&mut users)?;
        users.open += 1;
        Ok(Tap::new(request))
    }

    #[inline]
    fn event_destroy(&self, _data: Self::EventData) {
        let mut users = self.users.lock();
        users.open -= 1;
        if users.open == 0 {
            self.power_off(&mut users);
        }
    }

    #[inline]
    fn add(&self, event: &Event<Self::EventData>, irqs: &IrqsOff) -> Result {
        self.engine().add(event, irqs)
    }

    #[inline]
    fn del(&self, event: &Event<Self::EventData>, irqs: &IrqsOff) {
        self.engine().del(event, irqs);
    }

    #[inline]
    fn read(&self, event: &Event<Self::EventData>) {
        self.engine().read(event);
    }

    #[inline]
    fn enable(&self, irqs: &IrqsOff) {
        self.engine().end_batch(irqs);
    }

    #[inline]
    fn start_txn(&self, kind: Transaction, irqs: &IrqsOff) {
        if B::READ_PAUSES && kind == Transaction::Read {
            self.engine().begin_group_read(irqs);
        }
    }

    #[inline]
    fn commit_txn(&self, irqs: &IrqsOff) -> Result {
        if B::READ_PAUSES {
            self.engine().end_group_read(irqs);
        }
        Ok(())
    }

    fn cpu(&self) -> Option<CpuId> {
        self.users.lock().owner
    }
}

impl<B: Block, M> hotplug::Handler for Pmu<Uncore<B, M>> {
    fn online(&self, cpu: CpuId) {
        self.driver.users.lock().owner.get_or_insert(cpu);
    }

    fn offline(&self, cpu: CpuId, heir: CpuId) {
        let users = &self.driver.users;
        let owner = {
            let mut users = users.lock();
            users.owner.take_if(|owner| *owner == cpu);
            *users.owner.get_or_insert(heir)
        };

        // An open in flight may have picked `cpu` already. The perf core would leave its event
        // there, never to count, so keep moving events until all that are open have arrived.
        for _ in 0..OPEN_WAIT_MS {
            self.migrate(cpu, owner);
            let users = users.lock();
            // SAFETY: Only a registered PMU gets to open events.
            if users.open == 0 || users.open == unsafe { self.events_installed_on(owner) } {
                return;
            }
            drop(users);
            fsleep(Delta::from_millis(1));
        }
    }
}
