// SPDX-License-Identifier: GPL-2.0

//! How the i.MX8 DDR monitors count. `Documentation/testbed.rst` explains the switches.

mod registers;
mod signals;

use crate::{device::World, traffic::SignalId};
use signals::{Signals, Unit};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Plain,
    M,
    Mp,
    Dxl,
    DxlDb,
}

#[derive(Default)]
struct Counter {
    code: u32,
    parameter: u32,
    enabled: bool,
    over: bool,
    /// Counter 0 only: CLEAR is low.
    held_clear: bool,
    /// It does not count until it is cleared.
    halted: bool,
    /// It was disabled, and has not been cleared since.
    interrupted: bool,
    value: u32,
    bytes: u32,
    mux: u32,
    filter: u32,
}

#[derive(Default)]
struct State {
    counters: [Counter; 4],
    shared_filter: u32,
    irq_since: Option<u64>,
    glitch_until: u64,
}

pub struct Monitor {
    part: Part,
    signals: Signals,
    state: State,
}

impl Monitor {
    pub fn new(world: &mut World, part: Part) -> Self {
        let switches = [
            "bytes_per_cycle",
            "irq_needs_restart",
            "over_is_writable",
            "over_on_wrap",
            "halted_reads_zero",
            "enable_needs_clear",
            "clear_gates_others",
            "cp_works_everywhere",
            "cp_is_low",
            "dxl_halts",
            "bytes_of_both_directions",
            "irq_delay_ns",
            "irq_stuck",
            "irq_glitch_ns",
        ];
        world.declare(
            &switches,
            &["overflows", "halts", "restarts", "highest_cycles"],
        );
        let (signals, state) = (Signals::new(world), State::default());
        Self {
            part,
            signals,
            state,
        }
    }

    fn cycles(&self) -> SignalId {
        self.signals.events[&0]
    }

    fn advancing(&self, world: &World, n: usize) -> bool {
        let (gate, counter) = (&self.state.counters[0], &self.state.counters[n]);
        let runs = |c: &Counter| {
            c.enabled && !c.halted && !(c.interrupted && world.is("enable_needs_clear"))
        };
        runs(gate)
            && runs(counter)
            && !(gate.held_clear && (n == 0 || world.is("clear_gates_others")))
    }

    fn overflow_time(&self, world: &World) -> Option<u64> {
        let room = (1 << 32) - u64::from(self.state.counters[0].value);
        (world.traffic.time_of(self.cycles(), world.now, room)).filter(|_| self.advancing(world, 0))
    }

    /// The signals that add to a counter's value, and those that add to its bytes.
    fn inputs(&self, world: &World, counter: &Counter) -> [Vec<SignalId>; 2] {
        let masters = |writes, unit, filter: u32, port: Option<u32>| {
            self.signals.of_masters(writes, unit, |id| {
                // Which master is on which port of the data bus is made up.
                let on_port = port.is_none_or(|port| port == (u32::from(id) >> 4) % 8);
                on_port && (u32::from(id) ^ filter) & (filter >> 16) == 0
            })
        };
        let (writes, shared) = (counter.code == 0x42, self.state.shared_filter);
        let mux = counter.mux >> if writes { 8 } else { 0 };
        let channel = if mux & 8 == 0 {
            Unit::Bursts
        } else {
            Unit::Beats
        };
        let axid = matches!(counter.code, 0x41 | 0x42);
        let value = match self.part {
            Part::Plain if axid => masters(writes, Unit::Bursts, 0, None),
            Part::M | Part::Mp if axid => masters(writes, Unit::Bursts, shared, None),
            Part::Dxl if axid && mux % 8 == 0 => masters(writes, channel, counter.filter, None),
            Part::DxlDb if axid => masters(writes, channel, counter.filter, Some(mux % 8)),
            Part::DxlDb => vec![],
            _ if counter.code == 0 => vec![],
            _ => self
                .signals
                .events
                .get(&counter.code)
                .into_iter()
                .copied()
                .collect(),
        };
        let all_bytes = |writes| masters(writes, Unit::Bytes, 0, None);
        let bytes = match self.part {
            Part::Mp if axid => masters(writes, Unit::Bytes, shared, None),
            Part::Mp if world.is("bytes_of_both_directions") => {
                [false, true].map(all_bytes).concat()
            }
            Part::Mp => all_bytes(false),
            _ => vec![],
        };
        [value, bytes]
    }

