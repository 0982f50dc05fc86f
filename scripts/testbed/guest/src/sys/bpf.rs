// SPDX-License-Identifier: GPL-2.0

//! A BPF program that reads an event.

use super::check;
use std::{
    ffi::CStr,
    fs::{self, File},
    io,
    os::fd::{AsRawFd, FromRawFd},
};

/// When the program runs.
#[derive(Clone, Copy)]
pub enum Hook<'a> {
    Tracepoint(&'a CStr),
    /// At each sample of that event.
    Sampler(&'a File),
}

pub struct Reader {
    program: File,
    _map: File,
    _link: File,
}

fn bpf(command: libc::c_int, attr: &[u64]) -> io::Result<libc::c_long> {
    // SAFETY: `attr` is as long as is said, and the callers' pointers in it are to live data that
    // their commands only read.
    check(unsafe { libc::syscall(libc::SYS_bpf, command, attr.as_ptr(), size_of_val(attr)) })
}

fn create(command: libc::c_int, attr: &[u64]) -> io::Result<File> {
    // SAFETY: The callers' commands return a new descriptor.
    bpf(command, attr).map(|fd| unsafe { File::from_raw_fd(fd as i32) })
}

fn pair(low: u64, high: u64) -> u64 {
    low | (high << 32)
}

impl Reader {
    pub fn attach(event: &File, hook: Hook) -> io::Result<Self> {
        fs::write("/proc/sys/kernel/bpf_stats_enabled", "1")?;

        // A perf event array with one entry.
        let map = create(0, &[pair(4, 4), pair(4, 1)])?;
        let (map_fd, key, fd) = (map.as_raw_fd() as u64, 0u32, event.as_raw_fd());
        bpf(2, &[map_fd, &raw const key as u64, &raw const fd as u64, 0])?;

        // r1 = map; r2 = 0; bpf_perf_event_read(r1, r2); return 1, which keeps a sample
        let code = [
            pair(0x1118, map_fd),
            0,
            0x02b7,
            pair(0x85, 22),
            pair(0xb7, 1),
            0x95,
        ];
        let kind = match hook {
            Hook::Tracepoint(_) => 17,
            Hook::Sampler(_) => 7,
        };
        let header = pair(kind, code.len() as u64);
        let program = create(5, &[header, code.as_ptr() as u64, c"GPL".as_ptr() as u64])?;

        let program_fd = program.as_raw_fd() as u64;
        let link = match hook {
            Hook::Tracepoint(name) => create(17, &[name.as_ptr() as u64, program_fd])?,
            Hook::Sampler(sampler) => {
                create(28, &[pair(program_fd, sampler.as_raw_fd() as u64), 41])?
            }
        };
        Ok(Self {
            program,
            _map: map,
            _link: link,
        })
    }

    /// How often the program has run.
    pub fn runs(&self) -> u64 {
        let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", self.program.as_raw_fd()));
        let info = info.unwrap();
        let runs = info.lines().find_map(|line| line.strip_prefix("run_cnt:"));
        runs.unwrap().trim().parse().unwrap()
    }
}
