// SPDX-License-Identifier: GPL-2.0

//! What `make` says of a kernel or a tool that will not do.

use super::workspace::{fail, kernel, linux_source, succeed, Workspace};
use crate::setup::product;
use anyhow::{ensure, Result};
use xshell::{cmd, Cmd};

const CONFIG: &str = "../kernel/include/config/auto.conf";
const RELEASE: &str = "../kernel/include/config/kernel.release";
const MAKE: &str = "KDIR=../kernel ARCH=arm LLVM=1";

/// Copies as much of the Arm kernel as the preflight reads, and returns its configuration.
fn copy_kernel(work: &Workspace) -> Result<String> {
    let (sh, copy, source) = (&work.sh, work.path("kernel"), linux_source()?);
    let _original = sh.push_dir(kernel("arm")?);
    sh.create_dir(&copy)?;
    succeed(cmd!(
        sh,
        "cp --parents include/config/auto.conf include/config/kernel.release
            include/generated/autoconf.h include/generated/rustc_cfg rust/libkernel.rmeta {copy}"
    ))?;
    let makefile = format!(
        "KBUILD_OUTPUT = {}\ninclude {}/Makefile\n",
        copy.display(),
        source.display()
    );
    sh.write_file(copy.join("Makefile"), makefile)?;
    Ok(sh.read_file("include/config/auto.conf")?)
}

/// `make` must stop before it compiles, with one line for each of `remedies`.
fn says(make: Cmd, remedies: &[&str]) -> Result<()> {
    let text = fail(make, &[])?;
    let lines: Vec<&str> = (text.lines().filter(|line| line.starts_with("rust-pmu: "))).collect();
    let all_named = (lines.iter().zip(remedies)).all(|(line, remedy)| line.contains(remedy));
    let compiled = text.contains("BINDGEN ") || text.contains("[M]");
    ensure!(
        lines.len() == remedies.len() && all_named && !compiled,
        "expected {remedies:?} in:\n{text}"
    );
    Ok(())
}

pub fn options(work: &Workspace) -> Result<()> {
    let original = copy_kernel(work)?;
    let cases: [(&str, &str, &[&str]); 8] = [
        ("RUST", "", &["lacks CONFIG_RUST: set CONFIG_RUST=y"]),
        ("RUST", "MODVERSIONS", &["CONFIG_GENDWARFKSYMS"]),
        ("RUST", "RANDSTRUCT", &["CONFIG_RANDSTRUCT_NONE"]),
        ("RUST", "DEBUG_INFO_BTF LTO", &["CONFIG_LTO_NONE"]),
        ("RUST HAVE_RUST", "KASAN", &["turn off CONFIG_KASAN"]),
        ("RUST RUST_IS_AVAILABLE", "", &["make rustavailable"]),
        ("ARM", "", &["no driver suits"]),
        (
            "PERF_EVENTS",
            "THUMB2_KERNEL",
            &["CONFIG_PERF_EVENTS=y", "turn off CONFIG_THUMB2_KERNEL"],
        ),
    ];
    for (off, on, remedies) in cases {
        let line = |name| format!("CONFIG_{name}=y\n");
        let config = (off.split(' ')).fold(original.clone(), |config, name| {
            config.replace(&line(name), "")
        });
        let added: String = on.split_whitespace().map(line).collect();
        work.sh.write_file(CONFIG, config + &added)?;
        says(work.make(MAKE), remedies)?;
    }
    Ok(())
}

pub fn kernels(work: &Workspace) -> Result<()> {
    let sh = &work.sh;
    fail(work.make(MAKE), &["There is no kernel in", "KDIR="])?;

    copy_kernel(work)?;
    sh.remove_path("../kernel/rust")?;
    let package = format!("install linux-lib-rust-{}", sh.read_file(RELEASE)?.trim());
    says(work.make(MAKE), &[&package])?;
    sh.write_file("../kernel/.kernelvariables", "")?;
    says(work.make(MAKE), &["debian-metadata"])?;

    let direct = format!("-C ../kernel M={}", sh.current_dir().display());
    for release in ["6.18.2", "7.30.0"] {
        sh.write_file(RELEASE, release)?;
        let complaint = format!("is Linux {release}, and the modules need 7.3");
        says(work.make(&direct), &[&complaint])?;
    }
    succeed(work.make(&direct).arg("clean")).map(drop)
}

pub fn tools(work: &Workspace) -> Result<()> {
    let original = copy_kernel(work)?;
    for (setting, remedy) in [
        ("ARCH=arm64", "pass ARCH=arm,"),
        ("CC=arm-linux-gnueabihf-gcc", "pass LLVM=1"),
        ("CC=absent", "'absent' does not run"),
        ("RUSTC=absent", "'absent' is missing: install that one"),
        ("BINDGEN=absent", "install bindgen"),
        ("LIBCLANG_PATH=/absent", "cannot load libclang"),
    ] {
        says(work.make(MAKE).arg(setting), &[remedy])?;
    }
    let other_build = original.replace("VERSION_TEXT=rustc", "VERSION_TEXT=another rustc");
    work.sh.write_file(CONFIG, other_build)?;
    says(work.make(MAKE), &["built by 'another rustc"])
}

pub fn new_libclang(work: &Workspace) -> Result<()> {
    copy_kernel(work)?;
    let libraries = product("unpacked", &["libclang1-22", "libllvm22"])?;
    let libraries = libraries.join("usr/lib/x86_64-linux-gnu");
    let make =
        (work.make(MAKE).env("LD_LIBRARY_PATH", &libraries)).env("LIBCLANG_PATH", &libraries);
    says(make, &["use bindgen 0.72.1"])
}

pub fn odd_paths(work: &Workspace) -> Result<()> {
    copy_kernel(work)?;
    for variable in ["KDIR", "MO", "INSTALL_MOD_PATH"] {
        for path in ["a b", "x;>ran", "$(shell >ran)", "`>ran`", "it's"] {
            let make = work.make(MAKE).arg(format!("{variable}={path}"));
            fail(make, &[&format!("cannot work in \"{path}\"")])?;
        }
    }
    ensure!(!work.sh.path_exists("ran"), "a path ran as a command");
    Ok(())
}
