// SPDX-License-Identifier: GPL-2.0

//! The clocks that a block needs in order to count and to be accessed.

use kernel::{
    clk::Clk,
    device::Device,
    prelude::*,
    types::ScopeGuard, //
};

/// Clocks that go on and off together. The default is none.
#[derive(Default)]
pub struct Clocks(KVec<Clk>);

impl Clocks {
    /// Adds the clock `name` of `dev`, or its first clock.
    pub fn add(&mut self, dev: &Device, name: Option<&CStr>) -> Result {
        let clock = Clk::get(dev, name).inspect_err(|&error| {
            if error != EPROBE_DEFER {
                let name = name.unwrap_or(c"bus");
                dev_err!(dev, "no {} clock ({:?}): add it to clocks\n", name, error);
            }
        })?;
        Ok(self.0.push(clock, GFP_KERNEL)?)
    }

    /// Runs `work` with the clocks on, as probing needs.
    pub fn while_on<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.enable()?;
        let _off = ScopeGuard::new(|| self.disable());
        work()
    }

    #[inline]
    pub(super) fn enable(&self) -> Result {
        for (enabled, clock) in self.0.iter().enumerate() {
            clock.prepare_enable().inspect_err(|_| {
                self.0.iter().take(enabled).for_each(Clk::disable_unprepare);
            })?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn disable(&self) {
        self.0.iter().for_each(Clk::disable_unprepare);
    }
}
