// SPDX-License-Identifier: GPL-2.0

//! The overflow interrupt.

use super::{
    Core,
    CpuPmu,
    Wanted,
    COUNTERS,
    SAMPLING, //
};
use crate::{
    bindings,
    powerpc::{
        pmi,
        report::report, //
    }, //
};
use core::ptr::NonNull;

impl<C: Core> pmi::Handler for CpuPmu<C> {
    unsafe fn handle(&self, regs: NonNull<bindings::pt_regs>) {
        // SAFETY: Callable from any context.
        let start = unsafe { bindings::sched_clock() };

        // Reporting a sample calls back into the PMU, so it waits until the slots are free again.
        let mut ended = [const { None }; COUNTERS];
        let running = self.cpus.with(|slots| {
            // An interrupt that was held back can arrive after the counters have stopped.
            if !slots.running {
                return false;
            }
            let updated = slots.iter().map(|slot| {
                slot.update();
                slot.has_overflowed()
            });
            // Without an overflow nothing has stopped the counters, and one from here on would be lost.
            if !updated.fold(false, |any, overflowed| any | overflowed) {
                self.core.acknowledge(None);
                slots.iter().for_each(|slot| slot.update());
            }
            let periods = slots
                .iter()
                .filter_map(|slot| Some((slot.event, slot.end_period()?)));
            for (place, period) in ended.iter_mut().zip(periods) {
                *place = Some(period);
            }
            true
        });
        if running != Some(true) {
            return self.core.acknowledge(None);
        }

        for (event, period) in ended.iter().map_while(|&period| period) {
            // SAFETY: The event was active above, and this CPU cannot remove it during an interrupt.
            let (event, wanted) = unsafe { (event.as_ref(), Wanted::of(event.as_ref().as_raw())) };
            let sample = self
                .cpus
                .with(|slots| self.core.sample(&slots.state, event.data(), wanted));
            if C::is_filtered(event.data()) && sample.flatten().is_some() {
                event.add_count(period);
            }
            if SAMPLING {
                // SAFETY: As above, and `regs` is this interrupt's.
                unsafe { report(event, sample.flatten(), period, regs) };
            }
        }

        self.cpus.with(|slots| {
            slots.reload(&self.core);
            self.core.acknowledge(Some(&mut slots.state));
        });
        if SAMPLING {
            // SAFETY: This is the PMU's interrupt.
            unsafe {
                bindings::perf_sample_event_took(bindings::sched_clock().wrapping_sub(start))
            };
        }
    }
}
