// SPDX-License-Identifier: GPL-2.0

//! The DKMS package on Debian's own kernels.
//!
//! dpkg runs in the machine's root on the host, since an emulated CPU would compile for an hour. A
//! guest then boots that root's kernel, modules and `modprobe.d`, and udev loads a driver.

use super::{
    perf::counts_after,
    workspace::{fail, succeed, Workspace},
};
use crate::{board::Board, guest::Guest, setup::product};
use anyhow::{ensure, Context, Result};
use xshell::cmd;

const INSTALL: &str = "dpkg --install build/rust-pmu-dkms_*_all.deb";

/// Other modules stay behind, as most of their hardware is not emulated.
const COPY_TO_GUEST: &str = r#"
    guest=$PWD/../guest
    cp /usr/lib/modules/*/vmlinuz "$guest/Image"
    find /etc/modprobe.d /usr/lib/modprobe.d /usr/lib/modules -type f \
        -regex '.*\(\.conf\|/modules\.[a-z.]*\|\(_rust\|intel-cstate\|imx8_ddr_perf\)\.ko.*\)' \
        -exec cp --parents --target-directory="$guest/root" {} +
"#;

const COLDPLUG: &str = r#"
    mkdir /run
    /usr/lib/systemd/systemd-udevd --daemon --resolve-names=never
    udevadm trigger --action=add --subsystem-match=cpu
    udevadm trigger --action=add --subsystem-match=platform --sysname-match='*pmu'
    udevadm settle
"#;

fn make_deb(work: &Workspace) -> Result<()> {
    succeed(work.debian("tools", "make deb")?).map(drop)
}

pub fn lintian(work: &Workspace) -> Result<()> {
    make_deb(work)?;
    let lintian = "lintian --allow-root --display-info --pedantic build/*.changes";
    let text = succeed(work.debian("tools", lintian)?)?;
    ensure!(text.is_empty(), "{text}");
    Ok(())
}

struct Machine<'a> {
    work: &'a Workspace,
    /// Debian's name for it.
    architecture: &'a str,
    /// What `uname -m` says there.
    cpu: &'a str,
    board: Board,
    /// A command that prints the name of the module behind the PMU.
    driver: &'a str,
}

impl Machine<'_> {
    fn run(&self, script: &str) -> Result<String> {
        succeed(self.work.debian(self.architecture, script)?)
    }

    fn boots_with(&self, expected: &str, kernel_arguments: &str) -> Result<()> {
        let (sh, folder) = (&self.work.sh, self.work.path("guest"));
        let udev = product("udev", &[self.architecture])?;
        sh.remove_path(&folder)?;
        sh.create_dir(&folder)?;
        succeed(cmd!(sh, "cp -r {udev} {folder}/root"))?;
        self.run(COPY_TO_GUEST)?;
        let guest = Guest {
            kernel: Some(&folder),
            qemu_arguments: "-m 1G",
            kernel_arguments,
            ..Guest::new(&self.board)
        };
        let script = format!("{COLDPLUG}\necho driver: $({})", self.driver);
        let output = counts_after(guest, &script)?;
        ensure!(
            output.contains(&format!("driver: {expected}\n")),
            "expected {expected}:\n{output}"
        );
        Ok(())
    }

    fn always_has_a_driver(&self) -> Result<()> {
        let ours = &self.board.rust_driver;
        let mainline = self.board.c_driver.as_ref().context("no C driver")?;
        make_deb(self.work)?;
        // DKMS asks uname which modules to build.
        self.run(&format!(
            r#"cp /usr/bin/uname /usr/local/sbin
            printf '#!/bin/sh\n[ "$1" = -m ] && echo {} || /usr/local/sbin/uname "$@"' >/usr/bin/uname"#,
            self.cpu
        ))?;

        let without_rustc = format!("RUSTC=absent {INSTALL}");
        fail(self.work.debian(self.architecture, &without_rustc)?, &[])?;
        self.run("grep \"'absent' is missing\" /var/lib/dkms/rust-pmu/*/build/make.log")?;
        self.boots_with(mainline, "").context("failed build")?;

        // Under apt, whose lock must not be in the way of the source's download.
        self.run(
            "apt-get install --yes --no-install-recommends ./build/rust-pmu-dkms_*_all.deb ||
                ! tail -n 50 /var/lib/dkms/*/*/build/make.log",
        )?;
        self.boots_with(ours, "").context("installed")?;
        // As under Secure Boot, where the kernel trusts no key of ours.
        self.boots_with(mainline, "module.sig_enforce=1")
            .context("refused")?;

        self.run("dpkg --remove rust-pmu-dkms")?;
        self.boots_with(mainline, "").context("removed")
    }
}

pub fn amd64(work: &Workspace) -> Result<()> {
    let machine = Machine {
        work,
        architecture: "amd64",
        cpu: "x86_64",
        board: Board::load("sierraforest")?,
        driver: "grep -o '^intel_cstate[^ ]*' /proc/modules",
    };
    machine.always_has_a_driver()
}

pub fn arm64(work: &Workspace) -> Result<()> {
    let mut board = Board::load("imx8mp")?;
    let modules = product("debian", &["arm64"])?.join("usr/lib/modules");
    let dtb = work.sh.read_dir(modules)?[0].join("dtb/freescale/imx8mp-evk.dtb");
    board.dtb = Some(dtb.display().to_string());
    let machine = Machine {
        work,
        architecture: "arm64",
        cpu: "aarch64",
        board,
        driver: "basename $(readlink /sys/bus/platform/devices/*ddr-pmu/driver/module)",
    };
    machine.always_has_a_driver()
}

/// Makes the metadata by hand from an installed source package, and puts it where a distribution
/// would. With the source and the network gone, DKMS has nothing else to build from.
pub fn with_metadata(work: &Workspace) -> Result<()> {
    make_deb(work)?;
    let script = format!(
        r#"headers=$(echo /lib/modules/*/build)
        version=$(dpkg-query --show --showformat='${{Version}}' linux-headers-amd64)
        apt-get install --yes linux-source-7.3="$version"
        unshare --net scripts/packaging/debian-metadata $headers ../kernel
        cp -r ../kernel/rust $headers/
        cp ../kernel/scripts/target.json $headers/scripts/
        dpkg --remove linux-source-7.3
        unshare --net {INSTALL}
        dkms status"#
    );
    let text = succeed(work.debian("amd64", &script)?)?;
    ensure!(text.contains("x86_64: installed"), "{text}");
    Ok(())
}
