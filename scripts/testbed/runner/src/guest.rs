// SPDX-License-Identifier: GPL-2.0

//! One boot of a board under QEMU.

mod files;
mod verdict;

use crate::{board::Board, setup::product};
use anyhow::{Context, Result};
use std::{
    fs,
    io::{self, stdin, IsTerminal, Write},
    path::Path,
    process::{ChildStdin, Command, Stdio},
    thread,
    time::Duration,
};
use verdict::verdict;
use xshell::{cmd, Shell};

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// An instruction takes a nanosecond, idling takes no real time, and CPUs take turns.
    Counted,
    /// The host's clock, and CPUs that really run in parallel.
    Real,
}

pub struct Guest<'a> {
    pub board: &'a Board,
    /// The kernel's configuration fragment.
    pub flavour: &'a str,
    /// In place of that kernel, a folder like the one that `setup/modules` prints.
    pub kernel: Option<&'a Path>,
    pub timing: Timing,
    pub module: Option<&'a str>,
    /// Without one, the console is an interactive shell.
    pub command: Option<&'a str>,
    pub share: Option<&'a Path>,
    /// Device tree source to add to the board's.
    pub device_tree: &'a str,
    /// They come after the board's, and so override them.
    pub qemu_arguments: &'a str,
    pub kernel_arguments: &'a str,
    /// Whether the system tests are in the guest.
    pub with_tests: bool,
    /// Real seconds, or 0 for no limit.
    pub timeout: u32,
}

pub struct Outcome {
    /// Empty unless it was captured.
    pub output: String,
    /// The command's exit status, or why the run is void.
    pub status: Result<u8>,
}

impl<'a> Guest<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self {
            board,
            flavour: "debug",
            kernel: None,
            timing: Timing::Counted,
            module: None,
            command: None,
            share: None,
            device_tree: "",
            qemu_arguments: "",
            kernel_arguments: "",
            with_tests: false,
            timeout: 0,
        }
    }

    pub fn boot(&self, capture: bool) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let sh = Shell::new()?;
        sh.change_dir(&scratch);
        let mut qemu = self.qemu(&sh)?;
        let scripted = self.command.is_none() && !stdin().is_terminal();
        if self.command.is_some() {
            qemu.stdin(Stdio::null());
        } else if scripted {
            qemu.stdin(Stdio::piped());
        }
        if capture {
            qemu.stdout(Stdio::piped());
        }
        qemu.stderr(Stdio::piped());
        let (mut qemu, console) = (qemu.spawn()?, scratch.path().join("console"));
        if let Some(keyboard) = qemu.stdin.take() {
            let console = console.clone();
            thread::spawn(move || type_at_prompt(&console, keyboard));
        }
        let ended = qemu.wait_with_output()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let log = text(&fs::read(console).unwrap_or_default());
        Ok(Outcome {
            output: text(&ended.stdout),
            status: verdict(self.board, ended.status.code(), &log)
                .with_context(|| format!("the run failed\n{}", text(&ended.stderr))),
        })
    }

    fn qemu(&self, sh: &Shell) -> Result<Command> {
        let board = self.board;
        let initramfs = self.initramfs(sh)?;
        let kernel = self.kernel()?.join("Image");
        let program = product("qemu", &[&board.arch])?;
        let mut machine = vec![
            "-m",
            "512M",
            "-nodefaults",
            "-display",
            "none",
            "-no-reboot",
        ];
        machine.extend(board.qemu.split_whitespace());
        machine.extend(self.qemu_arguments.split_whitespace());
        machine.extend(["-L", "/usr/share/qemu", "-L", "/usr/share/seabios"]);
        let machine = &machine;

        let dtb = self.device_tree(sh, &program, machine)?;
        let dtb = dtb.iter().flat_map(|path| [Path::new("-dtb"), path]);

        let timing: &[&str] = match self.timing {
            Timing::Counted => &["-icount", "shift=0,sleep=off", "-rtc", "clock=vm"],
            Timing::Real => &["-accel", "tcg,thread=multi"],
        };
        let console = match self.command {
            Some(_) => "file,id=console,path=console",
            None => "stdio,id=console,signal=off,logfile=console",
        };
        let unused_ports = ["-serial", "null"].repeat(board.console_port);
        let (module, driver_arguments) = match board.without_built_in_driver.as_deref() {
            Some(_) if self.module == board.c_driver.as_deref() => (None, ""),
            arguments => (self.module, arguments.unwrap_or_default()),
        };
        let append = format!(
            "console={} loglevel=5 panic=-1 oops=panic kunit.enable=0 BOARD={} MODEL_PORT={} MODULE={} {driver_arguments} {} {}",
            board.console,
            board.name,
            board.port,
            module.unwrap_or_default(),
            board.kernel_arguments,
            self.kernel_arguments,
        );
        let (models, timeout) = (product("programs", &["models"])?, self.timeout.to_string());
        let qemu = cmd!(
            sh,
            "timeout --foreground {timeout} {program} -chardev {console} {timing...} {machine...}
                {unused_ports...} -serial chardev:console -device rust-pmu-model,library={models}
                -kernel {kernel} {dtb...} -initrd {initramfs} -append {append}"
        );
        Ok(qemu.env("BOARD_TOML", &board.toml).into())
    }
}

/// Input that reaches a serial port before its driver does is lost, or jams the port.
fn type_at_prompt(console: &Path, mut keyboard: ChildStdin) -> io::Result<()> {
    while !fs::read_to_string(console).is_ok_and(|text| text.contains(" # ")) {
        thread::sleep(Duration::from_millis(50));
    }
    io::copy(&mut stdin(), &mut keyboard)?;
    keyboard.write_all(b"\nexit\n")
}
