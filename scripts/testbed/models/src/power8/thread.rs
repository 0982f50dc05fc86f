// SPDX-License-Identifier: GPL-2.0

//! The counters of one hardware thread, and the alerts that they raise.

use super::{
    interface::{self, Call, Refusal, Reply, State, Step, Trace},
    pipeline::Pipeline,
    registers::{self, *},
    sampling::{self, Marker, LATENCY, SAMPLE_ENABLE},
    signals::{self, Signals, CYCLE, MARKED, NOTHING, RUN_LATCH},
    Switches,
};

const NEGATIVE: u64 = 1 << 31;
const SOME_KERNEL_ADDRESS: u64 = 0xc000_0000_0001_0000;

pub struct Thread {
    pub sprs: [u64; NAMES.len()],
    pub alerts: u64,
    /// What user code has done while the counters were not all frozen, and one needed tracing.
    pub user_instructions: u64,
    pub user_loads: u64,
    /// What each counter selects.
    selected: [Signals; 6],
    /// The same, but `NOTHING` for one that is frozen, and without the run latch.
    counting: [Signals; 6],
    /// As in a [`Reply`].
    tracing: [bool; 2],
    /// A bit for each counter that has turned negative since it was written.
    overflowed: u32,
    state: State,
    ns: u64,
    last_data_address: u64,
    pipeline: Pipeline,
    marker: Marker,
}

impl Thread {
    pub fn new() -> Self {
        let mut sprs = [0; NAMES.len()];
        sprs[MMCR0] = FC;
        Self {
            sprs,
            alerts: 0,
            user_instructions: 0,
            user_loads: 0,
            selected: [NOTHING; 6],
            counting: [NOTHING; 6],
            tracing: [false; 2],
            overflowed: 0,
            state: State::default(),
            ns: 0,
            last_data_address: 0,
            pipeline: Pipeline::new(),
            marker: Marker::new(),
        }
    }

    pub fn call(&mut self, call: &Call, trace: &Trace, switches: &Switches) -> Reply {
        self.pass_time(call.ns, switches);
        self.run(trace, call.next, switches);
        self.check_conditions(call.next, switches);
        if self.state != call.state {
            self.state = call.state;
            self.decode();
        }
        let result = match call.access {
            0 => Ok(0),
            _ => self.access(call, switches),
        };
        Reply {
            value: result.unwrap_or(0),
            wake_at: self
                .next_overflow(switches)
                .map_or(i64::MAX, |ns| ns as i64),
            refusal: result.err().unwrap_or(Refusal::None),
            interrupting: self.sprs[MMCR0] & PMAO != 0,
            tracing: self.tracing,
        }
    }

    /// As after the deepest idle state: the kernel resets the controls, and the rest is junk.
    pub fn lose_state(&mut self) {
        self.sprs = [0x5ca3_b1ed; NAMES.len()];
        for (register, value) in [(MMCR0, FC), (MMCR1, 0), (MMCR2, 0), (MMCRA, 0)] {
            self.sprs[register] = value;
        }
        self.overflowed = 0;
        self.decode();
    }

    /// With settings that no event asks for, and without alerts.
    pub fn leave_running(&mut self) {
        self.lose_state();
        (self.sprs[MMCR0], self.sprs[MMCR1], self.sprs[MMCRA]) = (0, 0x1e1e_1e1e, 1 << 42);
        self.decode();
    }

    pub fn raise_alert(&mut self) {
        self.sprs[MMCR0] = (self.sprs[MMCR0] & !PMAE) | PMAO;
        self.alerts += 1;
    }

    fn decode(&mut self) {
        let [mmcr0, mmcr1, mmcr2] = [MMCR0, MMCR1, MMCR2].map(|register| self.sprs[register]);
        let latch = if mmcr0 & C56RUN == 0 { RUN_LATCH } else { 0 };
        for counter in 0..6 {
            let selected = match counter {
                ..4 => signals::selected(mmcr1, counter + 1),
                _ if mmcr0 & FC56 != 0 => NOTHING,
                4 => signals::INSTRUCTION | latch,
                _ => CYCLE | latch,
            };
            let stands = registers::frozen(mmcr0, mmcr2, counter, self.state)
                || (selected & RUN_LATCH != 0 && !self.state.run_latch());
            self.selected[counter] = selected;
            self.counting[counter] = if stands {
                NOTHING
            } else {
                selected & !RUN_LATCH
            };
        }

        let mut traced = (0..6).filter(|&counter| self.selected[counter] & (CYCLE | NOTHING) == 0);
        let counts_kernel = |counter| {
            let mut states = State::PRIVILEGED.into_iter();
            states.any(|state| !registers::frozen(mmcr0, mmcr2, counter, state))
        };
        let marks = self.sprs[MMCRA] & SAMPLE_ENABLE != 0;
        self.tracing = [traced.clone().any(counts_kernel), traced.next().is_some()]
            .map(|needed| mmcr0 & FC == 0 && (needed || marks));
    }

