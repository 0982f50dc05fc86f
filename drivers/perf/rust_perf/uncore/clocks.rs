// SPDX-License-Identifier: GPL-2.0

//! The clocks that a block needs in order to count and to be accessed.

use core::mem;
use kernel::{
    clk::Clk,
    device::Device,
    prelude::*, //
};

/// Clocks that go on and off together, and are off once this is dropped.
#[derive(Default)]
pub(super) struct Clocks {
    all: KVec<Clk>,
    /// How many of them, from the first, are on.
    on: usize,
}

impl Clocks {
    /// Adds the clock `name` of `dev`, or its first clock, and turns all on.
    pub(super) fn add(&mut self, dev: &Device, name: Option<&CStr>) -> Result {
        let explain = |error: &Error| {
            if *error != EPROBE_DEFER {
                let name = name.unwrap_or(c"bus");
                dev_err!(dev, "no {} clock ({:?}): add it to clocks\n", name, error);
            }
        };
        let clock = Clk::get(dev, name).inspect_err(explain)?;
        self.all.push(clock, GFP_KERNEL)?;
        self.enable().inspect_err(explain)
    }

    /// After an error, all are off.
    #[inline]
    pub(super) fn enable(&mut self) -> Result {
        while let Some(clock) = self.all.get(self.on) {
            clock.prepare_enable().inspect_err(|_| self.disable())?;
            self.on = self.on.wrapping_add(1);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn disable(&mut self) {
        let on = self.all.iter().take(mem::take(&mut self.on));
        on.for_each(Clk::disable_unprepare);
    }
}

impl Drop for Clocks {
    fn drop(&mut self) {
        self.disable();
    }
}
