// SPDX-License-Identifier: GPL-2.0

//! `samples/overlays` and the binding, against the kernel's board files.

use super::workspace::{fail, kernel, linux_source, succeed, Workspace};
use anyhow::{ensure, Context, Result};
use xshell::{cmd, Shell};

const ADD: &str = "samples/overlays/add-ddrperfm";
const MP1_NODE: &str = "/soc/perf@5a007000";
const MP2_NODE: &str = "/soc@0/perf@48041000";

/// Each board's memory and its width in bits.
const BOARDS: [(&str, &str, &str); 9] = [
    ("stm32mp157a-dk1", "ddr3", "16"),
    ("stm32mp157c-dk2", "ddr3", "16"),
    ("stm32mp157c-dk2-scmi", "ddr3", "16"),
    ("stm32mp157f-dk2", "ddr3", "16"),
    ("stm32mp157c-ev1", "ddr3", "32"),
    ("stm32mp157c-ev1-scmi", "ddr3", "32"),
    ("stm32mp135f-dk", "ddr3", "16"),
    ("stm32mp257f-dk", "lpddr4", "32"),
    ("stm32mp257f-ev1", "ddr4", "32"),
];

fn is_mp2(board: &str) -> bool {
    board.starts_with("stm32mp2")
}

/// Writes `stock.dtb` as Kbuild does, without symbols.
fn compile(sh: &Shell, board: &str) -> Result<()> {
    let (source, arch) = (linux_source()?, if is_mp2(board) { "arm64" } else { "arm" });
    let text = cmd!(
        sh,
        "cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp
            -I {source}/scripts/dtc/include-prefixes {source}/arch/{arch}/boot/dts/st/{board}.dts"
    );
    succeed(cmd!(sh, "dtc -q -I dts -o stock.dtb").stdin(text.read()?)).map(drop)
}

fn property(sh: &Shell, node: &str, name: &str) -> Result<String> {
    Ok(cmd!(sh, "fdtget new.dtb {node} {name}").read()?)
}

fn expect(sh: &Shell, node: &str, name: &str, expected: &str) -> Result<()> {
    let found = property(sh, node, name)?;
    ensure!(found == expected, "{name} is {found}, not {expected}");
    Ok(())
}

/// A number from the kernel's `dt-bindings`.
fn constant(sh: &Shell, header: &str, name: &str) -> Result<String> {
    let text = sh.read_file(linux_source()?.join("include/dt-bindings").join(header))?;
    let mut words = text.split_whitespace().skip_while(|word| *word != name);
    Ok(words.nth(1).context("no such macro")?.to_owned())
}

/// Checks `new.dtb`, which must have all that `stock.dtb` has.
fn check(sh: &Shell, (board, memory, width): (&str, &str, &str)) -> Result<()> {
    let node = if is_mp2(board) { MP2_NODE } else { MP1_NODE };
    let (channel, kind) = ("/sdram-channel-0", format!("jedec,{memory}-channel"));
    let phandle = property(sh, channel, "phandle")?;
    expect(sh, node, "memory-channel", &phandle)?;
    expect(sh, channel, "compatible", &kind)?;
    expect(sh, channel, "io-width", width)?;

    if is_mp2(board) {
        expect(sh, node, "reg", &format!("{} 1024", 0x4804_1000))?;
        expect(sh, node, "status", "disabled")?;
    } else {
        expect(sh, node, "reg", &format!("{} 1024", 0x5a00_7000))?;
        expect(sh, node, "status", "okay")?;
        let is_mp13 = board.starts_with("stm32mp13");
        let soc = if is_mp13 { "stm32mp13" } else { "stm32mp1" };
        let rcc = property(sh, "/soc/rcc@50000000", "phandle")?;
        let clock = constant(sh, &format!("clock/{soc}-clks.h"), "DDRPERFM")?;
        let reset = constant(sh, &format!("reset/{soc}-resets.h"), "DDRPERFM_R")?;
        expect(sh, node, "clocks", &format!("{rcc} {clock}"))?;
        expect(sh, node, "resets", &format!("{rcc} {reset}"))?;
    }

    let compare = "diff <(dtc -qsO dts stock.dtb) <(dtc -qsO dts new.dtb)";
    let changes = fail(cmd!(sh, "bash -c {compare}"), &["perf@"])?;
    ensure!(!changes.contains("\n<"), "{changes}");
    Ok(())
}

