// SPDX-License-Identifier: GPL-2.0

//! What a driver on this layer needs, beside [`kernel::prelude`].

#[doc(no_inline)]
pub use crate::{
    prelude::*,
    sdram::Channel,
    uncore::{
        self,
        Block,
        Catalog,
        Change,
        CounterSet,
        Counters,
        Registers,
        Setup,
        Signal as _, //
    }, //
};

#[doc(no_inline)]
pub use kernel::{
    device::Device,
    io::{
        register,
        register::Array,
        Io, //
    },
    of::{
        DeviceId,
        IdTable, //
    },
    time::Delta, //
};
