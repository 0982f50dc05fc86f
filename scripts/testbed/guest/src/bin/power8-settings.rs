// SPDX-License-Identifier: GPL-2.0

//! The guest's part of the test that compares the POWER8 drivers.
//!
//! Each line of standard input is a group: the PID to count, and then the type, config and flags of
//! each member. Prints how many members were accepted, and MMCR0, 1, 2 and A while those count.

use anyhow::Result;
use guest::{
    model,
    perf::{flag, Event},
    sys::{self, Attr},
};

fn main() -> Result<()> {
    sys::pin_to(0)?;
    for line in std::io::stdin().lines() {
        let line = line?;
        let (pid, members) = line.split_once(' ').unwrap_or_default();
        let numbers: Vec<u64> = members
            .split(' ')
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        let mut group: Vec<Event> = Vec::new();
        for member in numbers.chunks(3) {
            let attr = Attr {
                kind: member[0] as u32,
                config: member[1],
                flags: member[2] | if group.is_empty() { flag::DISABLED } else { 0 },
                ..Attr::default()
            };
            match Event::open_on(attr, pid.parse()?, 0, group.first()) {
                Ok(event) => group.push(event),
                Err(_) => break,
            }
        }
        let [mmcr0, mmcr1, mmcr2, mmcra] = group.first().map_or([0; 4], |leader| {
            leader.enable();
            let values = ["mmcr0", "mmcr1", "mmcr2", "mmcra"].map(model::get);
            leader.disable();
            values
        });
        let accepted = group.len();
        model::output(format!("{accepted} {mmcr0:x} {mmcr1:x} {mmcr2:x} {mmcra:x}\n").as_bytes());
    }
    Ok(())
}
