// SPDX-License-Identifier: GPL-2.0

//! The KUnit suites, which run as a driver loads.

use super::{guests::TIMEOUT_SECONDS, Verdict};
use crate::{
    board::Board,
    guest::{Guest, Outcome},
};
use anyhow::{anyhow, ensure, Result};

pub fn run(board: &Board) -> Result<Vec<Verdict>> {
    let guest = Guest {
        module: Some(&board.rust_driver),
        command: Some("dmesg | cut -d] -f2-"),
        kernel_arguments: "kunit.enable=1",
        timeout: TIMEOUT_SECONDS,
        ..Guest::new(board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    status?;

    // In KTAP a suite's cases are indented, and come after their own diagnostics.
    let (mut verdicts, mut suite, mut diagnostics) = (Vec::new(), "", String::new());
    for line in output.lines().filter_map(|line| line.strip_prefix("     ")) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", "Subtest:", name] => suite = name,
            ["ok", _, case] => verdicts.push((format!("kunit {suite}::{case}"), Ok(()))),
            ["not", "ok", _, case, ..] | ["ok", _, case, ..] => {
                let cause = anyhow!("{}{line}", std::mem::take(&mut diagnostics));
                verdicts.push((format!("kunit {suite}::{case}"), Err(cause)));
            }
            _ => diagnostics += &format!("{line}\n"),
        }
    }
    ensure!(!verdicts.is_empty(), "no KUnit test ran:\n{output}");
    Ok(verdicts)
}
