// SPDX-License-Identifier: GPL-2.0

//! The four drivers, in the terms that the campaign needs.

use super::*;
use crate::{cstate, imx8, power8, uncore};
use guest::{perf::flag, sys::Attr};
use std::{cell::Cell, sync::OnceLock};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Ddr,
    Cstate,
    Power8,
}

thread_local! {
    /// The loads that this thread has made in [`Family::work`].
    static WORK: Cell<u64> = const { Cell::new(0) };
}

/// An event, and what it has to count.
#[derive(Debug)]
pub struct Probe {
    pub attr: Attr,
    /// Without one, it counts for the calling thread.
    pub cpu: Option<i32>,
    /// The model's keys, which add up.
    pub keys: Vec<String>,
}

/// Two totals. A running event counts at least the growth of one, and at most that of the other.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub floor: u64,
    pub ceiling: u64,
}

impl Probe {
    fn new(attr: Attr, cpu: Option<i32>, keys: &[&str]) -> Self {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Self { attr, cpu, keys }
    }

    pub fn open_as(&self, attr: Attr, leader: Option<&Event>) -> std::io::Result<Event> {
        match self.cpu {
            Some(cpu) => Event::open_on(attr, -1, cpu, leader),
            None => Event::open_on(attr, 0, -1, leader),
        }
    }

    pub fn open(&self) -> Event {
        self.open_as(self.attr, None).unwrap()
    }

    /// The model cannot tell tasks apart, so a task's floor is the work that it is known to do.
    pub fn tally(&self) -> Tally {
        let ceiling = self.keys.iter().map(|key| model::get(key)).sum();
        let floor = self.cpu.map_or(WORK.get(), |_| ceiling);
        Tally { floor, ceiling }
    }

    /// What `event` counts during `work` lies between the tallies around its two reads.
    #[track_caller]
    pub fn assert_follows(&self, event: &Event, work: impl FnOnce()) {
        let read = || (self.tally(), event.count(), self.tally());
        let first = read();
        work();
        let last = read();
        let allowed = last.0.floor - first.2.floor..=last.2.ceiling - first.0.ceiling;
        let counted = last.1 - first.1;
        assert!(
            *allowed.start() > 0 && allowed.contains(&counted),
            "{counted} is not in {allowed:?}"
        );
    }
}

/// What a loaded driver offers.
pub struct Offer {
    /// The first one counts on CPU 0.
    pub probes: Vec<Probe>,
    /// These make the others take turns.
    pub rivals: Vec<Probe>,
    /// The signals whose rates can change, and the most that the hardware can carry.
    pub traffic: Vec<(&'static str, u64)>,
}

pub fn family() -> Family {
    match board().as_str() {
        "sierraforest" => Family::Cstate,
        "power8" | "power8-pseries" => Family::Power8,
        _ => Family::Ddr,
    }
}

impl Family {
    pub fn module(self) -> &'static str {
        match self {
            Self::Ddr => uncore::subject().module,
            Self::Cstate => cstate::RUST,
            Self::Power8 => power8::MODULE,
        }
    }

    pub fn rig(self) -> Rig {
        match self {
            Self::Power8 => power8::rig(&[]),
            _ => Rig::new(self.module(), &[]),
        }
    }

    /// The driver must be loaded at the first call. Its PMUs get the same numbers at each later load.
    pub fn offer(self) -> &'static Offer {
        static OFFER: OnceLock<Offer> = OnceLock::new();
        OFFER.get_or_init(match self {
            Self::Ddr => ddr,
            Self::Cstate => cstate,
            Self::Power8 => power8,
        })
    }

    /// The other models' traffic flows by itself.
    pub fn work(self, loads: u64) {
        if self == Self::Power8 {
            power8::load(loads);
            WORK.set(WORK.get() + loads);
        }
    }

    /// Takes a CPU that has events offline, and back.
    pub fn replug(self) {
        // 32-bit Arm and x86 keep CPU 0, and a POWER8 has nowhere to move a CPU's events to.
        if self == Self::Ddr && cfg!(target_arch = "aarch64") {
            return uncore::evict_owner();
        }
        set_online(1, false);
        if self == Self::Power8 {
            model::set("lose_state", 0b10);
        }
        set_online(1, true);
    }
}

fn ddr() -> Offer {
    let s = uncore::subject();
    let probe = |terms, signal: &str| {
        Probe::new(s.pmu.attr(terms), Some(0), &[&format!("counted.{signal}")])
    };
    let (rivals, traffic) = match board().starts_with("imx8") {
        true => (
            vec![
                probe("axid-read", &imx8::master("read", "00")),
                probe("axid-read,axi_id=0x70", &imx8::master("read", "70")),
            ],
            vec![
                ("read-bytes-00", 4_000_000_000),
                ("write-bytes-00", 4_000_000_000),
                ("activate", 200_000_000),
            ],
        ),
        false => (
            ["perf_lpr_xact_when_critical", "perf_wr_xact_when_critical"]
                .map(|name| probe(name, name))
                .into(),
            [s.reads, s.writes, s.activates]
                .map(|probe| (probe.signal, 533_000_000))
                .into(),
        ),
    };
    let probes = [s.reads, s.writes, s.activates, s.clock];
    Offer {
        probes: probes.map(|p| probe(p.terms, p.signal)).into(),
        rivals,
        traffic,
    }
}

fn cstate() -> Offer {
    let probes = [
        (cstate::PACKAGE, "c2-residency", 0, "total.60d-0"),
        (cstate::PACKAGE, "c6-residency", 1, "total.3f9-0"),
        (cstate::PACKAGE, "c2-residency", 1, "total.60d-0"),
        (cstate::MODULE, "c6-residency", 1, "total.664-0"),
        (cstate::CORE, "c1-residency", 0, "total.660-0"),
        (cstate::CORE, "c6-residency", 0, "total.3fd-0"),
    ];
    let probes = probes.map(|(pmu, name, cpu, key)| Probe::new(pmu.attr(name), Some(cpu), &[key]));
    Offer {
        probes: probes.into(),
        rivals: vec![],
        traffic: ["60d-0", "664-0", "3fd-0"]
            .map(|signal| (signal, 5_000_000_000))
            .into(),
    }
}

fn power8() -> Offer {
    use power8::{raw, INSTRUCTIONS, LOADS, USER_ONLY};
    let (loads, instructions) = (raw(LOADS, USER_ONLY), raw(INSTRUCTIONS, USER_ONLY));
    let sampler = Attr {
        sample_period: 300_000,
        ..instructions
    };
    let inherited = raw(INSTRUCTIONS, USER_ONLY | flag::INHERIT);
    let anywhere = ["user_instructions.0", "user_instructions.1"];
    Offer {
        probes: vec![
            Probe::new(loads, Some(0), &["user_loads.0"]),
            Probe::new(instructions, Some(0), &["user_instructions.0"]),
            Probe::new(sampler, Some(0), &["user_instructions.0"]),
            Probe::new(instructions, None, &anywhere),
            Probe::new(sampler, None, &anywhere),
            Probe::new(inherited, None, &anywhere),
        ],
        rivals: vec![Probe::new(loads, None, &["user_loads.0", "user_loads.1"])],
        traffic: vec![],
    }
}
