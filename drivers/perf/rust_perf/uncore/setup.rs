// SPDX-License-Identifier: GPL-2.0

//! What a driver asks for while it probes.

use super::{
    clocks::Clocks,
    Registers, //
};
use crate::{
    names,
    sysfs::Files, //
};
use kernel::{
    device::Bound,
    fmt,
    irq::IrqRequest,
    platform,
    prelude::*,
    str::CString, //
};

/// The device that is being probed, and what its PMU is to have.
///
/// A method that fails has logged the cause and the remedy.
pub struct Setup<'bound> {
    pdev: &'bound platform::Device<Bound>,
    pub(super) name: CString,
    /// The PMU's files, other than its events.
    pub files: Files,
    pub(super) clocks: Clocks,
    pub(super) irq: Option<IrqRequest<'bound>>,
}

impl<'bound> Setup<'bound> {
    pub(super) fn new(pdev: &'bound platform::Device<Bound>, name: &CStr) -> Result<Self> {
        Ok(Self {
            pdev,
            name: name.try_into()?,
            files: Files::default(),
            clocks: Clocks::default(),
            irq: None,
        })
    }

    /// The device, for whatever else it has: properties, more registers, or the address that some
    /// PMUs are named after, which is `device().resource_by_index(0)`.
    pub fn device(&self) -> &'bound platform::Device<Bound> {
        self.pdev
    }

    /// Names the PMU. By default it has the module's name.
    pub fn name(&mut self, name: impl fmt::Display) -> Result {
        self.name = CString::try_from_fmt(fmt!("{}", name))?;
        Ok(())
    }

    /// Names the PMU `stem` and the lowest number that makes a free name. Returns that number.
    pub fn numbered_name(&mut self, stem: &str) -> Result<u32> {
        for number in 0..u32::MAX {
            self.name(fmt!("{}{}", stem, number))?;
            if !names::is_taken(&self.name) {
                return Ok(number);
            }
        }
        Err(ENOSPC)
    }

    /// Maps the device's first range of registers.
    pub fn registers<const SIZE: usize>(&self) -> Result<Registers<'bound, SIZE>> {
        Registers::map(self.pdev)
    }

    /// Turns on the clock `name`, or the device's first. After probing, the layer keeps it on only
    /// while events are open.
    pub fn use_clock(&mut self, name: Option<&CStr>) -> Result {
        self.clocks.add(self.pdev.as_ref(), name)
    }

    /// Takes the device's first interrupt as a backstop for the timer. See
    /// [`Block::is_interrupting`](super::Block::is_interrupting).
    pub fn use_irq(&mut self) -> Result {
        self.irq = Some(self.pdev.irq_by_index(0)?);
        Ok(())
    }
}
