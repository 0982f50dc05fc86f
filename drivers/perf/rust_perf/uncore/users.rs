// SPDX-License-Identifier: GPL-2.0

//! The PMU of a block: who has it open, on which CPU, and whether it needs power.

use super::{
    bank::Bank,
    clocks::Clocks,
    driver::RequestOf,
    engine::{
        Engine,
        Tap, //
    },
    timer::Periodic,
    Block,
    Catalog,
    CounterSet,
    Counters,
    Driver,
    Request, //
};
use crate::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    pmu::{
        Operations,
        Transaction, //
    },
    prelude::*, //
};
use kernel::{
    cpu::CpuId,
    device::Device,
    new_mutex,
    prelude::*,
    sync::Mutex,
    time::Delta, //
};

pub(super) const OVERRUNS: Field = Field::new("overruns", Word::Config, 63..=63);

/// A hard timer that ticks without a pause would hang its CPU.
const SHORTEST_PERIOD: Delta = Delta::from_millis(1);

/// # Invariants
///
/// The clocks are on and the timer runs if and only if `powered` is set.
pub(super) struct Users {
    pub(super) open: usize,
    pub(super) owner: Option<CpuId>,
    /// The shortest that any event has needed since none was open.
    period: Option<Delta>,
    suspended: bool,
    powered: bool,
    clocks: Clocks,
}

#[pin_data]
pub(super) struct Uncore<'bound, D: Driver> {
    #[pin]
    timer: Periodic<Engine<D::Block<'bound>>>,
    #[pin]
    pub(super) users: Mutex<Users>,
    catalog: D::Catalog,
    pub(super) irq: Option<u32>,
}

impl<'bound, D: Driver> Uncore<'bound, D> {
    /// The block's fields, and then as many copies of the layer's as there is room for.
    const FIELDS: &'static [Field; 32] = &{
        let (mut fields, mut at) = ([OVERRUNS; 32], 0);
        while at < D::Catalog::FORMAT.len() {
            fields[at] = D::Catalog::FORMAT[at];
            at += 1;
        }
        fields
    };

    /// # Safety
    ///
    /// The result must be dropped within `'bound`.
    pub(super) unsafe fn new(
        dev: &'bound Device,
        catalog: D::Catalog,
        block: D::Block<'bound>,
        clocks: Clocks,
        irq: Option<u32>,
    ) -> impl PinInit<Self, Error> + 'bound {
        try_pin_init!(Self {
            timer <- Periodic::new(Engine::new(block, dev)),
            users <- new_mutex!(Users {
                open: 0,
                owner: None,
                period: None,
                suspended: false,
                powered: false,
                clocks,
            }),
            catalog,
            irq,
        })
    }

    #[inline]
    pub(super) fn engine(&self) -> &Engine<D::Block<'bound>> {
        &self.timer.target
    }

    #[inline]
    fn with_bank(&self, _locked: &Users, work: impl FnOnce(&mut Bank<D::Block<'bound>>)) {
        // SAFETY: Only a task outside the counting callbacks can hold a mutex.
        unsafe { self.engine().with_bank(work) };
    }

    /// Makes sure that the block has power, and is collected at least every `period`.
    #[inline]
    fn power_on(&self, users: &mut Users, period: Delta) -> Result {
        let tighter = users.period.is_none_or(|current| period < current);
        if !users.suspended && (tighter || !users.powered) {
            self.start_timer(users, period)?;
        }
        if tighter {
            users.period = Some(period);
        }
        Ok(())
    }

    #[inline(never)]
    fn start_timer(&self, users: &mut Users, period: Delta) -> Result {
        if users.powered {
            // Starting the timer over must not put off a collection that is due.
            self.timer.stop();
            self.with_bank(users, Bank::collect_soon);
        } else {
            users.clocks.enable()?;
        }
        // SAFETY: The timer is stopped, `users` is locked, and `new` requires the drop.
        unsafe { self.timer.start(period.max(SHORTEST_PERIOD)) };
        users.powered = true;
        Ok(())
    }

    /// The block must be at rest.
    #[inline]
    fn power_off(&self, users: &mut Users) {
        if users.powered {
            self.timer.stop();
            users.clocks.disable();
            users.powered = false;
        }
    }

    pub(super) fn suspend(&self) {
        let mut users = self.users.lock();
        self.with_bank(&users, |bank| bank.set_suspended(true));
        users.suspended = true;
        self.power_off(&mut users);
    }

    /// If the clocks fail, the block stays suspended, so that nothing touches it without them.
    pub(super) fn resume(&self) -> Result {
        let mut users = self.users.lock();
        users.suspended = false;
        if let Some(period) = users.period {
            self.power_on(&mut users, period)
                .inspect_err(|_| users.suspended = true)?;
        }
        self.with_bank(&users, |bank| bank.set_suspended(false));
        Ok(())
    }
}

/// Checks that the group would fit an idle block. Returns the CPU of its members, which may have
/// yet to follow the owner.
#[inline(never)]
fn check_group<R: Request>(event: &NewEvent<Tap<R>>, request: Option<R>) -> Result<Option<CpuId>> {
    let (mut idle, mut cpu) = (Counters::default(), None);
    idle.claim(request, CounterSet::EMPTY);
    for peer in event.peers() {
        idle.claim(peer.data().request, CounterSet::EMPTY)
            .ok_or(EINVAL)?;
        cpu = peer.cpu();
    }
    Ok(cpu)
}

#[vtable]
impl<D: Driver> Operations for Uncore<'_, D> {
    type OwnerModule = D::OwnerModule;
    type EventData = Tap<RequestOf<D>>;

    const FORMAT: &'static [Field] = Self::FIELDS.split_at(D::Catalog::FORMAT.len() + 1).0;

    #[inline]
    fn event_init(&self, event: &mut NewEvent<Self::EventData>) -> Result<Self::EventData> {
        let config = event.config();
        let request = match config.get(OVERRUNS) {
            0 => Some(self.catalog.decode(&config).ok_or(EINVAL)?),
            _ if config.is_within(&const { Config::covered_by(&[OVERRUNS]) }) => None,
            _ => return Err(EINVAL),
        };

        let group_cpu = match event.joins_group() {
            true => check_group(event, request)?,
            false => None,
        };

        let mut users = self.users.lock();
        event.set_cpu(group_cpu.or(users.owner).ok_or(ENODEV)?);
        if let Some(request) = request {
            self.power_on(&mut users, self.catalog.period(request))?;
        }
        users.open = users.open.wrapping_add(1);
        Ok(Tap::new(request))
    }

    #[inline]
    fn event_destroy(&self, _data: Self::EventData) {
        let mut users = self.users.lock();
        users.open = users.open.wrapping_sub(1);
        if users.open == 0 {
            self.with_bank(&users, Bank::trim);
            self.power_off(&mut users);
            users.period = None;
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
        if D::Block::READ_PAUSES && kind == Transaction::Read {
            self.engine().begin_group_read(irqs);
        }
    }

    #[inline]
    fn commit_txn(&self, irqs: &IrqsOff) -> Result {
        if D::Block::READ_PAUSES {
            self.engine().end_group_read(irqs);
        }
        Ok(())
    }

    /// The block is full. The perf core adds nothing more, but first walks all the waiting events,
    /// and that time counts as running for those that it has just added.
    #[inline]
    fn cancel_txn(&self, irqs: &IrqsOff) {
        self.engine().end_batch(irqs);
    }

    fn cpu(&self) -> Option<CpuId> {
        self.users.lock().owner
    }
}
