// SPDX-License-Identifier: GPL-2.0

//! How the STM32MP DDRPERFM counts. `Documentation/testbed.rst` explains the switches.

mod registers;
mod signals;

use crate::{device::World, traffic::SignalId};

/// TCNT's index, after the event counters.
const TIME: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Mp1,
    Mp2,
}

#[derive(Default)]
struct State {
    busy: bool,
    /// When a STOP that is under way takes effect.
    stops_at: Option<u64>,
    stopped_since: Option<u64>,
    values: [u32; TIME + 1],
    overflowed: u32,
    enabled: u32,
    /// SEL on MP1; CFG1 and CFG0 on MP2.
    selection: u64,
    dram_type: u32,
    interrupt_enable: u32,
}

pub struct Ddrperfm {
    layout: Layout,
    clock: SignalId,
    inputs: Vec<Option<SignalId>>,
    state: State,
}

impl Ddrperfm {
    pub fn mp1(world: &mut World) -> Self {
        let switches = [
            "clears_while_running",
            "flags_need_icr",
            "flags_block_start",
        ];
        world.declare(&switches, &[]);
        Self::new(world, Layout::Mp1, signals::MP1)
    }

    pub fn mp2(world: &mut World) -> Self {
        world.declare(&["start_zeroes", "dirty_reset", "dram_type"], &[]);
        Self::new(world, Layout::Mp2, signals::MP2)
    }

    fn new(world: &mut World, layout: Layout, wiring: &str) -> Self {
        world.declare(
            &[
                "overflow_leaves_zero",
                "selects_while_running",
                "torn_reads",
                "stop_delay_ns",
            ],
            &["pauses", "paused_ns", "overflows"],
        );
        let clock = world.traffic.add("time");
        let inputs = wiring.split_whitespace();
        let inputs = inputs.map(|name| (name != "-").then(|| world.traffic.add(name)));
        Self {
            layout,
            clock,
            inputs: inputs.collect(),
            state: State::default(),
        }
    }

    fn input(&self, world: &World, counter: usize) -> Option<SignalId> {
        let s = &self.state;
        match self.layout {
            _ if counter == TIME => Some(self.clock),
            _ if s.enabled & (1 << counter) == 0 => None,
            Layout::Mp1 => self.inputs[s.selection as usize * 4 + counter],
            Layout::Mp2 => {
                let code = ((s.selection >> (counter * 8)) & 0x3f) as usize;
                let decodable = u64::from(s.dram_type) == world.switch("dram_type");
                self.inputs[code].filter(|_| code >= signals::MP2_DFI_END || decodable)
            }
        }
    }

    fn run_until(&mut self, world: &mut World, to: u64) {
        if !self.state.busy {
            return;
        }
        let active: Vec<(usize, SignalId)> = (0..=TIME)
            .filter_map(|counter| Some((counter, self.input(world, counter)?)))
            .collect();
        let (s, from) = (&mut self.state, world.now);

        let overflows = active.iter().filter_map(|&(counter, signal)| {
            let room = (1 << 32) - u64::from(s.values[counter]);
            world.traffic.time_of(signal, from, room)
        });
        let halt = overflows.chain(s.stops_at).min().filter(|&at| at <= to);
        let until = halt.map_or(to, |at| at.max(from));

        for &(counter, signal) in &active {
            let sum = u64::from(s.values[counter]) + world.traffic.between(signal, from, until);
            s.values[counter] = u32::try_from(sum).unwrap_or_else(|_| {
                world.tally("overflows", 1);
                s.overflowed |= 1 << counter;
                u32::MAX * u32::from(!world.is("overflow_leaves_zero"))
            });
        }
        let watched = active.iter().map(|&(_, signal)| signal).collect();
        world.traffic.watch(watched, from, until);
        if halt.is_some() {
            (s.busy, s.stops_at, s.stopped_since) = (false, None, Some(until));
        }
    }

    fn start(&mut self, world: &mut World) {
        let s = &mut self.state;
        match self.layout {
            _ if s.busy => return,
            Layout::Mp1 if s.overflowed != 0 && world.is("flags_block_start") => return,
            Layout::Mp1 => (),
            Layout::Mp2 if world.is("start_zeroes") => {
                (s.values, s.overflowed) = Default::default()
            }
            Layout::Mp2 => s.overflowed = 0,
        }
        s.busy = true;
        if let Some(since) = s.stopped_since {
            world.tally("pauses", 1);
            world.tally("paused_ns", world.now - since);
        }
    }

    fn stop(&mut self, world: &mut World) {
        if self.state.busy {
            let at = world.now + world.switch("stop_delay_ns");
            self.state.stops_at.get_or_insert(at);
            self.run_until(world, world.now);
        }
    }

    fn clear(&mut self, world: &World, counters: u32) {
        let (s, mp1) = (&mut self.state, self.layout == Layout::Mp1);
        if s.busy && !(mp1 && world.is("clears_while_running")) {
            return;
        }
        for counter in (0..=TIME).filter(|counter| counters & (1 << counter) != 0) {
            s.values[counter] = 0;
        }
        if mp1 && !world.is("flags_need_icr") {
            s.overflowed &= !counters;
        }
    }

    fn value(&self, world: &World, counter: usize) -> u32 {
        let torn = self.state.busy && world.is("torn_reads");
        self.state.values[counter] ^ if torn { 0x0001_0000 } else { 0 }
    }
}
