// SPDX-License-Identifier: GPL-2.0

//! Misuses of the callbacks and of their registration.

use crate::{
    keep,
    send, //
};
use core::cell::Cell;
use kernel::prelude::*;
use rust_perf::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    pmu::{
        Operations,
        Registration, //
    },
    prelude::*, //
};

#[cfg(not(error = "E0277 Cell<u64> shared"))]
type Count = u64;
// `read` can interrupt any other user of the event's data.
#[cfg(error = "E0277 Cell<u64> shared")]
type Count = Cell<u64>;

#[cfg(not(error = "E0277 Cell<u8> shared"))]
type Shared = u8;
// Callbacks run on several CPUs at once.
#[cfg(error = "E0277 Cell<u8> shared")]
type Shared = Cell<u8>;

#[cfg(error = "E0080 high < 64")]
const WIDE: Field = Field::new("wide", Word::Config, 0..=64);

pub struct Driver<'a, const WORDS: usize>(Shared, &'a u8);

#[vtable]
impl<const WORDS: usize> Operations for Driver<'_, WORDS> {
    type EventData = [Count; WORDS];

    const FORMAT: &'static [Field] = &[];

    fn event_init(&self, new: &mut NewEvent<Self::EventData>) -> Result<Self::EventData> {
        #[cfg(error = "E0521 `new` escapes")]
        keep(new.peers().next());
        #[cfg(error = "E0277 perf_event sent")]
        send(new);
        Err(EINVAL)
    }

    fn add(&self, event: &Event<Self::EventData>, irqs: &IrqsOff) -> Result {
        #[cfg(error = "E0521 `event` escapes")]
        keep(event);
        #[cfg(error = "E0521 `irqs` escapes")]
        keep(irqs);
        #[cfg(error = "E0507 *irqs")]
        keep(*irqs);
        #[cfg(error = "E0277 *mut () shared")]
        send(irqs);
        Ok(())
    }

    fn del(&self, deleted: &Event<Self::EventData>, _irqs: &IrqsOff) {
        #[cfg(error = "E0521 `deleted` escapes")]
        keep(deleted.data());
    }

    fn read(&self, event: &Event<Self::EventData>) {
        #[cfg(error = "E0594 cannot assign")]
        let () = event.data()[0] = 0;
        // This can be an NMI, so it must not get hold of the proof.
        #[cfg(error = "E0423 private fields")]
        self.del(event, &IrqsOff(Default::default()));
        #[cfg(error = "E0599 default")]
        self.del(event, &IrqsOff::default());
    }
}

fn register<const WORDS: usize>(
    borrowed: &'static u8,
) -> impl PinInit<Registration<Driver<'static, WORDS>>, Error> {
    let driver = Driver(Shared::default(), borrowed);
    Registration::new(c"misuse", Files::default(), Ok(driver))
}

pub fn load(local: &u8) -> Result {
    // A registration can be leaked, and would then outlive what its driver borrows.
    #[cfg(error = "E0521 `local` escapes")]
    Registration::new(c"misuse", Files::default(), Ok(Driver::<1>(0, local)));
    #[cfg(error = "E0080 EventData does not fit")]
    KBox::pin_init(register::<64>(&0), GFP_KERNEL)?;

    let pmu = KBox::pin_init(register::<4>(&0), GFP_KERNEL)?;
    // The perf core points into it.
    #[cfg(error = "E0277 unpinned")]
    Pin::into_inner(pmu);
    Ok(())
}
