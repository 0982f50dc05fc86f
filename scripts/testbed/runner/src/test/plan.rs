// SPDX-License-Identifier: GPL-2.0

//! `suites.toml`: which system tests run on which boards.

use crate::setup::product;
use anyhow::{ensure, Result};
use serde::Deserialize;
use xshell::{cmd, Shell};

#[derive(Deserialize)]
pub struct Plan {
    pub suite: Vec<Suite>,
    pub stress: Vec<Suite>,
    pub kunit: Suite,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Suite {
    pub boards: Vec<String>,
    tests: Vec<String>,
    pub parallel: bool,
    pub device_tree: String,
    /// More arguments for QEMU. Each of `variants` is a boot, and takes the place of `{}` in them.
    pub qemu: String,
    /// `driver=rust` and `driver=c` boot as `DRIVER=` does. Otherwise no driver is loaded.
    variants: Vec<String>,
    /// A word that `FILTER=` must have, for a suite that is too slow to run unasked.
    pub only_for: String,
    pub kernel_arguments: String,
    /// The variables of `make stress`, if the suite is part of it.
    #[serde(skip)]
    pub campaign: Option<String>,
}

/// One variant of a suite, on one board.
pub struct Boot {
    pub suite: Suite,
    pub board: String,
    pub variant: String,
    /// What the names of its tests begin with.
    pub label: String,
}

impl Plan {
    pub fn load() -> Result<Self> {
        let text = std::fs::read_to_string("/src/scripts/testbed/suites.toml")?;
        Ok(toml::from_str(&text)?)
    }

    /// The names of all system tests. One that is in no suite is an error.
    pub fn tests(&self) -> Result<Vec<String>> {
        let (sh, program) = (Shell::new()?, product("programs", &["host", "tests"])?);
        let list = cmd!(sh, "{program} --list").read()?;
        let tests = list.lines().filter_map(|line| line.strip_suffix(": test"));
        let in_a_suite = |test: &str| {
            let mut suites = self.suite.iter().chain(&self.stress);
            ensure!(
                suites.any(|suite| suite.takes(test)),
                "no suite runs {test}"
            );
            Ok(test.to_owned())
        };
        tests.map(in_a_suite).collect()
    }
}

impl Suite {
    pub fn takes(&self, test: &str) -> bool {
        self.tests.iter().any(|prefix| test.starts_with(prefix))
    }

    pub fn boots(&self) -> Vec<Boot> {
        let mut boots = Vec::new();
        for board in &self.boards {
            let plain = self.variants.is_empty().then(String::new);
            for variant in self.variants.iter().cloned().chain(plain) {
                let mut words = vec![board.as_str(), &self.only_for, &variant];
                words.retain(|word| !word.is_empty());
                boots.push(Boot {
                    label: words.join(" "),
                    suite: self.clone(),
                    board: board.clone(),
                    variant,
                });
            }
        }
        boots
    }
}

impl Boot {
    pub fn driver(&self) -> &str {
        self.variant.strip_prefix("driver=").unwrap_or("none")
    }
}
