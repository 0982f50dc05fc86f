// SPDX-License-Identifier: GPL-2.0

//! The POWER8 core PMU. Unlike the other models it counts what the guest really does.

pub mod interface;
mod pipeline;
mod registers;
mod sampling;
mod signals;
mod thread;

use crate::device::{Registers, World};
use interface::{Call, Reply, Trace};
use thread::Thread;

/// The world's switches, at hand for every instruction.
#[derive(Default)]
struct Switches {
    cycles_per_ns: u64,
    mark_one_in: u64,
    level_triggered: bool,
    siar_skids: u64,
    sdar_skids: u64,
}

pub struct Processor {
    threads: Vec<Thread>,
    switches: Switches,
}

impl Processor {
    const THREADS: usize = 8;

    pub fn new(world: &mut World) -> Self {
        let switches = [
            "cycles_per_ns",
            "mark_one_in",
            "level_triggered",
            "siar_skids",
            "sdar_skids",
            "lose_state",
            "spurious_alert",
            "left_running",
        ];
        world.declare(&switches, &[]);
        Self {
            threads: (0..Self::THREADS).map(|_| Thread::new()).collect(),
            switches: Switches::default(),
        }
    }
}

impl Registers for Processor {
    /// QEMU's POWER8 machines are reset only as they start.
    fn reset(&mut self, _world: &World) {}

    fn switched(&mut self, world: &World, name: &str) {
        self.switches = Switches {
            cycles_per_ns: world.switch("cycles_per_ns").max(1),
            mark_one_in: world.switch("mark_one_in").min(u32::MAX.into()),
            level_triggered: world.is("level_triggered"),
            siar_skids: world.switch("siar_skids"),
            sdar_skids: world.switch("sdar_skids"),
        };
        for (cpu, thread) in self.threads.iter_mut().enumerate() {
            match name {
                _ if (world.switch(name) >> cpu) & 1 == 0 => (),
                "lose_state" => thread.lose_state(),
                "spurious_alert" => thread.raise_alert(),
                "left_running" => thread.leave_running(),
                _ => (),
            }
        }
    }

    /// A key is CPU 0's, unless it ends with a dot and a number.
    fn peek(&self, key: &str) -> Option<u64> {
        let (name, cpu) = key.split_once('.').unwrap_or((key, "0"));
        let thread = self.threads.get(cpu.parse::<usize>().ok()?)?;
        match name {
            "" => None,
            "alerts" => Some(thread.alerts),
            "user_instructions" => Some(thread.user_instructions),
            "user_loads" => Some(thread.user_loads),
            _ => Some(thread.sprs[registers::NAMES.iter().position(|&spr| spr == name)?]),
        }
    }

    fn call_power8(&mut self, world: &mut World, call: &Call, trace: &Trace) -> Option<Reply> {
        match call.access {
            interface::READ => world.tally("reads", 1),
            interface::WRITE => world.tally("writes", 1),
            _ => {}
        }
        let thread = self.threads.get_mut(call.cpu as usize)?;
        Some(thread.call(call, trace, &self.switches))
    }
}