pub fn boards(work: &Workspace) -> Result<()> {
    let sh = &work.sh;
    for row @ (board, ..) in BOARDS {
        compile(sh, board)?;
        let remarks = succeed(cmd!(sh, "{ADD} stock.dtb new.dtb"))?;
        check(sh, row).context(board)?;
        if is_mp2(board) {
            ensure!(remarks.contains("the node is disabled"), "{remarks}");
            succeed(cmd!(sh, "{ADD} --firmware-grants-access new.dtb new.dtb"))?;
            expect(sh, MP2_NODE, "status", "okay")?;
        } else {
            ensure!(remarks.is_empty(), "{remarks}");
        }
    }
    Ok(())
}

pub fn other_boards(work: &Workspace) -> Result<()> {
    let (sh, board) = (&work.sh, "stm32mp157c-odyssey");
    compile(sh, board)?;
    let odd_name = "-it's a $board.dtb";
    sh.copy_file("stock.dtb", odd_name)?;
    let add = || cmd!(sh, "{ADD} {odd_name} new.dtb");
    fail(cmd!(sh, "{ADD} Makefile new.dtb"), &["is not a DTB"])?;
    fail(add(), &["no overlay for seeed,"])?;
    let for_mp2 = "samples/overlays/stm32mp257f-dk.dtso";
    fail(add().arg(for_mp2), &["does not fit"])?;
    ensure!(!sh.path_exists("new.dtb"));

    let overlay = sh.read_file("samples/overlays/stm32mp157-dk.dtso")?;
    sh.write_file("own.dtso", overlay.replace("<16>", "<8>"))?;
    succeed(add().arg("own.dtso"))?;
    check(sh, (board, "ddr3", "8"))
}

pub fn own_build(work: &Workspace) -> Result<()> {
    let sh = &work.sh;
    for (row @ (board, ..), arch, overlay) in [
        (BOARDS[1], "arm", "stm32mp157-dk"),
        (BOARDS[8], "arm64", "stm32mp257f-ev1"),
    ] {
        let linux = kernel(arch)?;
        let script = format!(
            "{linux}/kmake DTC_FLAGS_{board}=-@ st/{board}.dtb
            cp {linux}/arch/{arch}/boot/dts/st/{board}.dtb stock.dtb
            dtc -o ddrperfm.dtbo samples/overlays/{overlay}.dtso
            fdtoverlay -i stock.dtb -o new.dtb ddrperfm.dtbo"
        );
        let overlaid = work.user().args(["scripts/testbed/overlaid", &linux]);
        succeed(overlaid.arg(work.path(arch)).args(["sh", "-ec", &script]))?;
        check(sh, row).context(board)?;
    }
    Ok(())
}

/// The steps of the kernel's `dt_binding_check` and `dtbs_check`, on our schemas alone.
pub fn schema(work: &Workspace) -> Result<()> {
    let (sh, source) = (&work.sh, linux_source()?);
    let (source, bindings) = (source.display(), "Documentation/devicetree/bindings");
    let silent = |script: &str| {
        let text = succeed(work.debian("tools", script)?)?;
        ensure!(text.is_empty(), "{script}\n{text}");
        Ok(())
    };
    let validate = format!("dt-validate -s {bindings} -l ddr-pmu:sdram-channel");
    let complains = |file: &str, phrase: &str| {
        let text = succeed(work.debian("tools", &format!("{validate} {file}"))?)?;
        ensure!(text.contains(phrase), "no \"{phrase}\" in:\n{text}");
        Ok(())
    };

    for (board, ..) in BOARDS {
        compile(sh, board)?;
        succeed(cmd!(
            sh,
            "{ADD} --firmware-grants-access stock.dtb checked-{board}.dtb"
        ))?;
    }
    silent(&format!(
        "(cd {source} && cp -r --parents {bindings}/memory-controllers/ddr $OLDPWD)
        yamllint --strict -c {source}/{bindings}/.yamllint {bindings}/perf
        dt-doc-validate -u {bindings} {bindings}/perf/*.yaml
        dt-extract-example {bindings}/perf/*.yaml |
            cpp -nostdinc -undef -x assembler-with-cpp -I {source}/include |
            dtc -q -o checked-example.dtb"
    ))?;
    let patch = "patch --silent --strip=1 <Documentation/devicetree/ddr3-channel.patch";
    silent(&format!("{patch}; {validate} checked-*.dtb"))?;

    let broken = "checked-stm32mp135f-dk.dtb";
    succeed(cmd!(sh, "fdtput --delete {broken} {MP1_NODE} clocks"))?;
    succeed(cmd!(sh, "fdtput {broken} /sdram-channel-0 io-width 24"))?;
    complains(broken, "'clocks' is a required property")?;
    complains(broken, "24 is not one of")
}
