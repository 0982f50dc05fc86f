// SPDX-License-Identifier: GPL-2.0

//! The groups on which the drivers are compared, and what the kernel's source says of their codes.

use anyhow::{ensure, Context, Result};
use fastrand::Rng;
use std::{fs, path::Path};

const HARDWARE: u64 = 0;
const CACHE: u64 = 3;
pub const RAW: u64 = 4;

/// The bits above ask for branch stacks and EBB, which only the C driver has.
const CODE_BITS: u32 = 60;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub kind: u64,
    pub config: u64,
    pub flags: u64,
}

#[derive(Debug)]
pub struct Case {
    pub per_task: bool,
    pub members: Vec<Member>,
}

impl Case {
    /// As `power8-settings` reads it.
    pub fn line(&self) -> String {
        let pid = if self.per_task { "0" } else { "-1" };
        self.members.iter().fold(pid.to_owned(), |line, member| {
            format!("{line} {} {} {}", member.kind, member.config, member.flags)
        })
    }
}

fn hex(text: &str) -> Result<u64> {
    Ok(u64::from_str_radix(
        text.trim().trim_start_matches("0x"),
        16,
    )?)
}

fn json_codes(linux: &Path) -> Result<Vec<u64>> {
    let mut codes = Vec::new();
    for file in fs::read_dir(linux.join("tools/perf/pmu-events/arch/powerpc/power8"))? {
        for rest in fs::read_to_string(file?.path())?
            .split("\"EventCode\"")
            .skip(1)
        {
            codes.push(hex(rest.split('"').nth(1).context("a code")?)?);
        }
    }
    ensure!(
        codes.len() >= 960,
        "only {} codes in perf's JSON",
        codes.len()
    );
    codes.sort_unstable();
    Ok(codes)
}

/// The pairs of codes that count the same.
pub fn alternatives(linux: &Path) -> Result<Vec<[u64; 2]>> {
    let read = |name| fs::read_to_string(linux.join("arch/powerpc/perf").join(name));
    let (list, driver) = (read("power8-events-list.h")?, read("power8-pmu.c")?);
    let between = |text: &str, from: &str, to: &str| -> Result<String> {
        let found = text
            .split_once(from)
            .and_then(|(_, rest)| rest.split_once(to));
        Ok(found
            .with_context(|| format!("no {from} in the C driver"))?
            .0
            .to_owned())
    };
    let table = between(&driver, "event_alternatives[][MAX_ALT] =", "};")?;
    let names = table.split(|letter: char| letter.is_whitespace() || "{},".contains(letter));
    let codes = (names.filter(|name| !name.is_empty()))
        .map(|name| hex(&between(&list, &format!("EVENT({name},"), ")")?));
    let codes: Vec<u64> = codes.collect::<Result<_>>()?;
    Ok(codes.chunks(2).map(|pair| [pair[0], pair[1]]).collect())
}

pub fn all(linux: &Path) -> Result<Vec<Case>> {
    let (codes, mut random) = (json_codes(linux)?, Rng::with_seed(8));
    let mut movable = alternatives(linux)?.concat();
    movable.extend([0x1e, 0x2]);
    let pick = |random: &mut Rng, from: &[u64]| from[random.usize(..from.len())];
    let with_stray_bit = |random: &mut Rng| pick(random, &codes) ^ (1 << random.u32(..CODE_BITS));

    let mut groups: Vec<(u64, Vec<u64>)> = codes.iter().map(|&code| (RAW, vec![code])).collect();
    groups.extend((0..=10).map(|config| (HARDWARE, vec![config])));
    let caches = (0..8 * 4 * 3).map(|n| (n % 8) | ((n / 8 % 4) << 8) | ((n / 32) << 16));
    groups.extend(caches.map(|config| (CACHE, vec![config])));
    groups.extend((0..300).map(|_| (RAW, vec![with_stray_bit(&mut random)])));
    for _ in 0..500 {
        let members = (0..random.usize(2..=7)).map(|_| match random.u8(..10) {
            0 => with_stray_bit(&mut random),
            1..5 => pick(&mut random, &movable),
            _ => pick(&mut random, &codes),
        });
        groups.push((RAW, members.collect()));
    }

    let cases = groups.into_iter().map(|(kind, configs)| Case {
        per_task: random.bool(),
        members: (configs.into_iter())
            // Any of exclude_user, _kernel, _hv and _idle.
            .map(|config| Member {
                kind,
                config,
                flags: random.u64(..16) << 4,
            })
            .collect(),
    });
    Ok(cases.collect())
}
