// SPDX-License-Identifier: GPL-2.0

//! Following a reference between firmware nodes, which the kernel crate cannot do.
//!
//! C header: [`include/linux/property.h`](srctree/include/linux/property.h)

use crate::bindings;
use core::ptr::{
    self,
    NonNull, //
};
use kernel::{
    device::property::FwNode,
    error::from_err_ptr,
    prelude::*,
    sync::aref::ARef, //
};

/// The node that the property `name` of `node` refers to.
pub fn find_reference(node: &FwNode, name: &CStr) -> Option<ARef<FwNode>> {
    let node = ptr::from_ref(node).cast();
    // SAFETY: `FwNode` is a transparent wrapper of a valid handle, and `name` is a C string.
    let found = unsafe { bindings::fwnode_find_reference(node, name.as_char_ptr(), 0) };
    let found = NonNull::new(from_err_ptr(found).ok()?)?;
    // SAFETY: The call returned a valid handle and a reference to it, which the result takes over.
    Some(unsafe { ARef::from_raw(found.cast()) })
}
