// SPDX-License-Identifier: GPL-2.0

//! The system calls and instructions that only a CPU's own PMU calls for.

use super::check;
use memmap2::{MmapOptions, MmapRaw};
use std::{
    fs::File,
    io,
    os::fd::AsRawFd,
    sync::atomic::{AtomicU64, Ordering},
};

/// The buffer that an event's records go to. It is never emptied.
pub struct Ring(MmapRaw);

impl Ring {
    const PAGE: usize = if cfg!(target_arch = "powerpc64") {
        1 << 16
    } else {
        1 << 12
    };
    const DATA: usize = 2 << 20;
    const HEAD: usize = 1024;

    pub fn map(event: &File) -> io::Result<Self> {
        let length = Self::PAGE + Self::DATA;
        MmapOptions::new().len(length).map_raw(event).map(Self)
    }

    fn word(&self, offset: usize) -> u64 {
        assert!(offset < self.0.len() && offset % 8 == 0);
        // SAFETY: The word is aligned and inside the mapping.
        let word = unsafe { AtomicU64::from_ptr(self.0.as_mut_ptr().add(offset).cast()) };
        word.load(Ordering::Acquire)
    }

    /// All that the kernel has written.
    pub fn words(&self) -> Vec<u64> {
        let offsets = (0..self.word(Self::HEAD) as usize).step_by(8);
        offsets.map(|at| self.word(Self::PAGE + at)).collect()
    }
}

pub fn set_period(event: &File, period: u64) -> io::Result<()> {
    const PERIOD: libc::Ioctl = libc::_IOW::<u64>(b'$' as u32, 4);
    // SAFETY: The request reads one `u64`.
    let result = unsafe { libc::ioctl(event.as_raw_fd(), PERIOD, &period) };
    check(result as libc::c_long).map(drop)
}

/// Gives up root for good.
pub fn become_nobody() -> io::Result<()> {
    // SAFETY: It takes no pointer.
    check(unsafe { libc::setuid(65534) } as libc::c_long).map(drop)
}

/// What user code sees in PMC1 to PMC6, SIAR and SDAR of POWER8.
#[cfg(target_arch = "powerpc64")]
pub fn user_sprs() -> [u64; 8] {
    // This compiler has no stable `asm!` for powerpc: `mfspr r3, N; blr`, as data.
    const fn reader(spr: u32) -> [u32; 2] {
        [
            0x7c60_02a6 | ((spr & 31) << 16) | ((spr >> 5) << 11),
            0x4e80_0020,
        ]
    }
    #[link_section = ".text.user_sprs"]
    static READERS: [[u32; 2]; 8] = [
        reader(771),
        reader(772),
        reader(773),
        reader(774),
        reader(775),
        reader(776),
        reader(780),
        reader(781),
    ];
    READERS.each_ref().map(|code| {
        // SAFETY: It is a whole function, in an executable section, that only reads a register.
        let read: extern "C" fn() -> u64 = unsafe { std::mem::transmute(code.as_ptr()) };
        read()
    })
}

#[cfg(not(target_arch = "powerpc64"))]
pub fn user_sprs() -> [u64; 8] {
    panic!("not a POWER8")
}
