// SPDX-License-Identifier: GPL-2.0

//! The numbers in `ddr0` and `db0`. perf's metrics need a rebound monitor to get its own back.

use kernel::{
    fmt,
    prelude::*,
    sync::atomic::{
        AtomicFlag,
        Relaxed, //
    }, //
};

/// No part has more than two of a kind.
type Taken = [AtomicFlag; 8];

static DDR: Taken = [const { AtomicFlag::new(false) }; 8];
static DB: Taken = [const { AtomicFlag::new(false) }; 8];

pub(crate) struct Instance {
    kind: &'static str,
    number: usize,
    taken: &'static AtomicFlag,
}

impl Instance {
    pub(crate) fn first_free(is_db: bool) -> Result<Self> {
        let (kind, flags) = if is_db { ("db", &DB) } else { ("ddr", &DDR) };
        let free = (0..).zip(flags).find(|(_, flag)| !flag.xchg(true, Relaxed));
        let (number, taken) = free.ok_or(ENOSPC)?;
        Ok(Self {
            kind,
            number,
            taken,
        })
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_fmt(fmt!("{}{}", self.kind, self.number))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.taken.store(false, Relaxed);
    }
}
