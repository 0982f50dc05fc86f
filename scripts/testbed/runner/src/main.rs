// SPDX-License-Identifier: GPL-2.0

//! What is behind `make run`, `shell`, `test`, `stress` and `bench`. The Makefile has checked its variables.

#![forbid(unsafe_code)]

mod bench;
mod board;
mod guest;
mod setup;
mod test;

use crate::{
    board::Board,
    guest::{Guest, Timing},
};
use anyhow::{bail, Result};
use std::{env, path::Path, process::ExitCode};

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn run(interactive: bool) -> Result<u8> {
    let board = Board::load(&env::var("BOARD")?)?;
    let command = variable("CMD").unwrap_or_else(|| board.default_command.clone());
    let share = variable("SHARE");
    let guest = Guest {
        module: board.module(&env::var("DRIVER")?)?,
        share: share.as_deref().map(Path::new),
        command: (!interactive).then_some(&command),
        // A counted clock would race ahead while the user thinks.
        timing: if interactive {
            Timing::Real
        } else {
            Timing::Counted
        },
        ..Guest::new(&board)
    };
    guest.boot(false)?.status
}

fn dispatch() -> Result<u8> {
    match env::args().nth(1).as_deref() {
        Some("run") => run(false),
        Some("shell") => run(true),
        Some("test") => test::run(test::usual),
        Some("stress") => test::run(test::stress),
        Some("test-install") => test::run(test::slow_installs),
        Some("bench") => bench::run(&env::var("BOARD")?),
        _ => bail!("see `make help`"),
    }
}

fn main() -> ExitCode {
    ExitCode::from(dispatch().unwrap_or_else(|error| {
        eprintln!("testbed: {error:#}");
        1
    }))
}
