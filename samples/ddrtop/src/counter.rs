// SPDX-License-Identifier: GPL-2.0

//! One open perf event.

use crate::{masters::Master, memory::MIB, sysfs::Pmu};
use anyhow::{anyhow, Context, Result};
use perf_event_open::{
    config::{Cpu, Opts, Proc},
    count,
};
use std::{
    io::{self, ErrorKind},
    mem,
    ops::AddAssign,
};

/// What was counted, and for how long.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub amount: f64,
    pub seconds: f64,
}

impl Tally {
    pub fn rate(self) -> Option<f64> {
        (self.seconds > 0.0).then(|| self.amount / self.seconds)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, later: Self) {
        self.amount += later.amount;
        self.seconds += later.seconds;
    }
}

pub struct Counter {
    event: count::Counter,
    scale: f64,
    /// The count and the nanoseconds of counting at the last `take`.
    taken: (u64, u64),
}

impl Counter {
    /// It counts from now on, and is pinned so that it never takes turns.
    pub fn steady(pmu: &Pmu, event: &str, scale: f64) -> Result<Self> {
        Self::open(pmu, event, &[], scale, true)
    }

    /// The MiB that `master` reads and writes, each while it is switched on.
    pub fn of_master(pmu: &Pmu, master: &Master) -> Result<[Self; 2]> {
        let filter = [("axi_id", master.id), ("axi_mask", master.mask)];
        let open = |event| Self::open(pmu, event, &filter, 1.0 / MIB, false);
        Ok([open("axid-read")?, open("axid-write")?])
    }

    fn open(
        pmu: &Pmu,
        name: &str,
        terms: &[(&str, u64)],
        scale: f64,
        steady: bool,
    ) -> Result<Self> {
        let mut options = Opts {
            enable: steady,
            pin_on_pmu: steady,
            ..Opts::default()
        };
        options.stat_format.time_running = true;
        let target = (Cpu(pmu.cpu()?), Proc::ALL);
        let event = count::Counter::new(pmu.encode(name, terms)?, target, options);
        let event = event
            .map_err(explain)
            .with_context(|| format!("cannot open {}/{name}/", pmu.name))?;
        Ok(Self {
            event,
            scale,
            taken: (0, 0),
        })
    }

    pub fn switch(&self, on: bool) -> Result<()> {
        let done = if on {
            self.event.enable()
        } else {
            self.event.disable()
        };
        done.map_err(explain)
    }

    /// What it has counted since the last call.
    pub fn take(&mut self) -> Result<Tally> {
        let stat = self.event.stat().map_err(explain)?;
        let now = (stat.count, stat.time_running.unwrap_or_default());
        let before = mem::replace(&mut self.taken, now);
        Ok(Tally {
            amount: (now.0 - before.0) as f64 * self.scale,
            seconds: (now.1 - before.1) as f64 / 1e9,
        })
    }
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            anyhow!("no permission: run as root, or set the sysctl kernel.perf_event_paranoid to 0")
        }
        // That is how a pinned event says that it found no counter.
        ErrorKind::UnexpectedEof => {
            anyhow!("the PMU is taken or gone: stop other users of it, and see that its driver is bound")
        }
        _ => {
            anyhow!("the PMU failed with \"{error}\": see that its driver is bound, and read dmesg")
        }
    }
}
