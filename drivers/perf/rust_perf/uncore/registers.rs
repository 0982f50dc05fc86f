// SPDX-License-Identifier: GPL-2.0

//! A block's registers, with accessors that inline.
//!
//! Each access through the kernel crate is a call into C, which costs a third of a read and
//! lengthens every pause.

use kernel::{
    device::Bound,
    io::{
        mem::IoMem,
        IoBackend,
        IoBase,
        IoCapable,
        Region,
        RelaxedMmio,
        RelaxedMmioBackend, //
    },
    platform,
    prelude::*,
    ptr::KnownSize, //
};

/// Where `readl_relaxed()` and its kin are one plain instruction.
const PLAIN: bool = cfg!(all(
    any(CONFIG_ARM, CONFIG_ARM64),
    target_endian = "little",
    not(CONFIG_TRACE_MMIO_ACCESS)
));

/// The first `SIZE` bytes of a device's registers, for access through [`kernel::io::Io`].
///
/// Accesses are relaxed: ordered among themselves, but not against memory. They lack arm64's
/// workarounds for device loads on Cortex-A57 and NVIDIA Olympus. On those CPUs, map an [`IoMem`]
/// from [`Setup::device`](super::Setup::device).
pub struct Registers<'bound, const SIZE: usize>(IoMem<'bound, SIZE>);

impl<'bound, const SIZE: usize> Registers<'bound, SIZE> {
    /// The range is not claimed: in Linux 7.3 an `ExclusiveIoMem` of a device tree node is never
    /// released, so the device could not be bound a second time.
    pub(super) fn map(pdev: &'bound platform::Device<Bound>) -> Result<Self> {
        let request = pdev.io_request_by_index(0).ok_or(EINVAL);
        let mem = request.and_then(|request| request.iomap_sized());
        mem.map(Self).inspect_err(|error| {
            dev_err!(
                pdev.as_ref(),
                "cannot map the registers ({:?}): reg must give {:#x} bytes\n",
                error,
                SIZE
            );
        })
    }
}

/// [`kernel::io::Io`] has these only with checks at run time, since it knows of no alignment beyond
/// 4 bytes. Registers that the device tree misaligns read as all ones, and ignore writes.
#[cfg(CONFIG_64BIT)]
impl<const SIZE: usize> Registers<'_, SIZE> {
    /// Reads the 64-bit register at `offset`, which the build checks.
    #[inline(always)]
    pub fn read64(&self, offset: usize) -> u64 {
        build_assert!(offset % 8 == 0 && offset / 8 < SIZE / 8);
        kernel::io::Io::try_read64(self, offset).unwrap_or(u64::MAX)
    }

    /// Writes the 64-bit register at `offset`, which the build checks.
    #[inline(always)]
    pub fn write64(&self, value: u64, offset: usize) {
        build_assert!(offset % 8 == 0 && offset / 8 < SIZE / 8);
        _ = kernel::io::Io::try_write64(self, value, offset);
    }
}

/// A part of [`Registers`].
pub struct View<'a, T: ?Sized>(RelaxedMmio<'a, T>);

impl<T: ?Sized> Copy for View<'_, T> {}

impl<T: ?Sized> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The backend of [`Registers`].
pub struct Inline;

impl<'a, const SIZE: usize> IoBase<'a> for &'a Registers<'_, SIZE> {
    type Backend = Inline;
    type Target = Region<SIZE>;

    #[inline]
    fn as_view(self) -> View<'a, Region<SIZE>> {
        View(self.0.as_view().relaxed())
    }
}

impl<'a, T: ?Sized + KnownSize> IoBase<'a> for View<'a, T> {
    type Backend = Inline;
    type Target = T;

    #[inline]
    fn as_view(self) -> Self {
        self
    }
}

impl IoBackend for Inline {
    type View<'a, T: ?Sized + KnownSize> = View<'a, T>;

    #[inline]
    fn as_ptr<'a, T: ?Sized + KnownSize>(view: Self::View<'a, T>) -> *mut T {
        RelaxedMmioBackend::as_ptr(view.0)
    }

    #[inline]
    unsafe fn project_view<'a, T: ?Sized + KnownSize, U: ?Sized + KnownSize>(
        view: Self::View<'a, T>,
        ptr: *mut U,
    ) -> Self::View<'a, U> {
        // SAFETY: Our caller's promises pass on.
        View(unsafe { RelaxedMmioBackend::project_view(view.0, ptr) })
    }
}

impl<T: FromBytes + IntoBytes> IoCapable<T> for Inline
where
    RelaxedMmioBackend: IoCapable<T>,
{
    #[inline]
    fn io_read(view: View<'_, T>) -> T {
        if !PLAIN {
            return RelaxedMmioBackend::io_read(view.0);
        }
        // SAFETY: A view is of a mapped and aligned register, which a plain load may read here. Any
        // bits are a valid `T`.
        unsafe { Self::as_ptr(view).read_volatile() }
    }

    #[inline]
    fn io_write(view: View<'_, T>, value: T) {
        if !PLAIN {
            return RelaxedMmioBackend::io_write(view.0, value);
        }
        // SAFETY: A view is of a mapped and aligned register, which a plain store may write here.
        // `T` has no padding.
        unsafe { Self::as_ptr(view).write_volatile(value) }
    }
}
