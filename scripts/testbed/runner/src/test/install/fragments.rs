// SPDX-License-Identifier: GPL-2.0

//! `scripts/packaging/config`, on the kernel's own default configurations.

use super::workspace::{fail, linux_source, succeed, Workspace};
use crate::setup::product;
use anyhow::{ensure, Result};

const OBSTACLES: &str = "CONFIG_MODVERSIONS=y\nCONFIG_THUMB2_KERNEL=y\nCONFIG_RUST=y\n";

pub fn make_kernels_fit(work: &Workspace) -> Result<()> {
    let (sh, source, output) = (&work.sh, linux_source()?, work.path("linux"));
    let rust = product("newer-rust", &[])?.display().to_string();
    let for_powerpc = format!("RUSTC={rust}/rustc RUST_LIB_SRC={rust}/library");
    let (source, output) = (source.display(), output.display());
    for (arch, defconfig, tools) in [
        ("arm", "multi_v7_defconfig", ""),
        ("arm64", "defconfig", ""),
        ("x86", "x86_64_defconfig", ""),
        ("powerpc", "powernv_defconfig", for_powerpc.as_str()),
    ] {
        let make = |goal: &str| {
            let arguments = format!("-C {source} O={output} ARCH={arch} LLVM=1 {tools} {goal}");
            succeed(work.make(&arguments))
        };
        let merge = |fragment: &str| {
            let script = format!("{source}/scripts/kconfig/merge_config.sh");
            let config = format!("{output}/.config");
            let command = sh.cmd(script).env("KCONFIG_CONFIG", &config);
            succeed(command.args(["-m", &config, fragment]))?;
            make("olddefconfig")?;
            make("syncconfig")
        };
        let preflight = || {
            let command = sh.cmd("scripts/packaging/preflight");
            command.args([&output.to_string(), "options"])
        };

        make(defconfig)?;
        sh.write_file("obstacles", OBSTACLES)?;
        merge("obstacles")?;
        fail(preflight(), &["turn off CONFIG_MODVERSIONS"])?;

        let fragment = format!("scripts/packaging/config/{arch}.config");
        merge(&fragment)?;
        succeed(preflight())?;
        let config = sh.read_file(format!("{output}/.config"))?;
        for line in sh.read_file(&fragment)?.lines() {
            let holds = !line.starts_with("CONFIG_") || config.lines().any(|set| set == line);
            ensure!(holds, "{line} did not take effect on {arch}");
        }
    }
    Ok(())
}
