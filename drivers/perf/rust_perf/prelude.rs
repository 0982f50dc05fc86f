// SPDX-License-Identifier: GPL-2.0

//! What nearly every driver needs, beside [`kernel::prelude`].

#[doc(no_inline)]
pub use crate::{
    format::{
        Config,
        Field,
        Word, //
    },
    scope::Scope,
    sysfs::Files, //
};
