// SPDX-License-Identifier: GPL-2.0

//! The memory that a DDR monitor watches, as the device tree describes it.
//!
//! Binding: `Documentation/devicetree/bindings/memory-controllers/ddr/jedec,sdram-channel.yaml`

use crate::bindings;
use core::ptr::{
    self,
    NonNull, //
};
use kernel::{
    device::{
        property::FwNode,
        Device, //
    },
    error::from_err_ptr,
    prelude::*,
    sync::aref::ARef, //
};

/// A `jedec,*-channel` node.
pub struct Channel(ARef<FwNode>);

impl Channel {
    /// The channel that the `memory-channel` property of `dev` refers to.
    pub fn of(dev: &Device) -> Option<Self> {
        let node = dev.fwnode()?;
        let (node, name) = (ptr::from_ref(node).cast(), c"memory-channel".as_char_ptr());
        // SAFETY: `FwNode` is a transparent wrapper of a valid handle, and `name` is a C string.
        let found = unsafe { bindings::fwnode_find_reference(node, name, 0) };
        let found = NonNull::new(from_err_ptr(found).ok()?)?;
        // SAFETY: The call returned a valid handle and a reference, which the result takes over.
        Some(Self(unsafe { ARef::from_raw(found.cast()) }))
    }

    /// Whether the channel is of the type `compatible`, such as `jedec,ddr4-channel`.
    pub fn is(&self, compatible: &CStr) -> bool {
        self.0
            .property_match_string(c"compatible", compatible)
            .is_ok()
    }

    /// The width of the bus, if it is given and is one of `possible`.
    pub fn bits(&self, possible: &[u32]) -> Option<u32> {
        let bits = self.0.property_read(c"io-width").optional();
        bits.filter(|bits| possible.contains(bits))
    }

    /// Logs that `events` are missing for want of a channel, of one of `types` and `widths`.
    #[inline]
    pub fn ask_for(dev: &Device, events: &str, types: &str, widths: &str) {
        dev_notice!(
            dev,
            "no {} events: add memory-channel, pointing to a jedec,{}-channel node with an io-width \
             of {}\n",
            events,
            types,
            widths
        );
    }
}
