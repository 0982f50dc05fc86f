// SPDX-License-Identifier: GPL-2.0

//! The system calls that `std` lacks. Tests must be able to send requests that are wrong, which
//! the crates for perf events rule out.

pub mod bpf;
pub mod core_pmu;
pub mod pty;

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

pub fn load_module(file: &File) -> io::Result<()> {
    // SAFETY: The parameters are a C string.
    check(unsafe { libc::syscall(libc::SYS_finit_module, file.as_raw_fd(), c"".as_ptr(), 0) })
        .map(drop)
}

pub fn delete_module(name: &str) -> io::Result<()> {
    let name = std::ffi::CString::new(name)?;
    // SAFETY: The name is a C string.
    check(unsafe { libc::syscall(libc::SYS_delete_module, name.as_ptr(), libc::O_NONBLOCK) })
        .map(drop)
}

/// Keeps the calling thread on `cpu`.
pub fn pin_to(cpu: usize) -> io::Result<()> {
    set_affinity(1 << cpu)
}

pub fn unpin() -> io::Result<()> {
    set_affinity(libc::c_ulong::MAX)
}

fn set_affinity(mask: libc::c_ulong) -> io::Result<()> {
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
