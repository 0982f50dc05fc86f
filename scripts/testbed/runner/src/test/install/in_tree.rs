// SPDX-License-Identifier: GPL-2.0

//! `scripts/packaging/add-to-kernel`

use super::{
    perf::counts_after,
    workspace::{fail, kernel, linux_source, modules_in, succeed, Workspace},
};
use crate::{board::Board, guest::Guest};
use anyhow::{ensure, Result};

const ADD: &str = "scripts/packaging/add-to-kernel";

/// The testbed's power rail is off until `init` runs, which is after a built-in driver probes.
const ALWAYS_POWERED: &str = r#"/ {
    rail-switch { status = "disabled"; };
    power-rail { status = "disabled"; };
};"#;

/// Two drivers built in and one as a module, since all three share the abstraction's source.
pub fn built_in(work: &Workspace) -> Result<()> {
    let (source, linux, folder) = (linux_source()?, kernel("arm64")?, work.path("guest"));
    let script = format!(
        r#"{ADD} "$0"; {ADD} "$0"
        test "$(cat "$0"/drivers/perf/Kconfig "$0"/drivers/perf/Makefile | grep -c rust-pmu)" = 2
        cd {linux}
        "$0"/scripts/config --enable STM32_DDR_RUST --enable SAMPLE_RUST_CLOCK_PMU
        ./kmake olddefconfig
        ./kmake Image modules
        ./kmake INSTALL_MOD_PATH="$1/root/usr" modules_install
        cp Image "$1""#
    );
    // On top of the finished kernel, only the drivers and the last link are left to do.
    let overlaid = "scripts/testbed/overlaid";
    let command = (work.user().arg(overlaid).arg(&source)).arg(work.path("source"));
    let command = command.args([overlaid, &linux]).arg(work.path("output"));
    let text = succeed(
        command
            .args(["sh", "-ec", &script])
            .args([&source, &folder]),
    )?;
    ensure!(!text.to_lowercase().contains("warning"), "{text}");
    let mut ours = modules_in(&work.sh, &folder)?;
    ours.retain(|name| name.contains("rust"));
    ensure!(ours == ["imx8_ddr_rust"], "{ours:?}");

    for (board, script) in [
        ("stm32mp25", "perf stat -a -e rust_clock/boottime/ true"),
        ("imx8mp", "modprobe imx8_ddr_rust"),
    ] {
        let board = Board::load(board)?;
        let guest = Guest {
            kernel: Some(&folder),
            device_tree: ALWAYS_POWERED,
            ..Guest::new(&board)
        };
        counts_after(guest, script)?;
    }
    Ok(())
}

pub fn refusals(work: &Workspace) -> Result<()> {
    let (sh, tree) = (&work.sh, work.path("a $tree"));
    fail(sh.cmd(ADD).arg(&tree), &["is not a Linux source tree"])?;
    sh.write_file(tree.join("drivers/perf/Kconfig"), "")?;
    sh.write_file(tree.join("Makefile"), "VERSION = 6\nPATCHLEVEL = 18\n")?;
    fail(sh.cmd(ADD).arg(&tree), &["a $tree is Linux 6.18"])?;
    ensure!(sh.read_dir(tree.join("drivers/perf"))?.len() == 1);
    Ok(())
}
