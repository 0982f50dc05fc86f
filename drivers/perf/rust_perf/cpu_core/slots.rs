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
use core::{
    mem,
    ptr::{
        self,
        NonNull, //
    }, //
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
        let now = read_counter(counter.into()).max(self.last);
        let delta = now.wrapping_sub(mem::replace(&mut self.last, now));
        if !self.paused {
            if !self.filtered {
                self.event().add_count(delta.into());
            }
            *self.left() = self.left().wrapping_sub(delta.into());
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
        Some(mem::replace(last_period, period))
    }

    #[inline(always)]
    fn reload<C: Core>(&mut self, core: &C, state: &mut C::State) {
        let (Some(counter), true) = (self.counter, self.stale || self.has_overflowed()) else {
            return;
        };
        // The interrupt comes on an edge, so a period that is over has to be one count short of it.
        let distance = match self.period() == 0 || self.paused {
            true => OVERFLOW,
            false => (*self.left()).clamp(1, OVERFLOW.into()) as u32,
        };
        (self.last, self.stale) = (OVERFLOW.wrapping_sub(distance), false);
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
    /// Those in use come first.
    slots: [Option<Slot<C::Request>>; COUNTERS],
    count: usize,
    /// None if events have left since it was made, and others remain.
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
            count: 0,
            plan: Some(Default::default()),
            state: Default::default(),
            running: false,
            in_use: false,
        }
    }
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
        let at = self.count;
        self.slots.get(at)?;
        let extended = (self.plan.as_ref()).and_then(|plan| core.extend(plan, event.data(), at));
        self.plan = Some(extended.or_else(|| self.plan_anew(core, Some(event.data())))?);
        self.count = at.wrapping_add(1);
        let slot = self.slots[at].insert(Slot {
            event: event.into(),
            counter: None,
            last: 0,
            filtered: C::is_filtered(event.data()),
            paused: false,
            stale: true,
        });
        slot.publish();
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn plan_anew(&self, core: &C, newcomer: Option<&C::Request>) -> Option<C::Plan> {
        let slots = self.slots.iter().map_while(Option::as_ref);
        let mut all = slots.map(|slot| slot.event().data()).chain(newcomer);
        let (mut requests, mut count) = ([all.next()?; COUNTERS], 1);
        for request in all {
            *requests.get_mut(count)? = request;
            count += 1;
        }
        core.plan(requests.get(..count)?)
    }

    /// `event` is the last one if it is none of the others.
    #[inline(always)]
    pub(super) fn remove(&mut self, core: &C, event: &Event<C::Request>) {
        let last = self.count.wrapping_sub(1);
        let Some(mut filler) = self.slots.get_mut(last).and_then(Option::take) else {
            return;
        };
        if let Some(place) = self.find(event) {
            mem::swap(place, &mut filler);
        }
        let mut gone = filler;
        (self.count, self.plan) = (last, (last == 0).then(Default::default));
        gone.update();
        gone.vacate(core, &mut self.state);
        gone.publish();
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
        if mem::take(&mut self.running) {
            core.freeze(&mut self.state);
        }
    }

    #[inline(always)]
    pub(super) fn thaw(&mut self, core: &C) {
        if self.count == 0 || self.running {
            return;
        }
        // Events that fitted together still do when some have left.
        self.plan = self.plan.or_else(|| self.plan_anew(core, None));
        let Some(plan) = &self.plan else { return };

        if !mem::replace(&mut self.in_use, true) {
            pmi::use_on_this_cpu();
        }
        let mut counters = [0; COUNTERS];
        let slots = self.slots.iter().map_while(Option::as_ref);
        let requests = slots.map(|slot| slot.event().data());
        let intact = core.prepare(&mut self.state, requests.zip(&mut counters), plan);
        for (slot, &counter) in self
            .slots
            .iter_mut()
            .map_while(Option::as_mut)
            .zip(&counters)
        {
            if slot.counter.is_none() {
                continue;
            }
            // Freezing may have swallowed the interrupt of an overflow. This finds it.
            if intact {
                slot.update();
            }
            if !intact || slot.counter != Some(counter) {
                slot.vacate(core, &mut self.state);
                slot.stale = true;
            }
        }
        for (slot, &counter) in self
            .slots
            .iter_mut()
            .map_while(Option::as_mut)
            .zip(&counters)
        {
            slot.counter = Some(counter);
            slot.reload(core, &mut self.state);
        }
        core.run(&mut self.state);
        self.running = true;
    }
}
