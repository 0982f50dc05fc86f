// SPDX-License-Identifier: GPL-2.0

//! Tests of the testbed itself, through `make` as users call it.

use super::{Filter, Job};
use anyhow::{ensure, Result};
use std::fs;
use xshell::{cmd, Shell};

type Test = (&'static str, fn() -> Result<()>);

pub fn jobs(filter: &Filter) -> impl Iterator<Item = Job<'static>> + '_ {
    let tests: [Test; 7] = [
        ("run counts for twenty seconds", default_run),
        ("run passes text and output through", output),
        ("run fails with its command", failure),
        ("run shares a folder", share),
        ("run names the choices", choices),
        ("run fails on an unclocked access", unclocked),
        ("shell takes commands", shell),
    ];
    (tests.into_iter()).filter_map(|(name, test)| filter.job(format!("make {name}"), test))
}

#[derive(Debug)]
struct Ended {
    ok: bool,
    stdout: String,
    stderr: String,
}

fn piped_make(input: &str, arguments: &[&str]) -> Result<Ended> {
    let sh = Shell::new()?;
    let script =
        format!("{input} | env -u BOARD -u DRIVER -u CMD -u SHARE timeout 30 make -s \"$@\"");
    let ended = cmd!(sh, "sh -c {script} sh {arguments...}")
        .ignore_status()
        .output()?;
    Ok(Ended {
        ok: ended.status.success(),
        stdout: String::from_utf8(ended.stdout)?,
        stderr: String::from_utf8(ended.stderr)?,
    })
}

fn make(arguments: &[&str]) -> Result<Ended> {
    piped_make("true", arguments)
}

fn default_run() -> Result<()> {
    let ended = make(&["run"])?;
    for (event, rate) in [("read_cnt", 17e6), ("time_cnt", 533e6)] {
        let line = ended.stdout.lines().find(|line| line.contains(event));
        let count = line.and_then(|line| line.split_whitespace().next()?.parse::<f64>().ok());
        let seconds = count.unwrap_or_default() / rate;
        ensure!(ended.ok && (20.0..20.1).contains(&seconds), "{ended:?}");
    }
    Ok(())
}

fn output() -> Result<()> {
    let command = "CMD=x='$(y) \"#'; echo \"$x\" $((6 * 7))\nprintf é >&2; sleep 999 &";
    let ended = make(&["run", "BOARD= STM32MP13 ", command])?;
    ensure!(ended.ok && ended.stdout == "$(y) \"# 42\né", "{ended:?}");
    Ok(())
}

fn failure() -> Result<()> {
    let ended = make(&[
        "run",
        "DRIVER=none",
        "CMD=cat /proc/modules; echo no; exit 3",
    ])?;
    ensure!(!ended.ok && ended.stdout == "no\n", "{ended:?}");
    Ok(())
}

fn share() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("a $b'").tempdir()?;
    fs::create_dir(folder.path().join("sub dir"))?;
    fs::write(folder.path().join("sub dir/.file"), "shared")?;
    let share = format!("SHARE={}", folder.path().display());
    let ended = make(&["run", &share, "CMD=cat '/share/sub dir/.file'"])?;
    ensure!(ended.ok && ended.stdout == "shared", "{ended:?}");

    fs::File::create(folder.path().join("big"))?.set_len(1 << 30)?;
    let ended = make(&["run", &share])?;
    ensure!(!ended.ok && ended.stderr.contains("at most"), "{ended:?}");
    Ok(())
}

fn choices() -> Result<()> {
    for (setting, answer) in [
        ("BOARD=pi", "stm32mp13 stm32mp15 stm32mp25"),
        ("DRIVER=go", "rust c none"),
        ("DRIVER=c", "no C driver for stm32mp15"),
    ] {
        let ended = make(&["run", setting])?;
        ensure!(!ended.ok && ended.stderr.contains(answer), "{ended:?}");
    }
    Ok(())
}

fn unclocked() -> Result<()> {
    let ended = make(&["run", "CMD=devmem 0xc007008; true"])?;
    ensure!(
        !ended.ok && ended.stderr.contains("the clock is off"),
        "{ended:?}"
    );
    Ok(())
}

fn shell() -> Result<()> {
    let typing = "echo 'cat /sys/bus/event_source/devices/*/alias'";
    let ended = piped_make(typing, &["shell"])?;
    ensure!(
        ended.ok && ended.stdout.contains("stm32_ddr_pmu"),
        "{ended:?}"
    );
    Ok(())
}
