// SPDX-License-Identifier: GPL-2.0

//! Whether a run counts, going by the kernel's log and by how QEMU ended.

use crate::board::Board;
use anyhow::{bail, Result};

/// The models add this to the exit status of the guest's command.
const EXIT_STATUS_BASE: i32 = 128;

const KERNEL_COMPLAINTS: [&str; 6] = [
    "WARNING:",
    "BUG:",
    "Oops",
    "ODEBUG:",
    "Kernel panic",
    "detected stall",
];

pub fn verdict(board: &Board, qemu_status: Option<i32>, log: &str) -> Result<u8> {
    let lines: Vec<&str> = log.lines().collect();
    // Mainline's i.MX8 driver trips lockdep at its first open, which is no reason to stop.
    let from_c = |line: &str| {
        board
            .c_driver
            .as_ref()
            .is_some_and(|name| line.contains(name))
    };
    // No firmware has formatted the NVRAM of a pseries machine.
    let harmless = |line: &str| from_c(line) || line.contains("WARNING: nvram corruption");
    let complaint =
        |line: &&str| KERNEL_COMPLAINTS.iter().any(|word| line.contains(word)) && !harmless(line);
    if let Some(first) = lines.iter().position(complaint) {
        let report = &lines[first.saturating_sub(5)..lines.len().min(first + 100)];
        bail!("the guest's kernel complained:\n{}", report.join("\n"));
    }
    let last_words = lines[lines.len().saturating_sub(20)..].join("\n");
    match qemu_status {
        Some(status @ EXIT_STATUS_BASE..) => Ok((status - EXIT_STATUS_BASE) as u8),
        Some(124) => bail!("the guest timed out\n{last_words}"),
        _ => bail!("the guest stopped before its command had finished\n{last_words}"),
    }
}
