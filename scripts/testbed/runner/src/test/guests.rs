// SPDX-License-Identifier: GPL-2.0

//! The tests that run in guests: system tests and KUnit suites.

use super::{Filter, Job, Verdict};
use crate::{
    board::Board,
    guest::{Guest, Outcome, Timing},
    setup::product,
};
use anyhow::{anyhow, ensure, Result};
use serde::Deserialize;
use xshell::{cmd, Shell};

pub const TIMEOUT_SECONDS: u32 = 300;

#[derive(Deserialize)]
struct Plan {
    suite: Vec<Suite>,
    kunit: Suite,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Suite {
    boards: Vec<String>,
    tests: Vec<String>,
    /// `DRIVER=` for each boot. By default there is one, without a driver.
    drivers: Vec<String>,
    parallel: bool,
    device_tree: String,
    qemu: String,
    kernel_arguments: String,
}

impl Suite {
    /// A board and a driver for each.
    fn boots(&self) -> Vec<(String, String)> {
        let mut drivers = self.drivers.clone();
        drivers.resize(drivers.len().max(1), String::new());
        let on_board = |board: &String| std::iter::repeat(board.clone()).zip(drivers.clone());
        self.boards.iter().flat_map(on_board).collect()
    }

    fn takes(&self, test: &str) -> bool {
        self.tests.iter().any(|prefix| test.starts_with(prefix))
    }
}

pub fn jobs(filter: &Filter) -> Result<Vec<Job<'static>>> {
    let sh = Shell::new()?;
    let plan: Plan = toml::from_str(&sh.read_file("/src/scripts/testbed/suites.toml")?)?;
    let program = product("programs", &["host", "tests"])?;
    let list = cmd!(sh, "{program} --list").read()?;
    let tests: Vec<&str> = list
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .collect();
    for test in &tests {
        ensure!(
            plan.suite.iter().any(|suite| suite.takes(test)),
            "no suite runs {test}"
        );
    }

    let mut jobs: Vec<Job> = Vec::new();
    for suite in plan.suite {
        for (board, driver) in suite.boots() {
            let label = match &*driver {
                "" => board.clone(),
                _ => format!("{board} driver={driver}"),
            };
            let picked =
                |test: &&&str| suite.takes(test) && filter.picks(&format!("{label} {test}"));
            let picked: Vec<String> = tests
                .iter()
                .filter(picked)
                .map(|&test| test.to_owned())
                .collect();
            if !picked.is_empty() {
                let suite = suite.clone();
                jobs.push(Box::new(move || {
                    on(&board, &label, |board| system_tests(board, &driver, &suite, &picked))
                }));
            }
        }
    }
    for board in plan.kunit.boards {
        if filter.picks(&format!("{board} kunit")) {
            jobs.push(Box::new(move || on(&board, &board, kunit)));
        }
    }
    Ok(jobs)
}

/// Puts `label` before each name. A boot that goes wrong is a failure of its own.
fn on(board: &str, label: &str, tests: impl FnOnce(&Board) -> Result<Vec<Verdict>>) -> Vec<Verdict> {
    let verdicts = Board::load(board).and_then(|board| tests(&board));
    let verdicts = verdicts.unwrap_or_else(|error| vec![("boot".to_owned(), Err(error))]);
    let named = verdicts
        .into_iter()
        .map(|(name, result)| (format!("{label} {name}"), result));
    named.collect()
}

fn system_tests(board: &Board, driver: &str, suite: &Suite, tests: &[String]) -> Result<Vec<Verdict>> {
    // A process for each test, so that one cannot leave events open for the next.
    let command = format!(
        "for test in {}; do
            echo \"@@ $test\"
            system-tests --exact --quiet $test >/tmp/log && echo '== passed' || cat /tmp/log
        done",
        tests.join(" ")
    );
    let guest = Guest {
        module: board.module(driver)?,
        command: Some(&command),
        timing: if suite.parallel {
            Timing::Real
        } else {
            Timing::Counted
        },
        device_tree: &suite.device_tree,
        qemu_arguments: &suite.qemu,
        kernel_arguments: &suite.kernel_arguments,
        with_tests: true,
        timeout: TIMEOUT_SECONDS,
        ..Guest::new(board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    for figure in output
        .lines()
        .filter_map(|line| line.strip_prefix("figure: "))
    {
        println!("figure {}: {figure}", board.name);
    }

    let verdict = |test: &String| {
        let part = output
            .split("@@ ")
            .find_map(|part| part.strip_prefix(&format!("{test}\n")));
        match part.unwrap_or("did not run") {
            part if part.contains("== passed") => (test.clone(), Ok(())),
            part => (test.clone(), Err(anyhow!("{part}"))),
        }
    };
    let void = status.err().map(|error| ("boot".to_owned(), Err(error)));
    Ok(tests.iter().map(verdict).chain(void).collect())
}

fn kunit(board: &Board) -> Result<Vec<Verdict>> {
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
