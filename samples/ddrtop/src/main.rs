// SPDX-License-Identifier: GPL-2.0

//! Shows memory bandwidth from the DDR PMUs. The manual is `Documentation/ddrtop.rst`.

#![forbid(unsafe_code)]

mod check;
mod counter;
mod masters;
mod memory;
mod meter;
mod options;
mod output;
mod sysfs;
mod wakeups;
mod watch;

use crate::{memory::Memory, options::Options};
use anyhow::Result;
use std::process::ExitCode;

/// Tells our own errors from a command's, as in `env` and `timeout`.
const TROUBLE: u8 = 125;

fn complain(error: &anyhow::Error) {
    eprintln!("ddrtop: {error:#}");
}

fn run() -> Result<u8> {
    let options = Options::from_arguments()?;
    let memory = Memory::find(options.bus_bits)?;
    if options.check {
        check::run(&memory)
    } else {
        watch::run(&memory, &options)
    }
}

fn main() -> ExitCode {
    ExitCode::from(run().inspect_err(complain).unwrap_or(TROUBLE))
}
