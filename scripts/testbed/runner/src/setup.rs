// SPDX-License-Identifier: GPL-2.0

//! What a guest is made of, from the scripts in `setup/`.

use anyhow::Result;
use std::{collections::BTreeMap, path::PathBuf, sync::Mutex};
use xshell::{cmd, Shell};

/// Runs a set-up script, once for each list of arguments, and returns the path that it prints.
pub fn product(script: &str, arguments: &[&str]) -> Result<PathBuf> {
    static KNOWN: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap();
    let key = format!("{script} {arguments:?}");
    if !known.contains_key(&key) {
        let sh = Shell::new()?;
        let path = cmd!(sh, "/src/scripts/testbed/setup/{script} {arguments...}").read()?;
        known.insert(key.clone(), path.into());
    }
    Ok(known[&key].clone())
}
