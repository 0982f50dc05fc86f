// SPDX-License-Identifier: GPL-2.0

//! What every driver on the `uncore` layer promises.

mod counting;
mod hotplug;
mod lifetime;
mod parallel;
mod refusals;

pub use hotplug::evict_owner;

use crate::{imx8, rig::Rig, stm32, tools::board};
use guest::perf::{Event, Pmu};
use std::{fs, io};

/// The most that pauses may cost under ordinary use.
pub const LOSS: f64 = 1e-4;

/// An event, and the model's name for what it counts.
#[derive(Clone, Copy)]
pub struct Probe {
    pub terms: &'static str,
    pub signal: &'static str,
}

pub const fn probe(terms: &'static str, signal: &'static str) -> Probe {
    Probe { terms, signal }
}

pub struct Subject {
    pub pmu: Pmu,
    pub module: &'static str,
    /// These four can count together.
    pub reads: Probe,
    pub writes: Probe,
    pub activates: Probe,
    pub clock: Probe,
    /// Events that make a group too big or contradictory when they follow `reads`.
    pub misfits: &'static [&'static str],
    /// The model's switches for what is unknown about the hardware, and their other value.
    pub unknowns: &'static [(&'static str, u64)],
}

pub fn subject() -> &'static Subject {
    match board().starts_with("imx8") {
        true => &imx8::SUBJECT,
        false => stm32::subject(),
    }
}

impl Subject {
    pub fn rig(&self) -> Rig {
        Rig::new(self.module, &[])
    }

    pub fn open(&self, probe: Probe) -> Event {
        self.pmu.open(probe.terms)
    }

    pub fn device(&self) -> String {
        let path = fs::canonicalize(self.pmu.path("..")).unwrap();
        path.file_name().unwrap().to_str().unwrap().to_owned()
    }

    /// Returns the name of the device.
    pub fn unbind(&self) -> String {
        let device = self.device();
        self.tell_driver("unbind", &device).unwrap();
        assert!(!self.pmu.exists());
        device
    }

    pub fn bind(&self, device: &str) -> io::Result<()> {
        self.tell_driver("bind", device)
    }

    fn tell_driver(&self, file: &str, device: &str) -> io::Result<()> {
        fs::write(
            format!("/sys/bus/platform/drivers/{}/{file}", self.module),
            device,
        )
    }

    /// Loads the driver, and has it try `device` alone.
    pub fn rig_for(&self, device: &str, switches: &[(&str, u64)]) -> Rig {
        fs::write("/sys/bus/platform/drivers_autoprobe", "0").unwrap();
        let rig = Rig::new(self.module, switches);
        assert_eq!(self.bind(device).is_ok(), self.pmu.exists());
        rig
    }

    /// Runs `test` with no unknown flipped, with each alone, with all but each, and with all.
    pub fn under_every_answer(&self, mut test: impl FnMut(&mut Rig)) {
        let all = (1 << self.unknowns.len()) - 1;
        let singles = (0..self.unknowns.len()).map(|bit| 1 << bit);
        for mask in singles.chain([0]).flat_map(|mask| [mask, all ^ mask]) {
            let mut switches = self.unknowns.to_vec();
            let mut bits = (0..).map(|bit| (mask >> bit) & 1 == 1);
            switches.retain(|_| bits.next().unwrap());
            println!("switches: {switches:?}");
            test(&mut Rig::new(self.module, &switches));
        }
    }
}
