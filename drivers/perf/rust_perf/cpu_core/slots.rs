// SPDX-License-Identifier: GPL-2.0

//! The events of one CPU, and the counters that they are on.

use super::{
    Core,
    COUNTERS, //
};
use crate::{
    bindings,
    event::Event,
    powerpc::{
        pmi,
        read_counter, //
    }, //
};
use core::ptr::{
    self,
    NonNull, //
};

/// A counter interrupts when it reaches this.
const OVERFLOW: u32 = 1 << 31;

/// # Invariants
///
/// The event is active on this CPU.
pub(super) struct Slot<R> {
    pub(super) event: NonNull<Event<R>>,
    /// None until the counters next run.
    counter: Option<u8>,
    /// The counter's value when it was last read or set.
    last: u32,
    filtered: bool,
    paused: bool,
    /// The counter has to be set before it runs on.
    stale: bool,
}

impl<R> Slot<R> {
    #[inline(always)]
    pub(super) fn event(&self) -> &Event<R> {
        // SAFETY: By the type invariants.
        unsafe { self.event.as_ref() }
    }

    /// The event's period, or 0 if it only counts.
    #[inline(always)]
    fn period(&self) -> u64 {
        // SAFETY: The event is valid, and only this CPU changes the period of an active one.
        unsafe { (*self.event().as_raw()).hw.sample_period }
    }

    /// What is left of the period. The perf core sets it to 0 to start a new one.
    #[inline(always)]
    fn left(&mut self) -> &mut i64 {
        // SAFETY: The event is valid. A `local64_t` is a plain word, which only this CPU uses while
        // the event is active, and C code does so with the interrupt held back, as we do.
        unsafe {
            let hw = &raw mut (*self.event().as_raw()).hw;
            &mut *(&raw mut (*hw).__bindgen_anon_2.__bindgen_anon_1.period_left).cast()
        }
    }

    #[inline(always)]
    pub(super) fn update(&mut self) {
        let Some(counter) = self.counter else { return };
        // A counter stops at its overflow, so it never wraps. One that reads less was reset.
        let delta = read_counter(counter.into()).saturating_sub(self.last);
        self.last += delta;
        self.stale |= self.has_overflowed();
        if !self.paused {
            if !self.filtered {
                self.event().add_count(delta.into());
            }
            *self.left() = self.left().saturating_sub(delta.into());
        }
    }

    #[inline(always)]
    pub(super) fn has_overflowed(&self) -> bool {
        self.last >= OVERFLOW
    }

    /// If a period is over, starts the next, and returns the length of the one that has ended.
    pub(super) fn end_period(&mut self) -> Option<u64> {
        let period = self.period();
        if period == 0 || self.paused || !self.has_overflowed() || *self.left() > 0 {
            return None;
        }
        // Counts past the end go to the next period, unless they fill it too.
        let left = self.left().saturating_add(period as i64);
        *self.left() = if left > 0 { left } else { period as i64 };
        // SAFETY: As in `period`.
        let last_period = unsafe {
            &mut (*self.event().as_raw())
                .hw
                .__bindgen_anon_2
                .__bindgen_anon_1
                .last_period
        };
        Some(core::mem::replace(last_period, period))
    }

    #[inline(always)]
    fn reload<C: Core>(&mut self, core: &C, state: &mut C::State) {
        let (Some(counter), true) = (self.counter, self.stale) else {
            return;
        };
        // The interrupt comes on an edge, so a period that is over has to be one count short of it.
        let distance = match self.period() == 0 || self.paused {
            true => OVERFLOW,
            false => (*self.left()).clamp(1, OVERFLOW.into()) as u32,
        };
        (self.last, self.stale) = (OVERFLOW - distance, false);
        core.write(state, counter.into(), self.last);
    }

    #[inline(always)]
    fn vacate<C: Core>(&mut self, core: &C, state: &mut C::State) {
        // User space can read the counters.
        if let Some(counter) = self.counter.take() {
            core.write(state, counter.into(), 0);
        }
    }

    #[inline(always)]
    fn publish(&self) {
        let event = self.event().as_raw();
        // SAFETY: The event is active on this CPU. The call checks the buffer again, under RCU.
        unsafe {
            if !(&raw const (*event).rb).read_volatile().is_null() {
                bindings::perf_event_update_userpage(event);
            }
        }
    }
}

pub(super) struct Slots<C: Core> {
    /// Those in use come first, in the order of their adding.
    slots: [Option<Slot<C::Request>>; COUNTERS],
    /// None if events have left since it was made.
    plan: Option<C::Plan>,
    pub(super) state: C::State,
    pub(super) running: bool,
    in_use: bool,
}

// SAFETY: The events' requests are `Sync`, and only the value's own CPU has events in it.
unsafe impl<C: Core> Send for Slots<C> {}

