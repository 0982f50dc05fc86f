// SPDX-License-Identifier: GPL-2.0

//! The compile-fail tests in `scripts/testbed/misuse`, whose crate root says how to write one.

use super::{Filter, Job};
use crate::setup::product;
use anyhow::{ensure, Context, Result};
use xshell::{cmd, Shell};

const FOLDER: &str = "/src/scripts/testbed/misuse";

/// Each layer, and an architecture that has it.
const LAYERS: [(&str, &str); 4] = [
    ("pmu", "arm64"),
    ("free_running", "arm64"),
    ("uncore", "arm64"),
    ("cpu_core", "powerpc"),
];

pub fn jobs(filter: &Filter) -> impl Iterator<Item = Job<'static>> + '_ {
    LAYERS.into_iter().filter_map(|(layer, arch)| {
        let name = format!("misuse of {layer} does not compile");
        filter.job(name, move || check(layer, arch))
    })
}

fn check(layer: &str, arch: &str) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(product("modules", &[arch, "debug"])?.join("objects"));
    // Kbuild's command for a real driver, up to where it names the outputs.
    let saved = sh.read_file("scripts/testbed/null_pmu/.null_pmu.o.cmd")?;
    let (rustc, _) = (saved.split_once(" := "))
        .and_then(|(_, command)| command.split_once(" --out-dir "))
        .context("Kbuild saved no rustc command for null_pmu.o")?;
    // Only generating code evaluates the assertions in generic functions.
    let flags = "--emit=obj -Copt-level=0 -Awarnings --error-format=short";
    let script = format!("RUSTC_BOOTSTRAP=1 {rustc} {flags} {FOLDER}/misuse.rs \"$@\"");
    let output = sh.create_temp_dir()?;
    let compile = |misuse: &str| {
        cmd!(sh, "sh -c {script} sh --out-dir")
            .arg(output.path())
            .arg(format!("--cfg=layer={layer:?}"))
            .arg(format!("--cfg=error={misuse:?}"))
            .ignore_status()
            .read_stderr()
    };

    let log = compile("")?;
    ensure!(log.is_empty(), "without any misuse:\n{log}");

    let source = sh.read_file(format!("{FOLDER}/{layer}.rs"))?;
    let misuses: Vec<_> = (source.lines())
        .filter_map(|line| line.trim().strip_prefix("#[cfg(error = \""))
        .filter_map(|rest| rest.strip_suffix("\")]"))
        .collect();
    ensure!(!misuses.is_empty(), "{layer}.rs has no misuse");
    for misuse in misuses {
        let log = compile(misuse)?;
        let mut errors = (log.lines())
            .filter(|line| line.contains(": error"))
            .peekable();
        let is_expected = |error: &str| misuse.split(' ').all(|word| error.contains(word));
        ensure!(
            errors.peek().is_some() && errors.all(is_expected),
            "expected the error \"{misuse}\" and no other, but got:\n{log}"
        );
    }
    Ok(())
}
