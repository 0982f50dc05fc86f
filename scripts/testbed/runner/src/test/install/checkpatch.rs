// SPDX-License-Identifier: GPL-2.0

//! The kernel's style checker, on what could go into the kernel.

use super::workspace::{linux_source, succeed, Workspace};
use anyhow::Result;

/// Signing off is for whoever submits a patch.
const SCRIPT: &str = r#"
    check() { "$0/scripts/checkpatch.pl" --root="$0" --strict --quiet --no-signoff "$@"; }
    check --file $(find drivers scripts/packaging Documentation -name '*.[ch]' -o -name '*.yaml')
    check scripts/packaging/patches/*.patch Documentation/devicetree/*.patch
"#;

pub fn is_clean(work: &Workspace) -> Result<()> {
    let command = work.sh.cmd("sh").args(["-ec", SCRIPT]);
    succeed(command.arg(linux_source()?)).map(drop)
}
