// SPDX-License-Identifier: GPL-2.0

//! The board files in `boards/`. The models read their `[[device]]` tables.
//!
//! A file's `include` names another in `boards/common/`, which gives the keys that it lacks.

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::{Table, Value};

pub const FOLDER: &str = "/src/scripts/testbed/boards";

#[derive(Deserialize)]
pub struct Board {
    #[serde(skip)]
    pub name: String,
    /// With the included keys.
    #[serde(skip)]
    pub toml: String,
    pub arch: String,
    /// The arguments that choose the machine.
    pub qemu: String,
    #[serde(default)]
    pub kernel_arguments: String,
    pub console: String,
    /// How many serial ports come before the console's.
    #[serde(default)]
    pub console_port: usize,
    /// The address of the models' port.
    pub port: u64,
    pub rust_driver: String,
    pub c_driver: Option<String>,
    /// If the C driver is part of the kernel: the kernel arguments that leave it out.
    pub without_built_in_driver: Option<String>,
    /// What `make run` does without `CMD`.
    pub default_command: String,
    /// A device tree from the kernel, in place of the one that QEMU makes.
    pub dtb: Option<String>,
    /// The arguments of the guest's `bench` program.
    pub bench: String,
    /// More arguments for QEMU in the benchmark.
    #[serde(default)]
    pub bench_qemu: String,
    /// A command that adds remarks to the benchmark, run with each real driver loaded.
    pub bench_afterwards: Option<String>,
    /// Source that is added to the machine's device tree.
    #[serde(default)]
    pub device_tree: String,
}

fn read(name: &str) -> Result<Table> {
    let text = std::fs::read_to_string(format!("{FOLDER}/{name}.toml"));
    Ok(text.with_context(|| format!("board {name}"))?.parse()?)
}

impl Board {
    pub fn load(name: &str) -> Result<Self> {
        let mut table = read(name)?;
        while let Some(Value::String(include)) = table.remove("include") {
            let own = std::mem::replace(&mut table, read(&format!("common/{include}"))?);
            table.extend(own);
        }
        Ok(Self {
            name: name.to_owned(),
            toml: table.to_string(),
            ..table.try_into()?
        })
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
