// SPDX-License-Identifier: GPL-2.0

//! `make test` and `make stress`

mod commands;
mod guests;
mod install;
mod kunit;
mod misuse;
mod plan;
mod power8;

use anyhow::{ensure, Context, Result};
use rayon::prelude::*;
use std::{env, time::Instant};
use xshell::{cmd, Shell};

const LINTS: [&str; 10] = [
    "doc",
    "rustfmt",
    "shellcheck",
    "clippy-testbed",
    "clippy-ddrtop",
    "clippy-arm",
    "clippy-arm64",
    "clippy-powerpc",
    "clippy-x86",
    "models",
];

/// Work that takes this long is named, so that the suite can be kept quick.
const SLOW_SECONDS: u64 = 15;

/// A test's name, and why it failed.
type Verdict = (String, Result<()>);

/// Work that yields verdicts, and can run beside other work.
type Job<'a> = Box<dyn FnOnce() -> Vec<Verdict> + Send + 'a>;

/// Picks the tests that have all the words of `FILTER=` in their name, in any letter case.
pub struct Filter(String);

impl Filter {
    fn picks(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.0.split_whitespace().all(|word| name.contains(word))
    }

    fn job<'a>(
        &self,
        name: String,
        test: impl FnOnce() -> Result<()> + Send + 'a,
    ) -> Option<Job<'a>> {
        self.picks(&name)
            .then(|| Box::new(move || vec![(name, test())]) as Job)
    }
}

fn lint(check: &str) -> Result<()> {
    let sh = Shell::new()?;
    let ended = cmd!(sh, "/src/scripts/testbed/lint {check}")
        .ignore_status()
        .output()?;
    let output = String::from_utf8([ended.stdout, ended.stderr].concat())?;
    ensure!(ended.status.success(), output);
    Ok(())
}

pub fn usual(filter: &Filter) -> Result<Vec<Job<'static>>> {
    let mut jobs = guests::jobs(filter)?;
    jobs.extend(power8::jobs(filter));
    jobs.extend(commands::jobs(filter));
    jobs.extend(misuse::jobs(filter));
    jobs.extend(install::jobs(filter, install::FAST));
    jobs.extend(
        LINTS
            .iter()
            .filter_map(|check| filter.job(format!("lint {check}"), || lint(check))),
    );
    Ok(jobs)
}

pub fn stress(filter: &Filter) -> Result<Vec<Job<'static>>> {
    let number = |name, default| match crate::variable(name) {
        Some(text) => (text.trim().parse::<u32>())
            .with_context(|| format!("{name}={text} is not a whole number")),
        None => Ok(default),
    };
    let (seed, percent) = (number("SEED", 1)?, number("PERCENT", 100)?);
    ensure!(
        (1..=100).contains(&percent),
        "PERCENT={percent} is not from 1 to 100"
    );
    let campaign = format!("SEED={seed} PERCENT={percent}");
    guests::stress_jobs(filter, &env::var("BOARD")?, &campaign)
}

pub fn slow_installs(filter: &Filter) -> Result<Vec<Job<'static>>> {
    Ok(install::jobs(filter, install::SLOW))
}

/// Runs those tests of `kind` that `FILTER=` picks, and returns the exit status.
pub fn run(kind: fn(&Filter) -> Result<Vec<Job<'static>>>) -> Result<u8> {
    let start = Instant::now();
    let filter = Filter(crate::variable("FILTER").unwrap_or_default().to_lowercase());
    let jobs = kind(&filter)?;
    ensure!(!jobs.is_empty(), "no test has \"{}\" in its name", filter.0);

    let verdicts = jobs.into_iter().par_bridge().flat_map_iter(|job| {
        let (start, verdicts) = (Instant::now(), job());
        if let (Some((name, _)), seconds @ SLOW_SECONDS..) =
            (verdicts.first(), start.elapsed().as_secs())
        {
            println!("took   {seconds} s: {} from {name}", verdicts.len());
        }
        verdicts
    });
    let verdicts: Vec<Verdict> = verdicts
        .inspect(|verdict| match verdict {
            (name, Ok(())) => println!("ok     {name}"),
            (name, Err(error)) => println!("FAILED {name}\n{error:#}\n"),
        })
        .collect();

    let failures = verdicts.iter().filter(|(_, result)| result.is_err());
    let failed = failures
        .inspect(|(name, _)| println!("failed: {name}"))
        .count();
    println!("\nfinished in {} s", start.elapsed().as_secs());
    println!("{} passed, {failed} failed", verdicts.len() - failed);
    Ok(u8::from(failed != 0))
}
