// SPDX-License-Identifier: GPL-2.0

//! Out-of-tree builds against a kernel's own build folder.

use super::{
    perf::counts_after,
    workspace::{kernel, linux_source, modules_in, succeed, Workspace},
};
use crate::{board::Board, guest::Guest, setup::product};
use anyhow::{ensure, Result};
use std::path::Path;
use xshell::cmd;

const COMMIT: &str = "git init --quiet && git add . &&
    git -c user.name=test -c user.email=test@localhost commit --quiet --message=test";
const ARM64: &str = "ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-";

fn offline_make(work: &Workspace, arguments: &str) -> Result<()> {
    let make = work.user().args(["unshare", "--net", "make", "-j2"]);
    let text = succeed(make.args(arguments.split_whitespace()))?;
    ensure!(!text.contains("warning"), "{text}");
    Ok(())
}

fn has_only(work: &Workspace, folder: &str, expected: &[&str]) -> Result<()> {
    let found = modules_in(&work.sh, folder)?;
    ensure!(found == expected, "{folder} has {found:?}");
    Ok(())
}

/// Boots `image` with the modules in `guest/root`, and loads the board's.
fn loads(work: &Workspace, board: &str, image: impl AsRef<Path>, script: &str) -> Result<String> {
    let (board, folder) = (Board::load(board)?, work.path("guest"));
    work.sh.copy_file(image, folder.join("Image"))?;
    let guest = Guest {
        kernel: Some(&folder),
        module: Some(&board.rust_driver),
        ..Guest::new(&board)
    };
    counts_after(guest, script)
}

/// With Clang, and without KUnit.
pub fn signed(work: &Workspace) -> Result<()> {
    let linux = product("linux-signed", &[])?;
    let settings = format!("KDIR={} ARCH=arm LLVM=1", linux.display());
    offline_make(work, &settings)?;
    let install = "modules_install INSTALL_MOD_PATH=../guest/root/usr";
    succeed(work.make(&format!("{settings} {install}")))?;

    let unsigned = "build/modules/stm32_ddr_rust.ko";
    let versions = succeed(cmd!(work.sh, "modprobe --dump-modversions {unsigned}"))?;
    ensure!(versions.contains("perf_pmu_register"), "{versions}");
    work.sh.copy_file(unsigned, "../guest/root/unsigned.ko")?;
    let script = "rmmod stm32_ddr_rust; insmod /unsigned.ko || true; modprobe stm32_ddr_rust";
    let output = loads(work, "stm32mp15", linux.join("Image"), script)?;
    ensure!(output.contains("Key was rejected"), "{output}");
    Ok(())
}

/// With GCC, into a folder of the user's choice.
pub fn tarball(work: &Workspace) -> Result<()> {
    let unpack = "mkdir ../unpacked && tar -C ../unpacked --strip-components=1 -xf build/*.tar.gz";
    succeed(work.debian("tools", &format!("{COMMIT}; make dist; {unpack}"))?)?;
    work.sh.change_dir("../unpacked");

    let linux = kernel("arm64")?;
    let settings = format!("KDIR={linux} {ARM64} MO=../objects");
    offline_make(work, &settings)?;
    let install = "modules_install INSTALL_MOD_PATH=../guest/root/usr";
    succeed(work.make(&format!("{settings} {install}")))?;
    has_only(work, "../guest", &["imx8_ddr_rust", "stm32_ddr_rust"])?;
    has_only(work, ".", &[])?;
    loads(work, "imx8mp", format!("{linux}/Image"), "")?;

    succeed(work.make(&format!("{settings} clean")))?;
    has_only(work, "../objects", &[])
}

/// As Buildroot does it: in the source folder, without our Makefile.
pub fn direct(work: &Workspace) -> Result<()> {
    let clone = format!("{COMMIT}; git clone file://$PWD ../clone");
    succeed(work.debian("tools", &clone)?)?;
    work.sh.change_dir("../clone");

    let (linux, clone) = (kernel("arm64")?, work.path("clone"));
    let settings = format!("-C {linux} M={} {ARM64}", clone.display());
    offline_make(work, &format!("{settings} CONFIG_IMX8_DDR_RUST=n"))?;
    has_only(work, ".", &["stm32_ddr_rust"])?;

    succeed(work.make(&format!("{settings} clean")))?;
    let left = succeed(work.debian("tools", "git status --short --ignored")?)?;
    ensure!(left.is_empty(), "clean left:\n{left}");
    Ok(())
}

/// The variables of `module.bbclass` and `module-rust.bbclass`.
pub fn yocto(work: &Workspace) -> Result<()> {
    let (linux, source, ours) = (kernel("arm64")?, linux_source()?, work.sh.current_dir());
    let release = work
        .sh
        .read_file(format!("{linux}/include/config/kernel.release"))?;
    let make = |goal: &str| {
        let tools = ["LD=ld.bfd", "AR=ar", "OBJCOPY=objcopy", "STRIP=strip"];
        (work.make(goal))
            .envs(ARM64.split(' ').filter_map(|pair| pair.split_once('=')))
            .args(["KERNEL_SRC", "KERNEL_PATH"].map(|name| format!("{name}={}", source.display())))
            .args(tools.map(|tool| tool.replace('=', "=aarch64-linux-gnu-") + " "))
            .arg("CC=aarch64-linux-gnu-gcc -fuse-ld=bfd")
            .args([format!("O={linux}"), "KBUILD_EXTRA_SYMBOLS=".into()])
            .arg(format!(
                "KRUSTFLAGS= --remap-path-prefix={}=/usr/src/debug ",
                ours.display()
            ))
    };
    succeed(make("-j2"))?;
    let modlib = work.path("image/usr/lib/modules").join(release.trim());
    let modlib = modlib.display().to_string();
    succeed(make("modules_install DEPMOD=echo").arg(format!("MODLIB={modlib}")))?;
    has_only(work, &modlib, &["imx8_ddr_rust", "stm32_ddr_rust"])?;
    ensure!(work.sh.path_exists("build/modules/Module.symvers"));
    Ok(())
}

pub fn running_kernel(work: &Workspace) -> Result<()> {
    let (linux, changes) = (kernel("x86")?, work.path("lib"));
    let script = format!(
        "mkdir -p /lib/modules/$(uname -r) && ln -s {linux} /lib/modules/$(uname -r)/build &&
        make LLVM=1 -j2"
    );
    let overlaid = work.user().args(["scripts/testbed/overlaid", "/usr/lib"]);
    succeed(overlaid.arg(changes).args(["sh", "-c", &script]))?;
    has_only(work, ".", &["intel_cstate_rust"])?;
    succeed(work.make("clean"))?;
    ensure!(!work.sh.path_exists("build"), "clean left build/");
    Ok(())
}
