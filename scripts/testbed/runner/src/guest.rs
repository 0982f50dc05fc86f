// SPDX-License-Identifier: GPL-2.0

//! One boot of a board under QEMU.

use crate::{
    board::{self, Board},
    setup::product,
};
use anyhow::{bail, ensure, Context, Result};
use std::{
    fs,
    io::{self, stdin, IsTerminal, Write},
    path::{Path, PathBuf},
    process::{ChildStdin, Command, Stdio},
    thread,
    time::Duration,
};
use xshell::{cmd, Shell};

/// The models add this to the exit status of the guest's command.
const EXIT_STATUS_BASE: i32 = 128;

/// The guest holds shared files in its RAM, twice while it boots.
const SHARE_LIMIT_MIB: u64 = 128;

const KERNEL_COMPLAINTS: [&str; 6] = [
    "WARNING:",
    "BUG:",
    "Oops",
    "ODEBUG:",
    "Kernel panic",
    "detected stall",
];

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
        let more = self.qemu_arguments.split_whitespace();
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
            "timeout --foreground {timeout} {program} -chardev {console} {timing...} {machine...} {more...}
                {unused_ports...} -serial chardev:console -device rust-pmu-model,library={models}
                -kernel {kernel} {dtb...} -initrd {initramfs} -append {append}"
        );
        Ok(qemu.env("BOARD_TOML", &board.toml).into())
    }

    fn device_tree(&self, sh: &Shell, qemu: &Path, machine: &[&str]) -> Result<Option<PathBuf>> {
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

    fn kernel(&self) -> Result<PathBuf> {
        match self.kernel {
            Some(folder) => Ok(folder.into()),
            None => product("modules", &[&self.board.arch, self.flavour]),
        }
    }

    fn initramfs(&self, sh: &Shell) -> Result<PathBuf> {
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

/// Input that reaches a serial port before its driver does is lost, or jams the port.
fn type_at_prompt(console: &Path, mut keyboard: ChildStdin) -> io::Result<()> {
    while !fs::read_to_string(console).is_ok_and(|text| text.contains(" # ")) {
        thread::sleep(Duration::from_millis(50));
    }
    io::copy(&mut stdin(), &mut keyboard)?;
    keyboard.write_all(b"\nexit\n")
}

fn verdict(board: &Board, qemu_status: Option<i32>, log: &str) -> Result<u8> {
    let lines: Vec<&str> = log.lines().collect();
    // Mainline's i.MX8 driver trips lockdep at its first open, which is no reason to stop.
    let from_c = |line: &str| {
        board
            .c_driver
            .as_ref()
            .is_some_and(|name| line.contains(name))
    };
    // No firmware has formatted the NVRAM of a pseries machine.
    let harmless = |line: &str| from_c(line) || line.contains("WARNING: nvram corruption");
    let complaint =
        |line: &&str| KERNEL_COMPLAINTS.iter().any(|word| line.contains(word)) && !harmless(line);
    if let Some(first) = lines.iter().position(complaint) {
        let report = &lines[first.saturating_sub(5)..lines.len().min(first + 100)];
        bail!("the guest's kernel complained:\n{}", report.join("\n"));
    }
    let last_words = lines[lines.len().saturating_sub(20)..].join("\n");
    match qemu_status {
        Some(status @ EXIT_STATUS_BASE..) => Ok((status - EXIT_STATUS_BASE) as u8),
        Some(124) => bail!("the guest timed out\n{last_words}"),
        _ => bail!("the guest stopped before its command had finished\n{last_words}"),
    }
}
