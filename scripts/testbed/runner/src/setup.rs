// SPDX-License-Identifier: GPL-2.0

//! What a guest is made of, from the scripts in `setup/`.

use anyhow::{Error, Result};
use std::{collections::BTreeMap, path::PathBuf, sync::Mutex};
use xshell::{cmd, Shell};

/// Runs a set-up script, once for each list of arguments, and returns the path that it prints.
pub fn product(script: &str, arguments: &[&str]) -> Result<PathBuf> {
    type Ended = Result<PathBuf, String>;
    static KNOWN: Mutex<BTreeMap<String, Ended>> = Mutex::new(BTreeMap::new());
    let (sh, mut known) = (Shell::new()?, KNOWN.lock().unwrap());
    let ended = known
        .entry(format!("{script} {arguments:?}"))
        .or_insert_with(|| {
            let path = cmd!(sh, "/src/scripts/testbed/setup/{script} {arguments...}").read();
            path.map(PathBuf::from).map_err(|error| error.to_string())
        });
    ended.clone().map_err(Error::msg)
}
