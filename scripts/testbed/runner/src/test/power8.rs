// SPDX-License-Identifier: GPL-2.0

//! The POWER8 tests that need more than the usual guest: the kernel's source, or another build.

mod cases;
mod settings;

use super::{guests::TIMEOUT_SECONDS, Filter, Job};
use crate::{
    board::Board,
    guest::{Guest, Outcome},
    setup::product,
};
use anyhow::{ensure, Context, Result};
use std::{fs, path::Path};
use xshell::{cmd, Shell};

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
    let name = "power8-pseries without the exports it counts and refuses to sample";
    jobs.extend(filter.job(name.into(), without_exports));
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

fn without_exports() -> Result<()> {
    let built = product("modules", &["powerpc", "debug", "no-exports"])?;
    let (module, share) = (built.join("objects/power8_rust.ko"), tempfile::tempdir()?);
    let sh = Shell::new()?;
    let needed = cmd!(sh, "llvm-nm --undefined-only {module}").read()?;
    for export in [
        "perf_event_overflow",
        "perf_event_account_interrupt",
        "perf_sample_event_took",
    ] {
        ensure!(!needed.contains(export), "it needs {export}");
    }
    sh.copy_file(module, share.path())?;
    let command = "insmod /share/power8_rust.ko
        perf stat -x , -e r200f0:u power8-workload 2
        ! perf record -o /tmp/perf.data -e r200f0:u true";
    let output = run("power8-pseries", "none", share.path(), command)?;
    let stores: u64 = output
        .split(',')
        .next()
        .unwrap_or_default()
        .parse()
        .context(output.clone())?;
    ensure!((1_000_000..1_020_000).contains(&stores), output);
    ensure!(output.contains("doesn't support sampling"), output);
    Ok(())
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
