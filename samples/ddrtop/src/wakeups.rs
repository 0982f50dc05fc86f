// SPDX-License-Identifier: GPL-2.0

//! Sleeps until a time, a signal or a key.

use anyhow::Result;
use rustix::{
    event::{poll, PollFd, PollFlags},
    io::{read, Errno},
    pipe::{pipe_with, PipeFlags},
    process::Signal,
};
use signal_hook::{
    consts::{SIGCHLD, SIGINT, SIGTERM, SIGXFSZ},
    flag, low_level,
};
use std::{
    io::stdin,
    os::fd::OwnedFd,
    sync::{
        atomic::{AtomicUsize, Ordering::SeqCst},
        Arc,
    },
    time::Instant,
};

const CTRL_C: u8 = 3;

pub enum Wakeup {
    Due,
    /// Someone wants the run to end.
    Stop(Signal),
    Other,
}

pub struct Wakeups {
    /// Each signal puts a byte in it, so none is missed just before a sleep.
    pipe: OwnedFd,
    stop_signal: Arc<AtomicUsize>,
    watches_keys: bool,
}

impl Wakeups {
    pub fn new(watches_keys: bool) -> Result<Self> {
        let (pipe, inlet) = pipe_with(PipeFlags::CLOEXEC)?;
        let stop_signal = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            flag::register_usize(signal, Arc::clone(&stop_signal), signal as usize)?;
        }
        // Unhandled, SIGXFSZ would kill us in the middle of a row.
        for signal in [SIGINT, SIGTERM, SIGCHLD, SIGXFSZ] {
            low_level::pipe::register(signal, inlet.try_clone()?)?;
        }
        Ok(Self {
            pipe,
            stop_signal,
            watches_keys,
        })
    }

    pub fn next(&self, deadline: Option<Instant>) -> Result<Wakeup> {
        let keyboard = stdin();
        let mut watched = [
            PollFd::new(&self.pipe, PollFlags::IN),
            PollFd::new(&keyboard, PollFlags::IN),
        ];
        let left = deadline.map(|at| at.saturating_duration_since(Instant::now()).try_into());
        let count = 1 + usize::from(self.watches_keys);
        match poll(&mut watched[..count], left.transpose()?.as_ref()) {
            Ok(0) => return Ok(Wakeup::Due),
            Err(Errno::INTR) => return Ok(Wakeup::Other),
            result => result?,
        };

        let mut byte = [0];
        if watched[0].revents().is_empty() {
            let hung_up = read(&keyboard, &mut byte) != Ok(1);
            let quits = hung_up || matches!(byte, [b'q' | b'Q' | CTRL_C]);
            return Ok(if quits {
                Wakeup::Stop(Signal::INT)
            } else {
                Wakeup::Other
            });
        }
        read(&self.pipe, &mut byte)?;
        let signal = Signal::from_named_raw(self.stop_signal.swap(0, SeqCst) as i32);
        Ok(signal.map_or(Wakeup::Other, Wakeup::Stop))
    }
}
