// SPDX-License-Identifier: GPL-2.0

//! A user's copy of the project, outside the checkout, and a shell to type into.

use crate::setup::product;
use anyhow::{ensure, Result};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use xshell::{cmd, Cmd, Shell};

/// What `make test` itself was given, and must not reach the user's make.
const TESTBED_VARIABLES: &str = "MAKEFLAGS MAKELEVEL MFLAGS KERNEL_SRC KDIR MO INSTALL_MOD_PATH";

pub struct Workspace {
    /// It starts in the copy, which is `rust-pmu` in `folder`.
    pub sh: Shell,
    folder: TempDir,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let (sh, folder) = (Shell::new()?, tempfile::tempdir()?);
        sh.change_dir(sh.create_dir(folder.path().join("rust-pmu"))?);
        let copy = "tar -C /src --exclude=./build --exclude=./.git -c . | tar -x";
        succeed(cmd!(sh, "sh -c {copy}"))?;
        Ok(Self { sh, folder })
    }

    /// A path beside the copy.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The user's environment.
    pub fn user(&self) -> Cmd<'_> {
        let unset = TESTBED_VARIABLES.split(' ').flat_map(|name| ["-u", name]);
        cmd!(self.sh, "env {unset...}")
    }

    /// `make`, with arguments that hold no spaces.
    pub fn make(&self, arguments: &str) -> Cmd<'_> {
        self.user().arg("make").args(arguments.split_whitespace())
    }

    /// A script in a system of `setup/debian`, which keeps its changes for as long as `self` lives.
    pub fn debian(&self, system: &str, script: &str) -> Result<Cmd<'_>> {
        let command = self.user().arg("/src/scripts/testbed/in-debian");
        let command = command.args([product("debian", &[system])?, self.path(system)]);
        Ok(command.args(["bash", "-euo", "pipefail", "-c", script]))
    }
}

/// The source tree of the testbed's kernels.
pub fn linux_source() -> Result<PathBuf> {
    match crate::variable("KERNEL_SRC") {
        Some(_) => Ok("/linux".into()),
        None => product("linux-source", &[]),
    }
}

/// The output folder of a kernel of `make test`.
pub fn kernel(arch: &str) -> Result<String> {
    Ok(product("linux", &[arch, "debug"])?.display().to_string())
}

/// The names of the modules in `folder` and below, in order.
pub fn modules_in(sh: &Shell, folder: impl AsRef<Path>) -> Result<Vec<String>> {
    let folder = folder.as_ref();
    let found = cmd!(sh, "find {folder} -name *.ko -printf '%f '").read()?;
    let mut names: Vec<String> = found.split_terminator(".ko ").map(Into::into).collect();
    names.sort();
    Ok(names)
}

fn output(command: Cmd, should_succeed: bool) -> Result<String> {
    let line = command.to_string();
    let ended = command.ignore_status().output()?;
    let text = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    ensure!(
        ended.status.success() == should_succeed,
        "{}: {line}\n{text}",
        ended.status
    );
    Ok(text)
}

/// All that `command` printed.
pub fn succeed(command: Cmd) -> Result<String> {
    output(command, true)
}

/// All that `command` printed, which must have each of `phrases`.
pub fn fail(command: Cmd, phrases: &[&str]) -> Result<String> {
    let text = output(command, false)?;
    for phrase in phrases {
        ensure!(text.contains(phrase), "no \"{phrase}\" in:\n{text}");
    }
    Ok(text)
}
