// SPDX-License-Identifier: GPL-2.0

//! Misuses of the layer for the counters of each CPU.

use crate::keep;
use core::cell::Cell;
use kernel::{
    cpu::CpuId,
    prelude::*, //
};
use rust_perf::{
    cpu_core::{
        Core,
        Registration,
        Sample,
        Wanted, //
    },
    event::NewEvent,
    powerpc::Spr,
    prelude::*, //
};

#[cfg(not(error = "E0277 Cell<u8> shared"))]
type Shared = u8;
// All CPUs share the driver, and only its `State` is their own.
#[cfg(error = "E0277 Cell<u8> shared")]
type Shared = Cell<u8>;

pub struct Driver<const WORDS: usize>(Shared);

#[vtable]
impl<const WORDS: usize> Core for Driver<WORDS> {
    type Request = [u64; WORDS];
    type Plan = ();
    type State = u64;

    const FORMAT: &'static [Field] = &[];

    fn decode(&self, event: &NewEvent<Self::Request>) -> Result<Self::Request> {
        #[cfg(error = "E0596 *event mutable")]
        event.set_cpu(CpuId::current());
        Ok([0; WORDS])
    }

    fn is_filtered(_request: &Self::Request) -> bool {
        false
    }

    fn plan(&self, requests: &[&Self::Request]) -> Option<()> {
        // A request goes with its event.
        #[cfg(error = "E0521 `requests` escapes")]
        keep(requests[0]);
        None
    }

    fn extend(&self, _plan: &(), _request: &Self::Request, _index: usize) -> Option<()> {
        None
    }

    fn prepare<'a>(
        &self,
        _state: &mut u64,
        mut placed: impl Iterator<Item = (&'a Self::Request, &'a mut u8)>,
        _plan: &(),
    ) -> bool {
        #[cfg(error = "lifetime may not live long enough")]
        keep(placed.next());
        true
    }

    fn write(&self, _state: &mut u64, _counter: usize, _value: u32) {
        // SRR0 says where an interrupt returns to.
        #[cfg(error = "E0423 private fields")]
        Spr::<26>(()).write(0);
    }

    fn run(&self, state: &mut u64) {
        // It is the driver's only while the layer holds back the interrupt.
        #[cfg(error = "E0521 `state` escapes")]
        keep(state);
    }

    fn freeze(&self, _state: &mut u64) {}

    fn acknowledge(&self, _state: Option<&mut u64>) {}

    fn sample(&self, _state: &u64, _request: &Self::Request, _wanted: Wanted) -> Option<Sample> {
        None
    }
}

fn register<const WORDS: usize>() -> Result<Pin<KBox<Registration<Driver<WORDS>>>>> {
    let pmu = Registration::new(Files::default(), Driver(Shared::default()));
    KBox::pin_init(pmu, GFP_KERNEL)
}

pub fn load() -> Result {
    #[cfg(error = "E0080 EventData does not fit")]
    register::<64>()?;

    let pmu = register::<4>()?;
    // The perf core and the interrupt's handler point into it.
    #[cfg(error = "E0277 unpinned")]
    Pin::into_inner(pmu);
    Ok(())
}
