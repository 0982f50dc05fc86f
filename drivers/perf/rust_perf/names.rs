// SPDX-License-Identifier: GPL-2.0

//! Which names PMUs have. The perf core exports no way to ask.

use crate::bindings;
use kernel::prelude::*;

/// Held from choosing a free name until the PMU has it.
#[cfg(all(CONFIG_COMMON_CLK, CONFIG_HAS_IOMEM))]
pub(crate) fn naming() -> &'static kernel::sync::Mutex<()> {
    // SAFETY: The call returns a static mutex that is initialised.
    unsafe { kernel::sync::Mutex::from_raw(bindings::rust_perf_naming_mutex().cast()) }
}

/// Whether `/sys/bus/event_source/devices` has `name`.
pub(crate) fn is_taken(name: &CStr) -> bool {
    // SAFETY: The platform bus is never unregistered, and the parent of its set is `/sys/bus`.
    // Each node that is looked up is put after its last use, and a null one is not used.
    unsafe {
        let platform = bindings::bus_get_kset(&raw const bindings::platform_bus_type);
        let buses = (*(*platform).kobj.parent).sd;
        let mut node = buses;
        for part in [c"event_source", c"devices", name] {
            let parent = node;
            if !parent.is_null() {
                node = bindings::rust_perf_sysfs_get_dirent(parent, part.as_char_ptr());
            }
            if parent != buses {
                bindings::rust_perf_sysfs_put(parent);
            }
        }
        bindings::rust_perf_sysfs_put(node);
        !node.is_null()
    }
}
