// SPDX-License-Identifier: GPL-2.0

//! The smallest useful PMU. It counts nanoseconds on two clocks, which differ by the time that
//! the system spent suspended:
//!
//! ```sh
//! perf stat -a -e rust_clock/monotonic/,rust_clock/boottime/ rtcwake -m mem -s 5
//! ```

#![forbid(unsafe_code)]

use kernel::{
    prelude::*,
    InPlaceModule, //
};
use rust_perf::{
    clock,
    free_running::{
        Registration,
        Source, //
    },
    prelude::*, //
};

const CLOCK: Field = Field::new("clock", Word::Config, 0..=0);

struct Clocks;

#[vtable]
impl Source for Clocks {
    type Counter = fn() -> u64;

    const FORMAT: &'static [Field] = &[CLOCK];
    const RESETS_IN_SLEEP: bool = false;

    fn decode(&self, config: &Config) -> u64 {
        config.get(CLOCK)
    }

    fn counter(&self, number: usize) -> Option<Self::Counter> {
        [clock::monotonic, clock::boottime].get(number).copied()
    }

    fn read(now: Self::Counter) -> Option<u64> {
        Some(now())
    }
}

#[pin_data]
struct ClockModule {
    #[pin]
    _pmu: Registration<Clocks>,
}

impl InPlaceModule for ClockModule {
    fn init(_module: &'static ThisModule) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            _pmu <- {
                let mut files = Files::default();
                files.event("monotonic", &[(CLOCK, 0)])?;
                files.event("boottime", &[(CLOCK, 1)])?;
                Registration::new(c"rust_clock", files, Scope::System, Clocks)
            },
        })
    }
}

module! {
    type: ClockModule,
    name: "rust_clock_pmu",
    description: "Sample PMU that counts nanoseconds",
    license: "GPL",
}
