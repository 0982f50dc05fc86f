// SPDX-License-Identifier: GPL-2.0

//! The register sequences. Counters are read, cleared and set up only while the block is stopped.

use crate::{
    events::{
        Signal,
        TIME_COUNTER, //
    },
    regs::*,
    Family, //
};
use core::array;
use kernel::{
    io::poll::read_poll_timeout_atomic,
    num::Bounded,
    prelude::*, //
};
use rust_perf::uncore::prelude::*;

/// How often to look at BUSY before giving up on a block that does not start or stop.
const BUSY_POLLS: usize = 1000;

/// How many stops must take effect at once at probe, for reads to rely on that.
const TRIAL_STOPS: usize = 32;

/// `perf_op_is_act`, for the counters of MP2 that are not enabled.
const IDLE_CODE: u8 = 32;

#[derive(Clone, Copy)]
struct Status {
    busy: bool,
    overflowed: bool,
}

pub(crate) struct Ddrperfm<'bound> {
    io: Registers<'bound, SIZE>,
    family: Family,
    /// For MP2's DRAMINF.
    dram_type: Option<u32>,
    /// BUSY was once seen to outlast a STOP, so every STOP has to wait for it.
    slow_to_stop: bool,
    /// What was written to CFG or CFG0.
    selection: u32,
}

impl<'bound> Ddrperfm<'bound> {
    pub(crate) fn new(io: Registers<'bound, SIZE>, family: Family, dram_type: Option<u32>) -> Self {
        Self {
            io,
            family,
            dram_type,
            slow_to_stop: false,
            selection: 0,
        }
    }

    fn start(&self) {
        self.io.write_reg(CTL::zeroed().with_start(true));
    }

    fn stop(&self) {
        self.io.write_reg(CTL::zeroed().with_stop(true));
    }

    fn status(&self) -> Status {
        let (busy, overflowed) = match self.family {
            Family::Mp1 => {
                let status = self.io.read(mp1::STATUS);
                (status.busy(), status.tovf() || status.covf() != 0)
            }
            Family::Mp2 => {
                let status = self.io.read(mp2::STATUS);
                (status.busy(), status.time_limit() || status.overflow() != 0)
            }
        };
        Status { busy, overflowed }
    }

    fn await_busy(&self, busy: bool) -> Result<Status> {
        let reached = |status: &Status| status.busy == busy;
        read_poll_timeout_atomic(|| Ok(self.status()), reached, Delta::ZERO, BUSY_POLLS)
    }

    fn stop_and_wait(&mut self) -> Status {
        self.stop();
        let status = self.status();
        if !status.busy {
            return status;
        }
        self.slow_to_stop = true;
        self.await_busy(false).unwrap_or(status)
    }

    fn record(&self, counters: &mut Counters<Signal>, wanted: impl Iterator<Item = usize>) {
        let io = &self.io;
        for counter in wanted {
            let value: u32 = match (self.family, counter) {
                (Family::Mp1, 0..4) => io.read(mp1::CNT::at(counter)).into(),
                (Family::Mp1, _) => io.read(mp1::TCNT).into(),
                (Family::Mp2, 0..8) => io.read(mp2::EVCNT::at(counter)).into(),
                (Family::Mp2, _) => io.read(mp2::TCNT).into(),
            };
            counters.record(counter, value.into());
        }
    }

    /// Clears all counters: TCNT runs even if nobody wants it, and would freeze the others.
    fn clear(&self, overflowed: bool) {
        let io = &self.io;
        match self.family {
            Family::Mp1 => {
                io.write_reg(mp1::CCR::zeroed().with_tclr(true).with_const_cclr::<0xf>());
                // It is not known whether CCR alone clears the overflow flags.
                if overflowed {
                    io.write_reg(mp1::ICR::zeroed().with_ovf(true));
                }
            }
            Family::Mp2 => io.write_reg(
                mp2::CLR::zeroed()
                    .with_time(true)
                    .with_const_events::<0xff>(),
            ),
        }
    }

    /// Stops the block, saves `kept`, calls `meanwhile`, and starts all counters from zero.
    fn restart(
        &mut self,
        counters: &mut Counters<Signal>,
        kept: CounterSet,
        meanwhile: impl FnOnce(&Registers<'_, SIZE>),
    ) {
        let status = self.stop_and_wait();
        self.record(counters, kept);
        self.clear(status.overflowed);
        meanwhile(&self.io);
        self.start();
        for counter in CounterSet::range(0..TIME_COUNTER + 1) {
            counters.restart(counter, 0);
        }
        if status.overflowed {
            counters.overrun();
        }
    }
}

impl Block for Ddrperfm<'_> {
    type Signal = Signal;

    const READ_PAUSES: bool = true;

    /// Also learns how promptly the block stops.
    fn try_out(&mut self) -> bool {
        let works = (0..TRIAL_STOPS).all(|_| {
            let stopped = !self.stop_and_wait().busy;
            self.clear(true);
            self.start();
            self.await_busy(true).is_ok() && stopped
        });
        !self.stop_and_wait().busy && works
    }

    fn read(&mut self, counters: &mut Counters<Signal>, wanted: impl Iterator<Item = usize>) {
        // Sources disagree on whether START zeroes MP2's counters. After a clear it is all one.
        if self.family == Family::Mp2 {
            return self.restart(counters, counters.running(), |_| ());
        }
        if self.slow_to_stop {
            self.stop_and_wait();
        } else {
            self.stop();
        }
        self.record(counters, wanted);
        self.start();
    }

    fn collect(&mut self, counters: &mut Counters<Signal>) -> Result {
        // BUSY would not do: a read starts a block again that was reset, without setting it up.
        let selection: u32 = match self.family {
            Family::Mp1 => self.io.read(mp1::CFG).into(),
            Family::Mp2 => self.io.read(mp2::CFG0).into(),
        };
        if selection != self.selection {
            return Err(EIO);
        }
        self.restart(counters, counters.running(), |_| ());
        Ok(())
    }

    fn program(&mut self, counters: &mut Counters<Signal>, change: Change) {
        if change.after.is_empty() {
            self.stop_and_wait();
            return;
        }

        // Worked out first, to keep the pause short. Idle counters get a selection that is not
        // zero, so that a reset always shows.
        let enabled = change.after.bits() & 0xff;
        let signal_set = if enabled == 0 { 3 } else { counters.shared() };
        let cfg = mp1::CFG::zeroed()
            .with_sel(Bounded::from_expr(signal_set & 0x3))
            .with_en(Bounded::from_expr(enabled & 0xf));
        let codes = u64::from_le_bytes(array::from_fn(|counter| match counters.signal(counter) {
            Signal::Mp2 { code } if change.after.contains(counter) => code,
            _ => IDLE_CODE,
        }));
        let dram_type = self.dram_type.filter(|_| change.before.is_empty());

        if self.family == Family::Mp1 {
            self.selection = cfg.into();
            return self.restart(counters, change.kept, |io| io.write_reg(cfg));
        }
        self.selection = codes as u32;
        self.restart(counters, change.kept, |io| {
            if let Some(code) = dram_type {
                io.write_reg(mp2::DRAMINF::from(code));
            }
            io.write_reg(mp2::CFG0::from(codes as u32));
            io.write_reg(mp2::CFG1::from((codes >> 32) as u32));
            io.write_reg(mp2::CFG5::from(enabled));
        });
    }
}
