// SPDX-License-Identifier: GPL-2.0

//! The board files in `boards/`. The models read their `[[device]]` tables.

use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "/src/scripts/testbed/boards";

#[derive(Deserialize)]
pub struct Board {
    #[serde(skip)]
    pub name: String,
    pub arch: String,
    /// The arguments that choose the machine.
    pub qemu: String,
    pub console: String,
    /// The address of the models' port.
    pub port: u64,
    pub rust_driver: String,
    pub c_driver: Option<String>,
    /// What `make run` does without `CMD`.
    pub default_command: String,
    /// Source that is added to the machine's device tree.
    #[serde(default)]
    pub device_tree: String,
}

impl Board {
    pub fn load(name: &str) -> Result<Self> {
        let text = std::fs::read_to_string(Self::file(name));
        let board: Self = toml::from_str(&text.with_context(|| format!("board {name}"))?)?;
        let name = name.to_owned();
        Ok(Self { name, ..board })
    }

    pub fn file(name: &str) -> PathBuf {
        Path::new(FOLDER).join(name).with_extension("toml")
    }

    /// The module that `DRIVER=` stands for.
    pub fn module(&self, driver: &str) -> Result<Option<&str>> {
        let missing = || format!("mainline Linux has no C driver for {}", self.name);
        Ok(match driver {
            "rust" => Some(&self.rust_driver),
            "c" => Some(self.c_driver.as_ref().with_context(missing)?),
            _ => None,
        })
    }
}
