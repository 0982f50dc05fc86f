// SPDX-License-Identifier: GPL-2.0

//! What a guest boots from: its kernel, its device tree and its initramfs.

use super::Guest;
use crate::{board, setup::product};
use anyhow::{ensure, Result};
use std::path::{Path, PathBuf};
use xshell::{cmd, Shell};

/// The guest holds shared files in its RAM, twice while it boots.
const SHARE_LIMIT_MIB: u64 = 128;

impl Guest<'_> {
    pub(super) fn device_tree(
        &self,
        sh: &Shell,
        qemu: &Path,
        machine: &[&str],
    ) -> Result<Option<PathBuf>> {
        let board = self.board;
        let additions = [&board.device_tree, self.device_tree].concat();
        let kernel = || product("linux", &[&board.arch, self.flavour]);
        let dtb = board
            .dtb
            .as_ref()
            .map(|path| kernel().map(|kernel| kernel.join(path)))
            .transpose()?;
        if additions.is_empty() {
            return Ok(dtb);
        }
        if dtb.is_none() {
            cmd!(sh, "{qemu} {machine...} -machine dumpdtb=qemu.dtb")
                .ignore_stderr()
                .read()?;
        }
        let (dtb, includes) = (dtb.unwrap_or("qemu.dtb".into()), board::FOLDER);
        let base = cmd!(sh, "dtc -q -O dts {dtb}").read()?;
        cmd!(sh, "dtc -q -i {includes}/common -o board.dtb -I dts")
            .stdin(base + &additions)
            .read()?;
        Ok(Some("board.dtb".into()))
    }

    pub(super) fn kernel(&self) -> Result<PathBuf> {
        match self.kernel {
            Some(folder) => Ok(folder.into()),
            None => product("modules", &[&self.board.arch, self.flavour]),
        }
    }

    pub(super) fn initramfs(&self, sh: &Shell) -> Result<PathBuf> {
        let arch = self.board.arch.as_str();
        let tree = sh.create_dir("tree")?;
        if let Some(share) = self.share {
            let size = cmd!(
                sh,
                "du --summarize --dereference --apparent-size -m {share}"
            )
            .read()?;
            let mib: u64 = size.split('\t').next().unwrap_or_default().parse()?;
            ensure!(
                mib <= SHARE_LIMIT_MIB,
                "SHARE holds {mib} MiB, and a guest takes at most {SHARE_LIMIT_MIB}"
            );
            cmd!(sh, "cp -rLT {share} tree/share").read()?;
        }
        let (modules, programs) = (self.kernel()?.join("root/."), product("programs", &[arch])?);
        cmd!(
            sh,
            "cp -r {modules} {programs}/. /src/scripts/testbed/guest/init tree"
        )
        .read()?;
        if self.with_tests {
            let tests = product("programs", &[arch, "tests"])?;
            sh.copy_file(tests, "tree/usr/bin/system-tests")?;
        }
        if let Some(command) = self.command {
            sh.write_file("tree/command", command)?;
        }

        // The kernel unpacks archives that follow one another.
        let archive = sh.current_dir().join("initramfs");
        sh.copy_file(product("userland", &[arch])?, &archive)?;
        let _inside = sh.push_dir(tree);
        let append = r#"find . -print0 | cpio --quiet -0 -o -H newc -R 0:0 >>"$0""#;
        cmd!(sh, "sh -c {append} {archive}").read()?;
        Ok(archive)
    }
}