impl<C: Core> Default for Slots<C> {
    fn default() -> Self {
        Self {
            slots: Default::default(),
            plan: None,
            state: Default::default(),
            running: false,
            in_use: false,
        }
    }
}

/// The requests of `slots`, in `buffer`.
#[inline]
fn requests<'a, 'b, R>(
    slots: &'a [Option<Slot<R>>; COUNTERS],
    buffer: &'b mut [&'a R; COUNTERS],
) -> &'b [&'a R] {
    let mut count = 0;
    for (slot, place) in slots.iter().map_while(Option::as_ref).zip(&mut *buffer) {
        *place = slot.event().data();
        count += 1;
    }
    &buffer[..count.min(COUNTERS)]
}

impl<C: Core> Slots<C> {
    #[inline(always)]
    pub(super) fn iter(&mut self) -> impl Iterator<Item = &mut Slot<C::Request>> {
        self.slots.iter_mut().map_while(Option::as_mut)
    }

    #[inline(always)]
    fn find(&mut self, event: &Event<C::Request>) -> Option<&mut Slot<C::Request>> {
        self.iter().find(|slot| ptr::eq(slot.event(), event))
    }

    pub(super) fn forget_registers(&mut self) {
        // The driver finds out by itself under running events, which only loading can meet.
        if !self.running {
            (self.state, self.in_use) = Default::default();
        }
    }

    /// # Safety
    ///
    /// If this succeeds, `event` must stay active on this CPU until [`Self::remove`].
    #[inline(always)]
    pub(super) unsafe fn add(&mut self, core: &C, event: &Event<C::Request>) -> Option<()> {
        let free = self.slots.iter().position(Option::is_none)?;
        let slot = self.slots[free].insert(Slot {
            event: event.into(),
            counter: None,
            last: 0,
            filtered: C::is_filtered(event.data()),
            paused: false,
            stale: true,
        });
        slot.publish();
        let plan = core.plan(requests(&self.slots, &mut [event.data(); COUNTERS]));
        match plan {
            Some(_) => self.plan = plan,
            None => self.slots[free] = None,
        }
        plan.map(drop)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, core: &C, event: &Event<C::Request>) {
        let mut gone = None;
        for index in 0..COUNTERS {
            match self.slots[index].take() {
                Some(slot) if ptr::eq(slot.event(), event) => gone = Some(slot),
                Some(slot) => self.slots[index.saturating_sub(gone.is_some().into())] = Some(slot),
                None => break,
            }
        }
        if let Some(mut slot) = gone {
            slot.update();
            slot.vacate(core, &mut self.state);
            slot.publish();
            self.plan = None;
        }
    }

    #[inline(always)]
    pub(super) fn update(&mut self, event: &Event<C::Request>) {
        if let Some(slot) = self.find(event) {
            slot.update();
        }
    }

    pub(super) fn set_paused(&mut self, core: &C, event: &Event<C::Request>, paused: bool) {
        if let Some(slot) = self
            .find(event)
            .filter(|slot| slot.period() != 0 && slot.paused != paused)
        {
            slot.update();
            (slot.paused, slot.stale) = (paused, true);
            if self.running {
                self.reload(core);
            }
        }
    }

    #[inline(always)]
    pub(super) fn reload(&mut self, core: &C) {
        for slot in self.slots.iter_mut().map_while(Option::as_mut) {
            slot.reload(core, &mut self.state);
        }
    }

    #[inline(always)]
    pub(super) fn freeze(&mut self, core: &C) {
        if core::mem::take(&mut self.running) {
            core.freeze(&mut self.state);
        }
    }

    #[inline(always)]
    pub(super) fn thaw(&mut self, core: &C) {
        let (Some(first), false) = (&self.slots[0], self.running) else {
            return;
        };
        let mut buffer = [first.event().data(); COUNTERS];
        let requests = requests(&self.slots, &mut buffer);
        // Events that fitted together still do when some have left.
        let Some(plan) = self.plan.or_else(|| core.plan(requests)) else {
            return;
        };
        self.plan = Some(plan);

        if !core::mem::replace(&mut self.in_use, true) {
            pmi::use_on_this_cpu();
        }
        let mut counters = [0; COUNTERS];
        let intact = core.prepare(&mut self.state, requests, &plan, &mut counters);
        for (slot, counter) in self
            .slots
            .iter_mut()
            .map_while(Option::as_mut)
            .zip(counters)
        {
            // Freezing may have swallowed the interrupt of an overflow. This finds it.
            if intact {
                slot.update();
            }
            if !intact || slot.counter != Some(counter) {
                slot.vacate(core, &mut self.state);
                slot.stale = true;
            }
        }
        for (slot, counter) in self
            .slots
            .iter_mut()
            .map_while(Option::as_mut)
            .zip(counters)
        {
            slot.counter = Some(counter);
            slot.reload(core, &mut self.state);
        }
        core.run(&mut self.state);
        self.running = true;
    }
}
