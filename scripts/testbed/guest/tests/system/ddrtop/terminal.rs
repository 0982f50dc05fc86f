// SPDX-License-Identifier: GPL-2.0

//! ddrtop on one of the guest's terminals, with an emulator to say what a user would see.

use crate::tools::{sh, sleep};
use std::{
    fs::File,
    io::{Read, Write},
    process::{Child, Command},
};

pub struct Terminal {
    own_end: File,
    programs_end: File,
    emulator: vt100::Parser,
    modes_before: String,
    pub ddrtop: Child,
    pub bytes_received: usize,
}

fn stty(terminal: &File, arguments: &str) -> String {
    let mut stty = Command::new("stty");
    let ended = stty
        .args(arguments.split(' '))
        .stdin(terminal.try_clone().unwrap())
        .output()
        .unwrap();
    assert!(ended.status.success(), "{ended:?}");
    String::from_utf8(ended.stdout).unwrap()
}

impl Terminal {
    /// It has 80 by 24 cells, and like a serial console it does not say so.
    pub fn start(arguments: &[&str]) -> Self {
        sh("mkdir -p /dev/pts; mount -t devpts pts /dev/pts");
        let (own_end, programs_end) = guest::sys::pty::open().unwrap();
        let modes_before = stty(&programs_end, "-g");
        let stream = || programs_end.try_clone().unwrap();
        let mut session = Command::new("setsid");
        session.args(["-c", "ddrtop"]).args(arguments);
        Self {
            ddrtop: session
                .stdin(stream())
                .stdout(stream())
                .stderr(stream())
                .spawn()
                .unwrap(),
            emulator: vt100::Parser::new(24, 80, 0),
            bytes_received: 0,
            own_end,
            programs_end,
            modes_before,
        }
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        stty(&self.programs_end, &format!("cols {columns} rows {rows}"));
        self.emulator.screen_mut().set_size(rows, columns);
    }

    pub fn screen_after(&mut self, seconds: f64) -> String {
        sleep(seconds);
        let mut bytes = [0; 4096];
        while let Ok(length @ 1..) = self.own_end.read(&mut bytes) {
            self.emulator.process(&bytes[..length]);
            self.bytes_received += length;
        }
        self.emulator.screen().contents()
    }

    /// Returns the exit status and the last screen. The terminal must be as it was found.
    pub fn end_with(mut self, key: &str) -> (Option<i32>, String) {
        self.own_end.write_all(key.as_bytes()).unwrap();
        let text = self.screen_after(0.1);
        let status = self
            .ddrtop
            .try_wait()
            .unwrap()
            .expect("ddrtop to have ended");
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(stty(&self.programs_end, "-g"), self.modes_before);
        (status.code(), text)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // After a failure, it would keep the next test from loading the driver.
        self.ddrtop.kill().unwrap();
        self.ddrtop.wait().unwrap();
        sh("umount -l /dev/pts");
    }
}
