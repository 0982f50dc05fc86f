// SPDX-License-Identifier: GPL-2.0

//! A PMU that does nothing. What it costs is the perf core's share of each call.

#![forbid(unsafe_code)]

use kernel::{
    prelude::*,
    InPlaceModule, //
};
use rust_perf::{
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    pmu,
    prelude::*, //
};

struct Null;

#[vtable]
impl pmu::Operations for Null {
    type EventData = ();

    const CONTEXT: pmu::Context = pmu::Context::Task;
    const FORMAT: &'static [Field] = &[];

    fn event_init(&self, _event: &mut NewEvent<()>) -> Result {
        Ok(())
    }

    fn add(&self, _event: &Event<()>, _irqs: &IrqsOff) -> Result {
        Ok(())
    }

    fn del(&self, _event: &Event<()>, _irqs: &IrqsOff) {}

    fn read(&self, _event: &Event<()>) {}
}

#[pin_data]
struct NullModule {
    #[pin]
    _pmu: pmu::Registration<Null>,
}

impl InPlaceModule for NullModule {
    fn init(_module: &'static ThisModule) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            _pmu <- pmu::Registration::new(c"null", Files::default(), Ok(Null)),
        })
    }
}

module! {
    type: NullModule,
    name: "null_pmu",
    description: "Baseline for the benchmark",
    license: "GPL",
}
