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

pub const TIMEOUT_SECONDS: u32 = 600;
const STRESS_TIMEOUT_SECONDS: u32 = 3 * 3600;

#[derive(Deserialize)]
struct Plan {
    suite: Vec<Suite>,
    stress: Vec<Suite>,
    kunit: Suite,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Suite {
    boards: Vec<String>,
    tests: Vec<String>,
    parallel: bool,
    device_tree: String,
    /// More arguments for QEMU. Each of `variants` is a boot, and takes the place of `{}` in them.
    qemu: String,
    /// `driver=rust` and `driver=c` boot as `DRIVER=` does. Otherwise no driver is loaded.
    variants: Vec<String>,
    /// A word that `FILTER=` must have, for a suite that is too slow to run unasked.
    only_for: String,
    kernel_arguments: String,
    /// The variables of `make stress`, if the suite is part of it.
    #[serde(skip)]
    campaign: Option<String>,
}

impl Suite {
    fn takes(&self, test: &str) -> bool {
        self.tests.iter().any(|prefix| test.starts_with(prefix))
    }
}

fn plan() -> Result<Plan> {
    Ok(toml::from_str(&std::fs::read_to_string(
        "/src/scripts/testbed/suites.toml",
    )?)?)
}

pub fn jobs(filter: &Filter) -> Result<Vec<Job<'static>>> {
    let plan = plan()?;
    let mut jobs = suite_jobs(&plan, &plan.suite, filter)?;
    for board in plan.kunit.boards {
        if filter.picks(&format!("{board} kunit")) {
            jobs.push(Box::new(move || on(&board, &board, kunit)));
        }
    }
    Ok(jobs)
}

pub fn stress_jobs(filter: &Filter, boards: &str, campaign: &str) -> Result<Vec<Job<'static>>> {
    let plan = plan()?;
    let mut suites = plan.stress.clone();
    for suite in &mut suites {
        suite
            .boards
            .retain(|board| boards.split(' ').any(|chosen| chosen == board));
        suite.kernel_arguments += &format!(" {campaign}");
        suite.campaign = Some(campaign.to_owned());
    }
    suite_jobs(&plan, &suites, filter)
}

fn suite_jobs(plan: &Plan, suites: &[Suite], filter: &Filter) -> Result<Vec<Job<'static>>> {
    let sh = Shell::new()?;
    let program = product("programs", &["host", "tests"])?;
    let list = cmd!(sh, "{program} --list").read()?;
    let tests: Vec<&str> = list
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .collect();
    for test in &tests {
        ensure!(
            plan.suite
                .iter()
                .chain(&plan.stress)
                .any(|suite| suite.takes(test)),
            "no suite runs {test}"
        );
    }

    let mut jobs: Vec<Job> = Vec::new();
    for suite in suites
        .iter()
        .filter(|suite| filter.0.contains(&suite.only_for))
    {
        let plain = [String::new()];
        let variants = if suite.variants.is_empty() {
            &plain[..]
        } else {
            &suite.variants
        };
        for (board, variant) in suite
            .boards
            .iter()
            .flat_map(|b| variants.iter().map(move |v| (b, v)))
        {
            let label = [board, &suite.only_for, variant]
                .map(String::as_str)
                .join(" ");
            let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
            let picked = tests
                .iter()
                .filter(|test| suite.takes(test) && filter.picks(&format!("{label} {test}")));
            let picked: Vec<String> = picked.map(|&test| test.to_owned()).collect();
            if !picked.is_empty() {
                let (board, qemu) = (board.clone(), suite.qemu.replace("{}", variant));
                let suite = Suite {
                    qemu,
                    ..suite.clone()
                };
                let driver = variant.strip_prefix("driver=").unwrap_or("none").to_owned();
                jobs.push(Box::new(move || {
                    on(&board, &label, |board| {
                        system_tests(board, &driver, &suite, &picked)
                    })
                }));
            }
        }
    }
    Ok(jobs)
}

/// Puts `label` before each name. A boot that goes wrong is a failure of its own.
fn on(
    board: &str,
    label: &str,
    tests: impl FnOnce(&Board) -> Result<Vec<Verdict>>,
) -> Vec<Verdict> {
    let verdicts = Board::load(board).and_then(|board| tests(&board));
    let verdicts = verdicts.unwrap_or_else(|error| vec![("boot".to_owned(), Err(error))]);
    let named = verdicts
        .into_iter()
        .map(|(name, result)| (format!("{label} {name}"), result));
    named.collect()
}

fn system_tests(
    board: &Board,
    driver: &str,
    suite: &Suite,
    tests: &[String],
) -> Result<Vec<Verdict>> {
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
        flavour: suite.campaign.as_ref().map_or("debug", |_| "stress"),
        timeout: suite
            .campaign
            .as_ref()
            .map_or(TIMEOUT_SECONDS, |_| STRESS_TIMEOUT_SECONDS),
        ..Guest::new(board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    let replay = |test: &str| match &suite.campaign {
        Some(campaign) => format!(
            "To replay: make stress BOARD={} {campaign} FILTER='{test}'",
            board.name
        ),
        None => format!("To replay: make test FILTER='{} {test}'", board.name),
    };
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
            part => (test.clone(), Err(anyhow!("{part}\n{}", replay(test)))),
        }
    };
    let void = status
        .err()
        .map(|error| ("boot".to_owned(), Err(anyhow!("{error:#}\n{}", replay("")))));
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
