// SPDX-License-Identifier: GPL-2.0

//! Pseudo-terminals.

use super::check;
use std::{fs::File, io, os::fd::FromRawFd, ptr};

/// The terminal's own end, which never blocks, and the end for programs. It needs `/dev/pts`.
pub fn open() -> io::Result<(File, File)> {
    let (mut own, mut programs) = (0, 0);
    // SAFETY: The call fills in two descriptors that nobody else owns, and the rest may be null.
    unsafe {
        let (name, modes, size) = (ptr::null_mut(), ptr::null(), ptr::null());
        check(libc::openpty(&mut own, &mut programs, name, modes, size) as libc::c_long)?;
        check(libc::fcntl(own, libc::F_SETFL, libc::O_NONBLOCK) as libc::c_long)?;
        check(libc::fcntl(own, libc::F_SETFD, libc::FD_CLOEXEC) as libc::c_long)?;
        Ok((File::from_raw_fd(own), File::from_raw_fd(programs)))
    }
}
