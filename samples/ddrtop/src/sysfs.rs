// SPDX-License-Identifier: GPL-2.0

//! What sysfs says about a PMU.

use anyhow::{bail, Context, Result};
use perf_event_open::event::dp::DynamicPmu;
use std::fs;

const FOLDER: &str = "/sys/bus/event_source/devices";

pub struct Pmu {
    pub name: String,
}

impl Pmu {
    /// In the order of their names.
    pub fn all() -> Result<Vec<Self>> {
        let entries = fs::read_dir(FOLDER).ok().with_context(|| {
            format!("cannot list {FOLDER}: mount /sys, on a kernel with CONFIG_PERF_EVENTS")
        })?;
        let names = entries
            .flatten()
            .flat_map(|entry| entry.file_name().into_string());
        let mut pmus: Vec<Self> = names.map(|name| Self { name }).collect();
        pmus.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(pmus)
    }

    pub fn file(&self, name: &str) -> Result<String> {
        let path = format!("{FOLDER}/{}/{name}", self.name);
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        Ok(text.trim_end().to_owned())
    }

    /// The CPU that its events run on.
    pub fn cpu(&self) -> Result<u32> {
        Ok(self.file("cpumask")?.parse()?)
    }

    pub fn has(&self, event: &str) -> bool {
        self.file(&format!("events/{event}")).is_ok()
    }

    /// What one count of a byte event stands for, if the driver has that event.
    pub fn mib_per_count(&self, event: &str) -> Option<f64> {
        self.file(&format!("events/{event}.scale"))
            .ok()?
            .parse()
            .ok()
    }

    /// The request for a named event, with more terms than its own.
    pub fn encode(&self, event: &str, more: &[(&str, u64)]) -> Result<DynamicPmu> {
        let own = self.file(&format!("events/{event}"))?;
        let mut terms = more.to_vec();
        for term in own.split(',') {
            let (field, value) = term.split_once('=').unwrap_or((term, "1"));
            let (digits, radix) = value
                .strip_prefix("0x")
                .map_or((value, 10), |hex| (hex, 16));
            terms.push((field, u64::from_str_radix(digits, radix)?));
        }

        let (mut config, mut config1) = (0, 0);
        for (field, value) in terms {
            let format = self.file(&format!("format/{field}"))?;
            match format.split([':', '-']).collect::<Vec<_>>()[..] {
                ["config", lowest, ..] => config |= value << lowest.parse::<u32>()?,
                ["config1", lowest, ..] => config1 |= value << lowest.parse::<u32>()?,
                _ => bail!(
                    "{} puts {field} in {format}, unlike any known driver",
                    self.name
                ),
            }
        }
        Ok(DynamicPmu {
            ty: self.file("type")?.parse()?,
            config,
            config1,
            config2: 0,
            config3: 0,
        })
    }
}