    fn access(&mut self, call: &Call, switches: &Switches) -> Result<u64, Refusal> {
        let (register, write) = (registers::index(call.spr), call.access == interface::WRITE);
        let reach = registers::reach(self.sprs[MMCR0], call.spr, write, self.state)?;
        let before = self.sprs[register];
        if write {
            self.sprs[register] = (before & !reach) | (call.value & reach);
            if let PMC1..=PMC6 = register {
                self.sprs[register] &= u64::from(u32::MAX);
                let triggers = switches.level_triggered && call.value & NEGATIVE != 0;
                self.overflowed &= !(1 << (register - PMC1));
                self.overflowed |= u32::from(triggers) << (register - PMC1);
            }
            self.decode();
            self.check_conditions(call.next, switches);
        }
        Ok(before & reach)
    }

    /// How far the counter is from turning negative, which one that is must first wrap to do.
    fn headroom(&self, counter: usize) -> u64 {
        u64::from((NEGATIVE as u32 - 1).wrapping_sub(self.sprs[PMC1 + counter] as u32)) + 1
    }

    fn count(&mut self, happened: Signals, times: u64) {
        for counter in 0..6 {
            if self.counting[counter] & !happened == 0 {
                self.overflowed |= u32::from(times >= self.headroom(counter)) << counter;
                let value = &mut self.sprs[PMC1 + counter];
                *value = (*value + times) & u64::from(u32::MAX);
            }
        }
    }

    /// The counters whose overflow is a condition.
    fn enabled(&self) -> u32 {
        let when = |bit, counters| {
            if self.sprs[MMCR0] & bit != 0 {
                counters
            } else {
                0
            }
        };
        when(PMC1CE, 0b1) | when(PMCJCE, 0b11_1110)
    }

    fn next_overflow(&self, switches: &Switches) -> Option<u64> {
        let armed = |&n: &usize| self.counting[n] == CYCLE && (self.enabled() >> n) & 1 != 0;
        let cycles = (0..6).filter(armed).map(|n| self.headroom(n)).min()?;
        Some(self.ns + cycles.div_ceil(switches.cycles_per_ns))
    }

    fn pass_time(&mut self, to: u64, switches: &Switches) {
        // QEMU's timer can be late, and the hardware's freeze is not.
        let freeze = self
            .next_overflow(switches)
            .filter(|_| self.sprs[MMCR0] & FCECE != 0);
        let elapsed = to.min(freeze.unwrap_or(to)).saturating_sub(self.ns);
        self.count(CYCLE, elapsed * switches.cycles_per_ns);
        self.ns = to.max(self.ns);
    }

    fn run(&mut self, trace: &Trace, next: u64, switches: &Switches) {
        let steps = &trace.steps[..trace.length as usize];
        // An overflow of cycles is handled last, since these instructions came before it.
        let of_cycles = std::mem::take(&mut self.overflowed);
        for (number, &step) in steps.iter().enumerate() {
            let address = trace.start + 4 * number as u64;
            let next = if number + 1 == steps.len() {
                next
            } else {
                address + 4
            };
            // One that has faulted will be run again.
            if self.sprs[MMCR0] & FC == 0 && (next != address || step.is_branch()) {
                self.complete(step, address, next, switches);
            }
        }
        self.overflowed |= of_cycles;
    }

    fn complete(&mut self, step: Step, address: u64, next: u64, switches: &Switches) {
        let mut happened = self.pipeline.complete(step, address, next);
        if step.access != 0 {
            self.last_data_address = step.address;
        }
        if happened & sampling::eligible(self.sprs[MMCRA]) != 0
            && self.marker.marks(switches.mark_one_in)
        {
            happened |= MARKED;
            if self.sprs[MMCR0] & PMAE != 0 {
                let (sier, latency) = sampling::described(happened);
                self.latch(address, sier);
                self.sprs[MMCRA] = (self.sprs[MMCRA] & !LATENCY) | latency;
            }
        }
        if self.state.problem() {
            self.user_instructions += 1;
            self.user_loads += u64::from(happened & signals::LOAD != 0);
        }
        self.count(happened, 1);
        self.check_conditions(address, switches);
    }

    fn latch(&mut self, address: u64, sier: u64) {
        self.sprs[SIAR] = address;
        self.sprs[SDAR] = self.last_data_address;
        self.sprs[SIER] = sier | sampling::located(self.state);
    }

    fn check_conditions(&mut self, address: u64, switches: &Switches) {
        if self.overflowed == 0 || self.overflowed & self.enabled() == 0 {
            return;
        }
        if self.sprs[MMCR0] & (FCECE | FC) == FCECE {
            self.sprs[MMCR0] |= FC;
            self.decode();
        }
        if self.sprs[MMCR0] & PMAE == 0 {
            return;
        }
        self.raise_alert();
        if self.sprs[MMCRA] & SAMPLE_ENABLE == 0 {
            self.latch(address, 0);
        }
        for (register, every) in [(SIAR, switches.siar_skids), (SDAR, switches.sdar_skids)] {
            if self.alerts.checked_rem(every) == Some(0) {
                self.sprs[register] = SOME_KERNEL_ADDRESS;
            }
        }
    }
}
