// SPDX-License-Identifier: GPL-2.0

//! The POWER8 tests that take something from the kernel's source tree.

mod cases;
mod settings;

use super::{guests::TIMEOUT_SECONDS, Filter, Job};
use crate::{
    board::Board,
    guest::{Guest, Outcome},
    setup::product,
};
use anyhow::{ensure, Result};
use std::{fs, path::Path};

const BOARDS: [&str; 2] = ["power8", "power8-pseries"];

pub fn jobs(filter: &Filter) -> Vec<Job<'static>> {
    let mut jobs = Vec::new();
    for board in BOARDS {
        let name = format!("{board} both drivers program the same settings");
        jobs.extend(filter.job(name, move || compare(board)));
        for driver in ["rust", "c"] {
            let name = format!("{board} driver={driver} kernel selftests");
            jobs.extend(filter.job(name, move || selftests(board, driver)));
        }
    }
    jobs
}

fn run(board: &str, driver: &str, share: &Path, command: &str) -> Result<String> {
    let board = Board::load(board)?;
    let guest = Guest {
        module: board.module(driver)?,
        share: Some(share),
        command: Some(command),
        timeout: TIMEOUT_SECONDS,
        ..Guest::new(&board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    ensure!(status? == 0, "{output}");
    Ok(output)
}

fn selftests(board: &str, driver: &str) -> Result<()> {
    let programs = product("userland-powerpc", &["selftests"])?;
    let command = "for test in /share/*; do $test || exit; done";
    let output = run(board, driver, &programs, command)?;
    ensure!(output.matches("success: ").count() == 4, "{output}");
    Ok(())
}

fn compare(board: &str) -> Result<()> {
    let linux = match crate::variable("KERNEL_SRC") {
        Some(_) => "/linux".into(),
        None => product("linux-source", &[])?,
    };
    let (cases, alternatives) = (cases::all(&linux)?, cases::alternatives(&linux)?);
    let share = tempfile::tempdir()?;
    let lines: Vec<String> = cases.iter().map(cases::Case::line).collect();
    fs::write(share.path().join("cases"), lines.join("\n"))?;
    let [c, rust] = ["c", "rust"]
        .map(|driver| run(board, driver, share.path(), "power8-settings </share/cases"));
    let (c, rust) = (c?, rust?);
    ensure!([&c, &rust].map(|output| output.lines().count()) == [cases.len(); 2]);

    let (mut differences, mut refused) = (Vec::new(), 0);
    for (case, (c, rust)) in cases.iter().zip(c.lines().zip(rust.lines())) {
        let (theirs, ours) = (
            settings::Settings::parse(c)?,
            settings::Settings::parse(rust)?,
        );
        refused += usize::from(theirs.accepted < case.members.len());
        if !theirs.equivalent(&ours, case, &alternatives) {
            differences.push(format!("{case:x?}\n  c    {c}\n  rust {rust}"));
        }
    }
    let (count, total) = (differences.len(), cases.len());
    println!("figure {board}: the C driver refuses {refused} of {total} groups");
    differences.truncate(10);
    ensure!(
        count == 0,
        "{count} differ in members accepted, MMCR0, 1, 2 or A:\n{}",
        differences.join("\n")
    );
    Ok(())
}
