// SPDX-License-Identifier: GPL-2.0

//! The smallest useful PMU. It counts nanoseconds on two clocks, which differ by the time that
//! the system spent suspended:
//!
//! ```sh
//! perf stat -C 0 -e rust_clock/monotonic/,rust_clock/boottime/ rtcwake -m mem -s 5
//! ```

#![forbid(unsafe_code)]

use kernel::{
    prelude::*,
    sync::atomic::{
        Atomic,
        Relaxed, //
    },
    InPlaceModule, //
};
use rust_perf::{
    clock,
    context::IrqsOff,
    event::{
        Event,
        NewEvent, //
    },
    format::{
        Field,
        Word, //
    },
    pmu,
    sysfs::Files, //
};

const CLOCK: Field = Field::new("clock", Word::Config, 0..=0);

const STOPPED: u64 = 0;

struct Stopwatch {
    now: fn() -> u64,
    last: Atomic<u64>,
}

struct ClockPmu;

#[vtable]
impl pmu::Operations for ClockPmu {
    type EventData = Stopwatch;

    const FORMAT: &'static [Field] = &[CLOCK];

    fn event_init(&self, event: &mut NewEvent<Stopwatch>) -> Result<Stopwatch> {
        let now = match event.config().get(CLOCK) {
            0 => clock::monotonic,
            _ => clock::boottime,
        };
        let last = Atomic::new(STOPPED);
        Ok(Stopwatch { now, last })
    }

    fn add(&self, event: &Event<Stopwatch>, _irqs: &IrqsOff) -> Result {
        let watch = event.data();
        watch.last.store((watch.now)(), Relaxed);
        Ok(())
    }

    fn del(&self, event: &Event<Stopwatch>, _irqs: &IrqsOff) {
        self.read(event);
        event.data().last.store(STOPPED, Relaxed);
    }

    fn read(&self, event: &Event<Stopwatch>) {
        let watch = event.data();
        let last = watch.last.load(Relaxed);
        let now = (watch.now)();
        // If the exchange fails, a nested read has just counted the same time.
        if last != STOPPED && watch.last.cmpxchg(last, now, Relaxed).is_ok() {
            event.add_count(now.wrapping_sub(last));
        }
    }
}

#[pin_data]
struct ClockModule {
    #[pin]
    _pmu: pmu::Registration<ClockPmu>,
}

impl InPlaceModule for ClockModule {
    fn init(_module: &'static ThisModule) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            _pmu <- {
                let mut files = Files::default();
                files.event("monotonic", &[(CLOCK, 0)])?;
                files.event("boottime", &[(CLOCK, 1)])?;
                pmu::Registration::new(c"rust_clock", files, Ok(ClockPmu))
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
