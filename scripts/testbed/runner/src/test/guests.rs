// SPDX-License-Identifier: GPL-2.0

//! Running the suites in guests.

use super::{
    kunit,
    plan::{Boot, Plan, Suite},
    Filter, Job, Verdict,
};
use crate::{
    board::Board,
    guest::{Guest, Outcome, Timing},
};
use anyhow::{anyhow, Result};

pub const TIMEOUT_SECONDS: u32 = 600;
const STRESS_TIMEOUT_SECONDS: u32 = 3 * 3600;

pub fn jobs(filter: &Filter) -> Result<Vec<Job<'static>>> {
    let plan = Plan::load()?;
    let mut jobs = suite_jobs(&plan, &plan.suite, filter)?;
    for board in plan.kunit.boards {
        if filter.picks(&format!("{board} kunit")) {
            jobs.push(Box::new(move || on(&board, &board, kunit::run)));
        }
    }
    Ok(jobs)
}

pub fn stress_jobs(filter: &Filter, boards: &str, campaign: &str) -> Result<Vec<Job<'static>>> {
    let plan = Plan::load()?;
    let mut suites = plan.stress.clone();
    for suite in &mut suites {
        (suite.boards).retain(|board| boards.split(' ').any(|chosen| chosen == board));
        suite.kernel_arguments += &format!(" {campaign}");
        suite.campaign = Some(campaign.to_owned());
    }
    suite_jobs(&plan, &suites, filter)
}

fn suite_jobs(plan: &Plan, suites: &[Suite], filter: &Filter) -> Result<Vec<Job<'static>>> {
    let tests = plan.tests()?;
    let asked = (suites.iter()).filter(|suite| filter.0.contains(&suite.only_for));
    let job = |boot: Boot| {
        let is_picked = |test: &&String| {
            boot.suite.takes(test) && filter.picks(&format!("{} {test}", boot.label))
        };
        let picked: Vec<String> = tests.iter().filter(is_picked).cloned().collect();
        (!picked.is_empty()).then(|| -> Job {
            Box::new(move || {
                on(&boot.board, &boot.label, |board| {
                    system_tests(board, &boot, &picked)
                })
            })
        })
    };
    Ok(asked.flat_map(Suite::boots).filter_map(job).collect())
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

fn system_tests(board: &Board, boot: &Boot, tests: &[String]) -> Result<Vec<Verdict>> {
    let suite = &boot.suite;
    // A process for each test, so that one cannot leave events open for the next.
    let command = format!(
        "for test in {}; do
            echo \"@@ $test\"
            system-tests --exact --quiet $test >/tmp/log && echo '== passed' || cat /tmp/log
        done",
        tests.join(" ")
    );
    let guest = Guest {
        module: board.module(boot.driver())?,
        command: Some(&command),
        timing: if suite.parallel {
            Timing::Real
        } else {
            Timing::Counted
        },
        device_tree: &suite.device_tree,
        qemu_arguments: &suite.qemu.replace("{}", &boot.variant),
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