    fn run_until(&mut self, world: &mut World, to: u64) {
        let (from, overflow) = (world.now, self.overflow_time(world).filter(|&at| at <= to));
        let until = overflow.unwrap_or(to);
        let mut watched = Vec::new();
        for n in 1..4 {
            if self.advancing(world, n) {
                watched.extend(self.count_events(world, n, until));
            }
        }
        if self.advancing(world, 0) {
            watched.push(self.cycles());
            let cycles = world.traffic.between(self.cycles(), from, until);
            let gate = &mut self.state.counters[0];
            gate.value = (u64::from(gate.value) + cycles).min(u32::MAX.into()) as u32;
            world.tally_highest("highest_cycles", gate.value.into());
            if overflow.is_some() {
                (gate.over, gate.halted, self.state.irq_since) = (true, true, overflow);
                world.tally("overflows", 1);
            }
        }
        world.traffic.watch(watched, from, until);
    }

    /// Returns the signals that a driver can read off counter `n`.
    fn count_events(&mut self, world: &mut World, n: usize, until: u64) -> Vec<SignalId> {
        let inputs = self.inputs(world, &self.state.counters[n]);
        let counter = &mut self.state.counters[n];
        let (from, held) = (world.now, [counter.value, counter.bytes].map(u64::from));
        let sums = |until| -> [u64; 2] {
            let ticks = |&id: &SignalId| world.traffic.between(id, from, until);
            [0, 1].map(|i| held[i] + inputs[i].iter().map(ticks).sum::<u64>())
        };
        let full = |sums: [u64; 2]| sums.iter().any(|&sum| sum > u32::MAX.into());
        let halts = match self.part {
            Part::Dxl | Part::DxlDb => world.is("dxl_halts"),
            part => part == Part::Mp,
        };

        let reached = sums(until);
        if halts && full(reached) {
            // Whichever register fills first halts the other.
            let (mut early, mut late) = (from, until);
            while late - early > 1 {
                let middle = early + (late - early) / 2;
                *if full(sums(middle)) {
                    &mut late
                } else {
                    &mut early
                } = middle;
            }
            [counter.value, counter.bytes] = sums(late).map(|sum| sum.min(u32::MAX.into()) as u32);
            (counter.over, counter.halted) = (true, true);
            world.tally("halts", 1);
            return vec![];
        }
        [counter.value, counter.bytes] = reached.map(|sum| sum as u32);
        counter.over |= full(reached) && world.is("over_on_wrap");
        let shown = if matches!(counter.code, 0x41 | 0x42) {
            2
        } else {
            1
        };
        inputs[..shown].concat()
    }

    fn control(&mut self, world: &mut World, n: usize, value: u32) {
        let c = &mut self.state.counters[n];
        let (clear, enabled) = (value & 2 == 0, value & 4 != 0);
        (c.code, c.parameter) = (value >> 24, (value >> 16) & 0xff);
        c.interrupted |= c.enabled && !enabled;
        c.enabled = enabled;
        if world.is("over_is_writable") {
            c.over = value & 1 != 0;
        }
        if clear {
            (c.value, c.bytes, c.over, c.halted, c.interrupted) = Default::default();
        }
        if n != 0 {
            return;
        }

        let restarted = std::mem::replace(&mut c.held_clear, clear) && !clear;
        if restarted {
            world.tally("restarts", 1);
            if self.part == Part::Mp || world.is("cp_works_everywhere") {
                c.value = c.parameter << if world.is("cp_is_low") { 16 } else { 24 };
            }
        }
        if restarted || !(enabled || world.is("irq_needs_restart")) {
            self.state.irq_since = None;
        }
    }
}
