// SPDX-License-Identifier: GPL-2.0

//! Opening events by the names in sysfs, as perf does.

use crate::sys::{self, Attr, Control};
use std::{
    fs::{self, File},
    io::{self, Read},
    path::PathBuf,
};

/// Bits of [`Attr::flags`].
pub mod flag {
    pub const DISABLED: u64 = 1 << 0;
    pub const INHERIT: u64 = 1 << 1;
    pub const PINNED: u64 = 1 << 2;
    pub const EXCLUSIVE: u64 = 1 << 3;
    /// User, kernel, hypervisor, idle, host and guest.
    pub const EXCLUDES: [u64; 6] = [1 << 4, 1 << 5, 1 << 6, 1 << 7, 1 << 19, 1 << 20];
}

const FORMAT_TIMES: u64 = 0b11;
pub const FORMAT_GROUP: u64 = 1 << 3;

#[derive(Clone, Copy)]
pub struct Pmu(pub &'static str);

impl Pmu {
    pub fn path(self, file: &str) -> PathBuf {
        ["/sys/bus/event_source/devices", self.0, file]
            .iter()
            .collect()
    }

    pub fn exists(self) -> bool {
        self.path("type").exists()
    }

    pub fn file(self, file: &str) -> String {
        let text = fs::read_to_string(self.path(file));
        let text = text.unwrap_or_else(|error| panic!("{}/{file}: {error}", self.0));
        text.trim_end().to_owned()
    }

    /// The names in a folder, sorted.
    pub fn list(self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.collect();
        names.sort();
        names
    }

    pub fn events(self) -> Vec<String> {
        let mut names = self.list("events");
        names.retain(|name| !name.contains('.'));
        names
    }

    /// The request for what perf takes between the slashes, such as `name,term=0x10`.
    pub fn attr(self, terms: &str) -> Attr {
        let mut attr = Attr {
            kind: self.file("type").parse().unwrap(),
            read_format: FORMAT_TIMES,
            ..Attr::default()
        };
        self.apply(terms, &mut attr);
        attr
    }

    fn apply(self, terms: &str, attr: &mut Attr) {
        for term in terms.split(',') {
            let Some((name, value)) = term.split_once('=') else {
                self.apply(&self.file(&format!("events/{term}")), attr);
                continue;
            };
            let value: u64 = match value.strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).unwrap(),
                None => value.parse().unwrap(),
            };
            let format = match name.starts_with("config") {
                true => format!("{name}:0"),
                false => self.file(&format!("format/{name}")),
            };
            let mut parts = format.split([':', '-']);
            let word = match parts.next().unwrap() {
                "config" => &mut attr.config,
                "config1" => &mut attr.config1,
                "config2" => &mut attr.config2,
                "config3" => &mut attr.config3,
                _ => &mut attr.config4,
            };
            *word |= value << parts.next().unwrap().parse::<u32>().unwrap();
        }
    }

    pub fn open(self, terms: &str) -> Event {
        self.open_on(0, terms)
    }

    pub fn open_on(self, cpu: i32, terms: &str) -> Event {
        let event = Event::open_on(self.attr(terms), -1, cpu, None);
        event.unwrap_or_else(|error| panic!("{terms}: {error}"))
    }

    /// Opens a group, the leader first, and then enables it.
    pub fn open_group(self, members: &[&str]) -> io::Result<Vec<Event>> {
        let mut leader = self.attr(members[0]);
        leader.flags |= flag::DISABLED;
        leader.read_format |= FORMAT_GROUP;
        let mut group = vec![Event::open(leader, None)?];
        for member in &members[1..] {
            group.push(Event::open(self.attr(member), Some(&group[0]))?);
        }
        group[0].enable();
        Ok(group)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub count: u64,
    pub enabled: u64,
    pub running: u64,
}

impl Reading {
    /// What perf shows for an event that took turns.
    pub fn scaled(self) -> f64 {
        self.count as f64 * self.enabled as f64 / self.running as f64
    }
}

#[derive(Debug)]
pub struct Event(pub File);

impl Event {
    /// Opens a system-wide event on CPU 0.
    pub fn open(attr: Attr, leader: Option<&Event>) -> io::Result<Self> {
        Self::open_on(attr, -1, 0, leader)
    }

    pub fn open_on(attr: Attr, pid: i32, cpu: i32, leader: Option<&Event>) -> io::Result<Self> {
        sys::perf_event_open(attr, pid, cpu, leader.map(|leader| &leader.0)).map(Self)
    }

    pub fn enable(&self) {
        sys::control(&self.0, Control::Enable).unwrap();
    }

    pub fn disable(&self) {
        sys::control(&self.0, Control::Disable).unwrap();
    }

    pub fn reset(&self) {
        sys::control(&self.0, Control::Reset).unwrap();
    }

    /// All that one `read` returns.
    pub fn words(&self) -> Vec<u64> {
        let mut bytes = [0; 4096];
        let length = (&self.0).read(&mut bytes).unwrap();
        let words = bytes[..length].chunks(8);
        words
            .map(|word| u64::from_ne_bytes(word.try_into().unwrap()))
            .collect()
    }

    pub fn read(&self) -> Reading {
        let [count, enabled, running] = self.words()[..] else {
            panic!("not the reading of one event");
        };
        Reading {
            count,
            enabled,
            running,
        }
    }

    pub fn count(&self) -> u64 {
        self.read().count
    }

    /// The counts of the group that this event leads.
    pub fn group_counts(&self) -> Vec<u64> {
        self.words().split_off(3)
    }
}
