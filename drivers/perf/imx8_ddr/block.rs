// SPDX-License-Identifier: GPL-2.0

//! The register sequences. A counter is only ever started by the two writes that are known to work.

use crate::{
    events::{
        self,
        Signal,
        AXID_READ, //
    },
    instance::Instance,
    parts::Part,
    regs::{
        self,
        CNTL,
        COUNT,
        DPCR1,
        MASK_COMP,
        MUX_CNTL, //
    }, //
};
use kernel::{
    device::Device,
    io::{
        register::Array,
        Io, //
    },
    prelude::*,
    time::Delta, //
};
use rust_perf::{
    format::{
        Config,
        Field, //
    },
    uncore::{
        Block,
        Change,
        CounterSet,
        Counters,
        Registers, //
    }, //
};

/// Counter 0, which also lets the others count.
const GATE: usize = 0;
const EVENT_COUNTERS: CounterSet = CounterSet::range(1..4);

/// Counter 0 overflows in 3.6 s at 1.2 GHz.
const PERIOD: Delta = Delta::from_secs(3);
/// From its start value on 8MP it overflows in 268 ms at 1 GHz, the first moment at which a byte
/// counter can be full.
const BYTE_PERIOD: Delta = Delta::from_millis(240);
const BYTE_START: u8 = 0xf0;
const START_TRIES: usize = 8;
/// A count that grows by 128 in each cycle overflows in 28 ms at 1.2 GHz.
const LEVEL_PERIOD: Delta = Delta::from_millis(24);

pub(crate) struct Monitor<'bound> {
    io: Registers<'bound, { regs::SIZE }>,
    part: Part,
    /// What counter 0 starts from.
    gate_start: u32,
    _instance: Instance,
}

impl<'bound> Monitor<'bound> {
    pub(crate) fn new(
        io: Registers<'bound, { regs::SIZE }>,
        part: Part,
        instance: Instance,
    ) -> Self {
        Self {
            io,
            part,
            gate_start: 0,
            _instance: instance,
        }
    }

    /// Checks that the block answers, and leaves it at rest.
    pub(crate) fn try_out(&mut self, dev: &Device) -> Result {
        // Where counter 0 starts is uncertain, but it is a multiple of 2^16. A try that is
        // interrupted reads more.
        let tries = (0..START_TRIES).map(|_| {
            self.clear(GATE);
            self.open_gate();
            u32::from(self.io.read(COUNT::at(GATE)))
        });
        self.gate_start = tries.fold(u32::MAX, u32::min) & !0xffff;
        let started = self.gate();
        CounterSet::range(0..4).for_each(|counter| self.clear(counter));
        if started.is_err() {
            dev_err!(
                dev,
                "does not start: check reg, and that firmware grants access\n"
            );
            return Err(ENODEV);
        }
        Ok(())
    }

    /// The control register of counter 0, if that is enabled and not just all ones.
    #[inline]
    fn gate(&self) -> Result<CNTL> {
        let control = self.io.read(CNTL::at(GATE));
        (control.en() && control.csv() == 0)
            .then_some(control)
            .ok_or(EIO)
    }

    /// Stops `counter` too.
    #[inline]
    fn clear(&self, counter: usize) {
        self.io.write(CNTL::at(counter % 4), CNTL::zeroed());
    }

    #[inline]
    fn open_gate(&self) {
        let start = if self.part.counts_bytes {
            BYTE_START
        } else {
            0
        };
        let run = CNTL::zeroed().with_en(true).with_keep(true);
        self.io.write(CNTL::at(GATE), run.with_cp(start));
    }

    #[inline]
    fn restart(&self, counters: &mut Counters<Signal>, counter: usize) {
        let code = counters.signal(counter).code().get() as u8;
        let run = CNTL::zeroed().with_en(true).with_keep(true);
        self.clear(counter);
        self.io.write(CNTL::at(counter % 4), run.with_csv(code));
        counters.restart(counter, 0);
    }

    #[inline]
    fn set_filter(&self, counter: usize, signal: Signal) {
        let (io, filter) = (&self.io, signal.filter().get() as u32);
        if signal.shares_filter() {
            return io.write_reg(DPCR1::from(filter));
        }
        let (port, data) = (signal.port().cast(), !signal.address_channel());
        let mux = match signal.code().get() as u8 {
            AXID_READ => MUX_CNTL::zeroed().with_read_port(port).with_read_data(data),
            _ => MUX_CNTL::zeroed()
                .with_write_port(port)
                .with_write_data(data),
        };
        io.write(MASK_COMP::at(counter % 4), MASK_COMP::from(filter));
        io.write(MUX_CNTL::at(counter % 4), mux);
    }
}

impl Block for Monitor<'_> {
    type Signal = Signal;
    type Request = Signal;

    const FORMAT: &'static [Field] = events::FORMAT;
    const READ_PAUSES: bool = false;

    #[inline]
    fn decode(&self, config: &Config) -> Result<Signal> {
        Signal::decode(self.part, config).ok_or(EINVAL)
    }

    #[inline]
    fn period(&self, signal: Signal) -> Delta {
        match (signal.is_level(), self.part.counts_bytes) {
            (true, _) => LEVEL_PERIOD,
            (false, true) => BYTE_PERIOD,
            (false, false) => PERIOD,
        }
    }

    #[inline]
    fn read(&self, counters: &mut Counters<Signal>, wanted: impl Iterator<Item = usize>) {
        for counter in wanted {
            let entry = counter % 4 + 4 * usize::from(counters.signal(counter).in_bytes());
            counters.record(counter, self.io.read(COUNT::at(entry)).into());
        }
    }

    /// With the gate shut, all counters miss the same moment, and their ratios stay right.
    fn collect(&self, counters: &mut Counters<Signal>) -> Result {
        let running = counters.running();
        let is_full = |counter| self.io.read(CNTL::at(counter % 4)).over();
        let halts = !self.part.wraps;
        if self.gate()?.over() || (halts && (running & EVENT_COUNTERS).any(is_full)) {
            counters.overrun();
        }

        if running.contains(GATE) {
            self.io
                .write(CNTL::at(GATE), CNTL::zeroed().with_keep(true));
            self.read(counters, CounterSet::only(GATE));
        }
        self.clear(GATE);
        self.read(counters, running & EVENT_COUNTERS);
        if halts {
            (running & EVENT_COUNTERS).for_each(|counter| self.restart(counters, counter));
        }
        self.open_gate();
        counters.restart(GATE, self.gate_start);
        Ok(())
    }

    fn is_interrupting(&self) -> bool {
        self.gate().is_ok_and(|gate| gate.over())
    }

    /// An event counter that is no longer wanted can do no harm, so it is left as it is.
    #[inline(always)]
    fn program(&self, counters: &mut Counters<Signal>, change: Change) {
        if change.after.is_empty() {
            // Only a restart is known to acknowledge an overflow that has just happened.
            self.clear(GATE);
            self.open_gate();
            return self.clear(GATE);
        }

        let started = change.after - change.kept;
        for counter in started & EVENT_COUNTERS {
            if counters.signal(counter).filtered() {
                self.set_filter(counter, counters.signal(counter));
            }
            self.restart(counters, counter);
        }
        if change.before.is_empty() {
            self.clear(GATE);
            self.open_gate();
            counters.restart(GATE, self.gate_start);
        } else if started.contains(GATE) {
            counters.restart(GATE, self.io.read(COUNT::at(GATE)).into());
        }
    }
}
