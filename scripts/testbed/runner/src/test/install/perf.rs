// SPDX-License-Identifier: GPL-2.0

//! The end of every route: `perf stat` on a board.

use crate::{guest::Guest, test::guests::TIMEOUT_SECONDS};
use anyhow::{ensure, Result};

/// An event, and its rate in the board's file.
fn known_event(board: &str) -> (&'static str, f64) {
    match board {
        "stm32mp15" => ("ddrperfm/read_cnt/", 17e6),
        "stm32mp25" => ("ddrperfm/read_cnt/", 40e6),
        "imx8mp" => ("imx8_ddr0/cycles/", 1e9),
        "sierraforest" => ("cstate_pkg/c2-residency/", 450e6),
        _ => unreachable!("no event is chosen for {board}"),
    }
}

/// Boots `guest`, runs `script`, and checks that perf then counts right. Returns all output.
pub fn counts_after(guest: Guest, script: &str) -> Result<String> {
    let (event, rate) = known_event(&guest.board.name);
    let command = format!("set -e\n{script}\nperf stat -a -x, -e {event} sleep 2");
    let guest = Guest {
        command: Some(&command),
        timeout: TIMEOUT_SECONDS,
        ..guest
    };
    let outcome = guest.boot(true)?;
    let output = outcome.output;
    ensure!(outcome.status? == 0, "{output}");
    let count = (output.lines().find(|line| line.contains(event)))
        .and_then(|line| line.split(',').next()?.parse::<f64>().ok());
    let seconds = count.unwrap_or_default() / rate;
    ensure!((1.99..2.1).contains(&seconds), "{output}");
    Ok(output)
}
