// SPDX-License-Identifier: GPL-2.0

//! Notice of CPUs that come and go, which the kernel crate has no abstraction for.
//!
//! C header: [`include/linux/cpuhotplug.h`](srctree/include/linux/cpuhotplug.h)

use crate::bindings;
use core::ptr::NonNull;
use kernel::{
    cpu::CpuId,
    error::to_result,
    prelude::*,
    types::Opaque, //
};

/// The methods may sleep. They run on the CPU in question, one at a time, and no other CPU comes or goes meanwhile.
pub(crate) trait Handler: Sync {
    /// Also called at registration, for each CPU that is online.
    fn online(&self, _cpu: CpuId) {}

    /// `cpu` is about to go offline. The perf core still has its events.
    fn offline(&self, cpu: CpuId);
}

/// # Invariants
///
/// `state` is a hotplug state of ours, `node` is its one instance, and `handler` is valid.
#[pin_data(PinnedDrop)]
#[repr(C)]
pub(crate) struct Registration<T: Handler> {
    #[pin]
    node: Opaque<bindings::hlist_node>,
    handler: NonNull<T>,
    state: c_int,
}

// SAFETY: It acts as a `&T`, `T` is `Sync`, and any thread may remove a hotplug state.
unsafe impl<T: Handler> Send for Registration<T> {}

// SAFETY: It has no methods.
unsafe impl<T: Handler> Sync for Registration<T> {}

impl<T: Handler> Registration<T> {
    /// # Safety
    ///
    /// `handler` must be valid from the start of the initialisation until the result is dropped.
    pub(crate) unsafe fn new(handler: NonNull<T>) -> impl PinInit<Self, Error> {
        try_pin_init!(Self {
            node: Opaque::zeroed(),
            handler,
            state: {
                // SAFETY: The name is static, and the callbacks fit the one instance added below.
                let state = unsafe {
                    bindings::rust_perf_cpuhp_setup_state_multi(
                        c"perf/rust:online".as_char_ptr(),
                        Some(Self::online),
                        Some(Self::offline),
                    )
                };
                to_result(state)?;
                state
            },
            _: {
                // SAFETY: The state is ours. `node` is pinned, and `handler` is set for the calls
                // that this makes. On failure the state has no instance, so it can be removed.
                unsafe {
                    to_result(bindings::__cpuhp_state_add_instance(*state, node.get().cast(), true))
                        .inspect_err(|_| bindings::__cpuhp_remove_state(*state, false))?
                }
            },
        })
    }

    /// # Safety
    ///
    /// Must be called only as the start-up callback of our state.
    unsafe extern "C" fn online(cpu: c_uint, node: *mut bindings::hlist_node) -> c_int {
        // SAFETY: `node` is the first field of a `repr(C)` `Self`, and `cpu` names a CPU.
        unsafe { ((*node.cast::<Self>()).handler.as_ref()).online(CpuId::from_u32_unchecked(cpu)) };
        0
    }

    /// # Safety
    ///
    /// Must be called only as the teardown callback of our state.
    unsafe extern "C" fn offline(cpu: c_uint, node: *mut bindings::hlist_node) -> c_int {
        // SAFETY: `node` is the first field of a `repr(C)` `Self`, and `cpu` names a CPU.
        unsafe {
            ((*node.cast::<Self>()).handler.as_ref()).offline(CpuId::from_u32_unchecked(cpu))
        };
        0
    }
}

#[pinned_drop]
impl<T: Handler> PinnedDrop for Registration<T> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: By the type invariants. Both calls wait for callbacks that are under way.
        unsafe {
            bindings::__cpuhp_state_remove_instance(self.state, self.node.get().cast(), false);
            bindings::__cpuhp_remove_state(self.state, false);
        }
    }
}
