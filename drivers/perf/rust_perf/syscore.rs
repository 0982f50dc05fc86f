// SPDX-License-Identifier: GPL-2.0

//! Notice of the sleep states in which CPUs lose power, which the kernel crate has no abstraction
//! for. Suspend to idle is not one of them.
//!
//! C header: [`include/linux/syscore_ops.h`](srctree/include/linux/syscore_ops.h)

use crate::bindings;
use core::{
    marker::PhantomData,
    ptr::NonNull, //
};
use kernel::{
    prelude::*,
    types::Opaque, //
};

/// The methods run with interrupts off, on the one CPU that is online.
pub(crate) trait Handler: Sync {
    fn suspend(&self);
    fn resume(&self);
}

/// # Invariants
///
/// `raw` is registered, and its data is a valid `T`.
#[pin_data(PinnedDrop)]
pub(crate) struct Registration<T: Handler> {
    #[pin]
    raw: Opaque<bindings::syscore>,
    handler: PhantomData<NonNull<T>>,
}

// SAFETY: It acts as a `&T`, `T` is `Sync`, and any thread may unregister.
unsafe impl<T: Handler> Send for Registration<T> {}

// SAFETY: It has no methods.
unsafe impl<T: Handler> Sync for Registration<T> {}

impl<T: Handler> Registration<T> {
    const OPS: &'static bindings::syscore_ops = &bindings::syscore_ops {
        suspend: Some(Self::suspend),
        resume: Some(Self::resume),
        shutdown: None,
    };

    /// # Safety
    ///
    /// `handler` must be valid from the start of the initialisation until the result is dropped.
    pub(crate) unsafe fn new(handler: NonNull<T>) -> impl PinInit<Self> {
        pin_init!(Self {
            // SAFETY: `raw` points to pinned memory, which dropping `Self` unregisters.
            raw <- Opaque::ffi_init(|raw: *mut bindings::syscore| unsafe {
                raw.write(bindings::syscore {
                    ops: Self::OPS,
                    data: handler.as_ptr().cast(),
                    ..Default::default()
                });
                bindings::register_syscore(raw);
            }),
            handler: PhantomData,
        })
    }

    /// # Safety
    ///
    /// Must be called only through [`Self::OPS`].
    unsafe extern "C" fn suspend(data: *mut c_void) -> c_int {
        // SAFETY: By the type invariants.
        unsafe { &*data.cast::<T>() }.suspend();
        0
    }

    /// # Safety
    ///
    /// Must be called only through [`Self::OPS`].
    unsafe extern "C" fn resume(data: *mut c_void) {
        // SAFETY: By the type invariants.
        unsafe { &*data.cast::<T>() }.resume();
    }
}

#[pinned_drop]
impl<T: Handler> PinnedDrop for Registration<T> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: By the type invariants.
        unsafe { bindings::unregister_syscore(self.raw.get()) };
    }
}
