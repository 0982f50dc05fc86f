// SPDX-License-Identifier: GPL-2.0

//! `make rust-analyzer`, judged by rust-analyzer itself.

use super::workspace::{kernel, succeed, Workspace};
use crate::setup::product;
use anyhow::{ensure, Result};

const DRIVER: &str = "drivers/perf/imx8_ddr/events.rs";

pub fn finds_mistakes(work: &Workspace) -> Result<()> {
    let tools = product("unpacked", &["rust-analyzer", "jq", "libjq1", "libonig5"])?.join("usr");
    let tools = tools.display();
    let script = format!(
        "export PATH=$PATH:{tools}/bin LD_LIBRARY_PATH={tools}/lib/x86_64-linux-gnu
        make -j2 rust-analyzer KDIR={} ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
        echo 'fn mistake(config: &Config) -> bool {{ config.get(EVENT) }}' >>{DRIVER}
        rust-analyzer diagnostics build/modules || true",
        kernel("arm64")?
    );
    let output = succeed(work.user().args(["sh", "-ec", &script]))?;
    // Only with the abstraction in sight can it know what `get` returns.
    ensure!(output.contains("expected bool, found u64"), "{output}");
    Ok(())
}
