// SPDX-License-Identifier: GPL-2.0

//! The register sequences. A counter is only ever started by the two writes that are known to work.

use crate::{
    events::*,
    regs::*,
    Design, //
};
use kernel::prelude::*;
use rust_perf::uncore::prelude::*;

/// Counter 0, which also lets the others count.
const GATE: usize = 0;
const EVENT_COUNTERS: CounterSet = CounterSet::range(1..4);

const BYTE_START: u8 = 0xf0;
const START_TRIES: usize = 8;

pub(crate) struct Monitor<'bound> {
    io: Registers<'bound, SIZE>,
    design: Design,
    /// What counter 0 starts from.
    gate_start: u64,
}

impl<'bound> Monitor<'bound> {
    pub(crate) fn new(io: Registers<'bound, SIZE>, design: Design) -> Self {
        Self {
            io,
            design,
            gate_start: 0,
        }
    }

    /// The control register of counter 0, if that is enabled and not just all ones.
    fn gate(&self) -> Option<CNTL> {
        Some(self.io.read(CNTL::at(GATE))).filter(|control| control.en() && control.csv() == 0)
    }

    fn count(&self, entry: usize) -> u64 {
        self.io.read(COUNT::at(entry % 8)).into_raw().into()
    }

    /// Stops `counter` too.
    fn clear(&self, counter: usize) {
        self.io.write(CNTL::at(counter % 4), CNTL::zeroed());
    }

    /// `counter` must have been cleared.
    fn start(&self, counter: usize, code: u8) {
        let is_biased = counter == GATE && self.design == Design::ByteFilter;
        let run = CNTL::zeroed().with_en(true).with_keep(true).with_csv(code);
        let run = run.with_cp(if is_biased { BYTE_START } else { 0 });
        self.io.write(CNTL::at(counter % 4), run);
    }

    fn restart(&self, counters: &mut Counters<Signal>, counter: usize) {
        self.clear(counter);
        self.start(counter, counters.signal(counter).code().get() as u8);
        counters.restart(counter, 0);
    }

    fn restart_gate(&self) {
        self.clear(GATE);
        self.start(GATE, CYCLES);
    }

    fn set_filter(&self, counter: usize, signal: Signal) {
        let (io, filter) = (&self.io, signal.filter().get() as u32);
        if signal.shares_filter() {
            io.write_reg(DPCR1::from(filter));
        } else if signal.has_own_filter() {
            let (port, data) = (signal.port().cast(), !signal.address_channel());
            let mux = MUX_CNTL::zeroed();
            let mux = match signal.code().get() as u8 {
                AXID_READ => mux.with_read_port(port).with_read_data(data),
                _ => mux.with_write_port(port).with_write_data(data),
            };
            io.write(MASK_COMP::at(counter % 4), MASK_COMP::from(filter));
            io.write(MUX_CNTL::at(counter % 4), mux);
        }
    }
}

impl Block for Monitor<'_> {
    type Signal = Signal;

    fn try_out(&mut self) -> bool {
        // Where counter 0 starts is uncertain, but it is a multiple of 2^16. A try that is
        // interrupted reads more.
        let tries = (0..START_TRIES).map(|_| {
            self.restart_gate();
            self.count(GATE)
        });
        self.gate_start = tries.fold(u64::MAX, u64::min) & !0xffff;
        let started = self.gate().is_some();
        CounterSet::range(0..4).for_each(|counter| self.clear(counter));
        started
    }

    /// An event counter that is no longer wanted can do no harm, so it is left as it is.
    #[inline(always)]
    fn program(&mut self, counters: &mut Counters<Signal>, change: Change) {
        if change.after.is_empty() {
            // Only a restart is known to acknowledge an overflow that has just happened.
            self.restart_gate();
            return self.clear(GATE);
        }

        let started = change.after - change.kept;
        for counter in started & EVENT_COUNTERS {
            self.set_filter(counter, counters.signal(counter));
            self.restart(counters, counter);
        }
        if change.before.is_empty() {
            self.restart_gate();
            counters.restart(GATE, self.gate_start);
        } else if started.contains(GATE) {
            counters.restart(GATE, self.count(GATE));
        }
    }

    fn read(&mut self, counters: &mut Counters<Signal>, wanted: impl Iterator<Item = usize>) {
        for counter in wanted {
            let entry = counter % 4 + 4 * usize::from(counters.signal(counter).in_bytes());
            counters.record(counter, self.count(entry));
        }
    }

    /// With the gate shut, all counters miss the same moment, and their ratios stay right.
    fn collect(&mut self, counters: &mut Counters<Signal>) -> Result {
        let events = counters.running() & EVENT_COUNTERS;
        // Only in the older designs is a full counter known to wrap, and so never to need clearing.
        let halts = !matches!(self.design, Design::NoFilter | Design::SharedFilter);
        let is_full = |counter| self.io.read(CNTL::at(counter % 4)).over();
        if self.gate().ok_or(EIO)?.over() || (halts && events.into_iter().any(is_full)) {
            counters.overrun();
        }

        if counters.running().contains(GATE) {
            let stop = CNTL::zeroed().with_keep(true);
            self.io.write(CNTL::at(GATE), stop);
            self.read(counters, CounterSet::only(GATE));
        }
        self.clear(GATE);
        self.read(counters, events);
        if halts {
            events.for_each(|counter| self.restart(counters, counter));
        }
        self.start(GATE, CYCLES);
        counters.restart(GATE, self.gate_start);
        Ok(())
    }

    fn is_interrupting(&self) -> bool {
        self.gate().is_some_and(|gate| gate.over())
    }
}
