// SPDX-License-Identifier: GPL-2.0

//! The system calls that `std` lacks. Tests must be able to send requests that are wrong, which
//! the crates for perf events rule out.

pub mod core_pmu;

use memmap2::{MmapOptions, MmapRaw};
use std::{
    fs::File,
    io,
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::fs::OpenOptionsExt,
    },
};

/// `struct perf_event_attr`
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Attr {
    pub kind: u32,
    pub size: u32,
    pub config: u64,
    pub sample_period: u64,
    pub sample_type: u64,
    pub read_format: u64,
    pub flags: u64,
    pub wakeup: [u32; 2],
    pub config1: u64,
    pub config2: u64,
    pub unused: [u64; 7],
    pub config3: u64,
    pub config4: u64,
}

fn check(result: libc::c_long) -> io::Result<libc::c_long> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

pub fn perf_event_open(attr: Attr, pid: i32, cpu: i32, leader: Option<&File>) -> io::Result<File> {
    const FD_CLOEXEC: libc::c_ulong = 8;
    let size = size_of::<Attr>() as u32;
    let mut attr = Attr { size, ..attr };
    let leader = leader.map_or(-1, File::as_raw_fd);
    // SAFETY: `attr` is as long as it says, and the result is a descriptor that nobody else owns.
    unsafe {
        let call = libc::SYS_perf_event_open;
        let fd = check(libc::syscall(
            call,
            &raw mut attr,
            pid,
            cpu,
            leader,
            FD_CLOEXEC,
        ))?;
        Ok(File::from_raw_fd(fd as i32))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Control {
    Enable = 0,
    Disable = 1,
    Reset = 3,
}

pub fn control(event: &File, control: Control) -> io::Result<()> {
    let request = libc::_IO(b'$'.into(), control as u32);
    // SAFETY: These requests take no pointer.
    let result = unsafe { libc::ioctl(event.as_raw_fd(), request, 0) };
    check(result as libc::c_long).map(drop)
}

/// Has a BPF program read `event` at each hit of `tracepoint`, for as long as the result lives.
pub fn read_from_bpf(event: &File, tracepoint: &std::ffi::CStr) -> io::Result<[File; 2]> {
    let bpf = |command: libc::c_int, attr: &[u64]| {
        // SAFETY: `attr` is as long as is said, and the callers' pointers in it are to live data
        // that these commands only read.
        check(unsafe { libc::syscall(libc::SYS_bpf, command, attr.as_ptr(), size_of_val(attr)) })
    };
    // SAFETY: It is given only descriptors that `bpf` has just made.
    let own = |fd| unsafe { File::from_raw_fd(fd as i32) };
    let pair = |low: u64, high: u64| low | (high << 32);
    let (key, fd) = (0u32, event.as_raw_fd());

    // A perf event array with one entry.
    let map = own(bpf(0, &[pair(4, 4), pair(4, 1)])?);
    let map_fd = map.as_raw_fd() as u64;
    bpf(2, &[map_fd, &raw const key as u64, &raw const fd as u64, 0])?;
    // r1 = map; r2 = 0; bpf_perf_event_read(r1, r2); return 0
    let code = [pair(0x1118, map_fd), 0, 0x02b7, pair(0x85, 22), 0xb7, 0x95];
    let header = pair(17, code.len() as u64);
    let program = own(bpf(
        5,
        &[header, code.as_ptr() as u64, c"GPL".as_ptr() as u64],
    )?);
    let link = bpf(
        17,
        &[tracepoint.as_ptr() as u64, program.as_raw_fd() as u64],
    )?;
    Ok([own(link), map])
}

/// Keeps the calling thread on `cpu`.
pub fn pin_to(cpu: usize) -> io::Result<()> {
    let mask: libc::c_ulong = 1 << cpu;
    // SAFETY: The mask is as long as is said.
    let result =
        unsafe { libc::sched_setaffinity(0, size_of_val(&mask), (&raw const mask).cast()) };
    check(result as libc::c_long).map(drop)
}

pub fn monotonic() -> std::time::Duration {
    // SAFETY: Zeros are a valid time, and the call writes no more than one.
    let now = unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        now
    };
    std::time::Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// A page of device registers.
pub struct Page(MmapRaw);

impl Page {
    const SIZE: usize = 4096;

    pub fn map(address: u64) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).custom_flags(libc::O_SYNC);
        let memory = options.open("/dev/mem")?;
        let page = (MmapOptions::new().offset(address).len(Self::SIZE)).map_raw(&memory)?;
        Ok(Self(page))
    }

    fn register(&self, offset: usize) -> *mut u32 {
        assert!(offset < Self::SIZE && offset % 4 == 0);
        self.0.as_mut_ptr().wrapping_add(offset).cast()
    }

    pub fn read(&self, offset: usize) -> u32 {
        // SAFETY: The register is aligned and inside the mapping.
        unsafe { self.register(offset).read_volatile() }
    }

    pub fn write(&self, offset: usize, value: u32) {
        // SAFETY: The register is aligned and inside the mapping.
        unsafe { self.register(offset).write_volatile(value) }
    }
}
