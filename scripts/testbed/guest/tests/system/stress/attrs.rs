// SPDX-License-Identifier: GPL-2.0

//! Arbitrary requests. Each is refused, or counts what it names.

use super::*;
use crate::{cstate, imx8, stm32, uncore};
use guest::{
    perf::{Pmu, FORMAT_GROUP},
    sys::{core_pmu::become_nobody, Attr},
};

/// It would have the kernel kill the test.
const SIGTRAP: u64 = 1 << 37;

/// Every event that sysfs names, with its PMU.
fn named_events() -> Vec<(Pmu, String, Attr)> {
    let pmus = match family() {
        Family::Ddr => vec![uncore::subject().pmu],
        Family::Cstate => vec![cstate::CORE, cstate::MODULE, cstate::PACKAGE],
        Family::Power8 => vec![Pmu("cpu")],
    };
    let of = |pmu: Pmu| pmu.events().into_iter().map(move |name| (pmu, name));
    let names = pmus.into_iter().flat_map(of);
    names
        .map(|(pmu, name)| (pmu, name.clone(), pmu.attr(&name)))
        .collect()
}

/// Most requests that are wholly random fail in the perf core, so this spoils a good one.
fn spoil(mut attr: Attr, random: &mut fastrand::Rng) -> Attr {
    for _ in 0..random.choice([1, 1, 1, 2, 2, 3, 8]).unwrap() {
        let bit = 1 << random.u8(..64);
        let noise = [
            bit,
            bit >> 24,
            random.u64(..256),
            random.u64(..),
            random.u64(..) >> 32,
        ];
        let noise = random.choice(noise).unwrap();
        let word = match random.u8(..20) {
            0..7 => &mut attr.config,
            7..10 => &mut attr.config1,
            10 => &mut attr.config2,
            11 => &mut attr.config3,
            12 => &mut attr.config4,
            13..16 => &mut attr.flags,
            16 => &mut attr.sample_period,
            17 => &mut attr.sample_type,
            18 => &mut attr.read_format,
            _ => &mut attr.unused[random.usize(..7)],
        };
        *word ^= noise;
    }
    attr.flags &= !SIGTRAP;
    attr
}

/// The signals that a request adds up, by the documentation. None if it has no meaning.
fn signals(attr: &Attr, name: Option<(Pmu, &str)>) -> Option<Vec<String>> {
    let is_imx8 = board().starts_with("imx8");
    let one = |signal: &str| Some(vec![signal.to_owned()]);
    match (family(), name) {
        _ if [attr.config2, attr.config3, attr.config4] != [0; 3] => None,
        _ if is_imx8 && matches!(attr.config, 0x41 | 0x42) && attr.config1 >> 32 == 0 => {
            let direction = if attr.config == 0x41 { "read" } else { "write" };
            let passes = |id: &u64| (id ^ attr.config1) & !(attr.config1 >> 16) & 0xffff == 0;
            let busy = [0x00, 0x68, 0x70].into_iter().filter(passes);
            Some(
                busy.map(|id| imx8::master(direction, &format!("{id:02x}")))
                    .collect(),
            )
        }
        _ if attr.config1 != 0 => None,
        (_, Some((_, "overruns"))) => Some(vec![]),
        (Family::Cstate, Some((pmu, name))) => one(match (pmu.0, name) {
            ("cstate_core", "c1-residency") => "660-0",
            ("cstate_core", _) => "3fd-0",
            ("cstate_module", _) => "664-0",
            (_, "c2-residency") => "60d-0",
            _ => "3f9-0",
        }),
        (_, Some((_, name))) if is_imx8 => one(&imx8::signal(name)),
        (_, Some((_, name))) => Some(stm32::signals(name).into_iter().map(Into::into).collect()),
        (_, None) => (is_imx8 && attr.config <= 0xff).then(Vec::new),
    }
}

fn assert_counts(event: &Event, attr: &Attr, signals: &[String]) {
    let times = (attr.read_format & 0b11).count_ones() as usize;
    let place = if attr.read_format & FORMAT_GROUP == 0 {
        0
    } else {
        1 + times
    };
    let total = || {
        signals
            .iter()
            .map(|s| model::get(&format!("total.{s}")))
            .sum::<u64>()
    };
    let pauses = || model::get("writes");
    event.enable();
    let before = (total(), pauses());
    model::set("traffic", 1);
    model::set("traffic", 0);
    let (happened, paused) = (total() - before.0, pauses() != before.1);
    let count = event.words()[place];
    assert!(
        count == happened || (paused && count < happened),
        "{count} of {happened}: {attr:x?}"
    );
}

/// What the codes count is beyond the model, so this looks at the selection in the hardware.
fn assert_selects(event: &Event, attr: &Attr) {
    const RESERVED: u64 = 0xcffc_0000_0000_0600;
    let others = [
        attr.config & RESERVED,
        attr.config1 >> 2,
        attr.config2,
        attr.config3,
        attr.config4,
    ];
    assert_eq!(others, [0; 5], "{attr:x?}");
    event.enable();
    let (code, mmcr1) = (attr.config, model::get("mmcr1"));
    let is_on = |pmc: u64| {
        (mmcr1 >> (32 - 8 * pmc)) & 0xff == code & 0xff
            && (mmcr1 >> (64 - 4 * pmc)) & 0xf == (code >> 12) & 0xf
            && (mmcr1 >> (36 - pmc)) & 1 == (code >> 11) & 1
    };
    let selected = match (code >> 16) & 0xf {
        0 => is_on(1),
        pmc @ 1..=4 => is_on(pmc),
        _ => mmcr1 == 0 && matches!(code & 0xf_ffff, 0x5_00fa | 0x6_00f4),
    };
    assert!(selected, "MMCR1 is {mmcr1:#x} for {attr:x?}");
}

/// Returns how many requests were accepted.
fn try_requests(stream: u64) -> usize {
    let (named, mut random) = (named_events(), random(stream));
    let mut accepted = 0;
    for _ in 0..size(50_000, 1500) {
        let attr = spoil(random.choice(&named).unwrap().2, &mut random);
        let (pid, cpu) = match random.u8(..8) {
            0 => (0, -1),
            1 => (0, 0),
            2 => (-1, -1),
            _ => (-1, 0),
        };
        let Ok(event) = Event::open_on(attr, pid, cpu, None) else {
            continue;
        };
        accepted += 1;
        if family() == Family::Power8 {
            assert_selects(&event, &attr);
            continue;
        }
        assert!(pid == -1 && attr.sample_period == 0, "{attr:x?}");
        let same = |other: &Attr| (other.kind, other.config) == (attr.kind, attr.config);
        let name = named.iter().find(|named| same(&named.2));
        let signals = signals(&attr, name.map(|named| (named.0, named.1.as_str())));
        assert_counts(
            &event,
            &attr,
            &signals.unwrap_or_else(|| panic!("{attr:x?}")),
        );
    }
    accepted
}

#[test]
fn each_is_refused_or_counts_what_it_names() {
    let _rig = family().rig();
    model::set("traffic", 0);
    let as_root = try_requests(0);
    become_nobody().unwrap();
    let as_nobody = try_requests(1);
    report(
        "arbitrary requests accepted",
        format!("{as_root} from root, {as_nobody} from nobody"),
    );
    assert!(as_root > 50);
    assert_eq!(as_nobody > 0, family() == Family::Power8);
}
