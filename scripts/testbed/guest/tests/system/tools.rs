// SPDX-License-Identifier: GPL-2.0

//! The guest's own tools and knobs.

pub use guest::machine::{module_file, set_online};
use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::OpenOptionsExt,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

pub fn board() -> String {
    std::env::var("BOARD").unwrap()
}

/// Whether the script succeeded, and all that it printed.
pub fn try_sh(script: &str) -> (bool, String) {
    let script = format!("exec 2>&1; {script}");
    let ended = Command::new("sh").args(["-ec", &script]).output().unwrap();
    let output = String::from_utf8_lossy(&ended.stdout).into_owned();
    (ended.status.success(), output)
}

#[track_caller]
pub fn sh(script: &str) -> String {
    let (succeeded, output) = try_sh(script);
    assert!(succeeded, "{script}\n{output}");
    output
}

/// Whether `condition` comes to hold within a minute.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| condition() || (sleep(0.01), false).1)
}

/// Removes `module` if it is loaded. The kernel may be slow to let go of it: a BPF map, for one,
/// closes its events from a work queue.
pub fn unload(module: &str) {
    if let Ok(true) = fs::exists(format!("/sys/module/{module}/refcnt")) {
        let users = || fs::read_to_string(format!("/sys/module/{module}/refcnt")).unwrap();
        assert!(eventually(|| users() == "0\n"), "{module} stays in use");
        sh(&format!("rmmod {module}"));
    }
}

pub fn sleep(seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds));
}

#[track_caller]
pub fn assert_near(what: &str, actual: f64, expected: f64, tolerance: f64) {
    let near = expected > 0.0 && (actual / expected - 1.0).abs() <= tolerance;
    assert!(
        near,
        "{what}: {actual} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
pub fn assert_errno<T>(what: &str, result: io::Result<T>, errno: i32) {
    let actual = result.err().and_then(|error| error.raw_os_error());
    assert_eq!(actual, Some(errno), "{what}");
}

/// Prints a figure that the documentation quotes.
pub fn report(what: &str, figure: impl std::fmt::Display) {
    guest::model::output(format!("\nfigure: {what}: {figure}\n").as_bytes());
}

/// A line of `perf stat`.
#[derive(Debug)]
pub struct Stat {
    /// The columns before the value: the time with `-I`, the socket with `--per-socket`.
    pub keys: Vec<String>,
    pub value: f64,
    pub unit: String,
    pub seconds_running: f64,
    pub percent_running: f64,
}

impl Stat {
    pub fn per_second(&self) -> f64 {
        assert_eq!(self.percent_running, 100.0);
        self.value / self.seconds_running
    }
}

/// Runs `perf stat`, whose events must be written with a slash.
#[track_caller]
pub fn perf_stat(arguments: &str) -> Vec<Stat> {
    let output = sh(&format!(
        "perf stat -x ';' -o /tmp/stat {arguments} >/dev/null; cat /tmp/stat"
    ));
    let stats = output.lines().filter_map(|line| {
        let columns: Vec<&str> = line.split(';').map(str::trim).collect();
        let name = columns.iter().position(|column| column.contains('/'))?;
        let value = name.checked_sub(2)?;
        let number = |at: usize| columns[at].parse::<f64>().expect(&output);
        Some(Stat {
            keys: columns[..value].iter().map(|&key| key.to_owned()).collect(),
            value: number(value),
            unit: columns[value + 1].to_owned(),
            seconds_running: number(name + 1) / 1e9,
            percent_running: number(name + 2),
        })
    });
    let stats: Vec<Stat> = stats.collect();
    assert!(!stats.is_empty(), "{output}");
    stats
}

/// Suspends to idle for at most `seconds`. The i.MX8MP machine has no clock to wake it.
pub fn suspend(seconds: u32) {
    if board() == "imx8mp" {
        return suspend_and_turn_back();
    }
    fs::write("/sys/class/rtc/rtc0/wakealarm", format!("+{seconds}")).unwrap();
    fs::write("/sys/power/state", "freeze").unwrap();
}

/// Has the kernel resume as soon as every device is suspended.
pub fn suspend_and_turn_back() {
    sh(
        "cd /sys/power; echo 0 >/sys/module/suspend/parameters/pm_test_delay
        echo platform >pm_test; echo freeze >state; echo none >pm_test",
    );
}

/// Suspends to RAM until QEMU wakes the guest, with its CPUs reset.
pub fn suspend_to_ram() {
    sh("echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state");
}

/// The kernel's log from now on.
pub struct Log(File);

impl Log {
    pub fn follow() -> Self {
        let mut options = File::options();
        options.read(true).custom_flags(libc::O_NONBLOCK);
        let mut file = options.open("/dev/kmsg").unwrap();
        file.seek(SeekFrom::End(0)).unwrap();
        Self(file)
    }

    /// The new messages that are notices or worse.
    pub fn complaints(&mut self) -> Vec<String> {
        const NOTICE: u32 = 5;
        let mut record = [0; 2048];
        let mut messages = Vec::new();
        loop {
            let length = match self.0.read(&mut record) {
                Ok(length) => length,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return messages,
                Err(error) => {
                    assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
                    messages.push("the log has overflowed".to_owned());
                    continue;
                }
            };
            let text = String::from_utf8_lossy(&record[..length]);
            let (header, message) = text.lines().next().unwrap().split_once(';').unwrap();
            let level = header.split(',').next().unwrap().parse::<u32>().unwrap() % 8;
            let routine = [
                "taints kernel",
                "amba ",
                "perf: interrupt took too long",
                "perf_duration_warn",
                "random: crng",
                "psci: CPU",
                "CPU0: ",
                "CPU1: ",
            ];
            if level <= NOTICE && !routine.iter().any(|words| message.contains(words)) {
                messages.push(message.to_owned());
            }
        }
    }
}

/// Repeats `background` on three threads while `work` runs.
pub fn race(background: impl Fn(&mut fastrand::Rng) + Sync, work: impl FnOnce()) {
    let (done, background) = (&AtomicBool::new(false), &background);
    thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                while !done.load(Relaxed) {
                    background(&mut random);
                }
            });
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        done.store(true, Relaxed);
        outcome.unwrap();
    });
}
