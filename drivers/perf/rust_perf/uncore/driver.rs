// SPDX-License-Identifier: GPL-2.0

//! Binding a block to a platform device.
//!
//! The registration lives in the device's driver data, where a driver cannot reach it. So it
//! cannot be leaked, and a [`Block`] may borrow from the bound device.

use super::{
    owner::Interrupt,
    users::{
        Uncore,
        OVERRUNS, //
    },
    Block,
    Clocks, //
};
use crate::{
    hotplug,
    pmu::Pmu,
    sysfs::Files, //
};
use core::{
    marker::PhantomData,
    ptr::NonNull, //
};
use kernel::{
    bindings,
    device::{
        Bound,
        BoundInternal,
        Core,
        Device, //
    },
    driver,
    error::from_result,
    irq::{
        self,
        Flags,
        IrqRequest, //
    },
    of,
    platform,
    prelude::*,
    str::CString,
    types::Opaque,
    ModuleMetadata, //
};

/// What probing finds.
pub struct Setup<'bound, B> {
    /// The PMU's name.
    pub name: CString,
    /// Its events and other files.
    pub files: Files,
    /// The hardware, at rest.
    pub block: B,
    /// The block's clocks, off.
    pub clocks: Clocks,
    /// The overflow interrupt, as a backstop for the timer.
    pub irq: Option<IrqRequest<'bound>>,
}

/// A platform driver for a [`Block`]. Declare its module with [`crate::module_uncore_driver!`].
#[vtable]
pub trait Driver: 'static {
    /// What a row of the device table says about its hardware.
    type IdInfo: 'static;

    /// The hardware, which may borrow from the bound device.
    type Block<'bound>: Block + 'bound;

    /// The devices to bind to.
    const OF_ID_TABLE: of::IdTable<Self::IdInfo>;

    /// Finds the block and brings it to rest, whatever state firmware left it in.
    fn probe<'bound>(
        pdev: &'bound platform::Device<Bound>,
        info: &'bound Self::IdInfo,
    ) -> Result<Setup<'bound, Self::Block<'bound>>>;
}

type Irq<'bound, B, M> = irq::Registration<'bound, Interrupt<B, M>>;

/// The driver data of a bound device.
#[pin_data(PinnedDrop)]
pub struct Registration<'bound, B: Block, M> {
    // These two are dropped before the PMU that they point to.
    #[pin]
    hotplug: hotplug::Registration<Pmu<Uncore<B, M>>>,
    irq: Option<Pin<KBox<Irq<'bound, B, M>>>>,
    #[pin]
    pmu: Pmu<Uncore<B, M>>,
}

impl<'bound, B: Block + 'bound, M: ModuleMetadata + 'bound> Registration<'bound, B, M> {
    /// # Safety
    ///
    /// The result must be dropped within `'bound`.
    unsafe fn new(
        dev: &'bound Device,
        setup: Setup<'bound, B>,
    ) -> impl PinInit<Self, Error> + 'bound {
        let number = setup.irq.as_ref().map(IrqRequest::irq);
        try_pin_init!(Self {
            // SAFETY: The caller promises the drop.
            pmu <- Pmu::new(setup.name, setup.files, unsafe {
                Uncore::new(dev, setup.block, setup.clocks, number)
            }),
            irq: setup.irq.map(|request| {
                let flags = Flags::NOBALANCING | Flags::NO_THREAD;
                // SAFETY: `pmu` is pinned and initialised, and is dropped after `irq`. The caller
                // promises that drop.
                let handler = unsafe {
                    let handler = Interrupt::new(&pmu.driver);
                    irq::Registration::new(request, flags, M::NAME, Ok(handler))
                };
                KBox::pin_init(handler, GFP_KERNEL)
            }).transpose()?,
            // SAFETY: `pmu` is pinned and initialised, and is dropped after `hotplug`.
            hotplug <- unsafe { hotplug::Registration::new(NonNull::from(&*pmu)) },
        })
        // SAFETY: `this` is pinned and unregisters when dropped, which the caller promises in time.
        .pin_chain(move |this| unsafe { this.pmu.register(Some(dev)) })
    }
}

#[pinned_drop]
impl<B: Block, M> PinnedDrop for Registration<'_, B, M> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: Nobody else can reach `self`.
        unsafe { self.pmu.unregister() };
    }
}

/// Registers a [`Driver`] with the platform bus, adding the power management callbacks that the
/// kernel crate's adapter lacks.
pub struct Adapter<T>(PhantomData<T>);

type Data<'bound, T> =
    Registration<'bound, <T as Driver>::Block<'bound>, <T as Driver>::OwnerModule>;

/// Private, or a driver could call `probe` itself and leak the result.
struct Platform<T>(PhantomData<T>);

impl<T: Driver> platform::Driver for Platform<T> {
    type IdInfo = T::IdInfo;
    type Data<'bound> = Data<'bound, T>;

    const OF_ID_TABLE: Option<of::IdTable<T::IdInfo>> = Some(T::OF_ID_TABLE);

    fn probe<'bound>(
        pdev: &'bound platform::Device<Core<'_>>,
        info: Option<&'bound T::IdInfo>,
    ) -> impl PinInit<Self::Data<'bound>, Error> + 'bound {
        let pdev: &'bound platform::Device<Bound> = pdev;
        pin_init::pin_init_scope(move || {
            let mut setup = T::probe(pdev, info.ok_or(ENODEV)?)?;
            setup.files.event("overruns", &[(OVERRUNS, 1)])?;
            // SAFETY: The driver core drops the driver data while unbinding, within `'bound`.
            Ok(unsafe { Registration::new(pdev.as_ref(), setup) })
        })
    }
}

impl<T: Driver> Adapter<T> {
    /// Late and early, so as to count for as long as possible while clock providers still work.
    const PM_OPS: &'static bindings::dev_pm_ops = &bindings::dev_pm_ops {
        suspend_late: Some(Self::suspend),
        freeze_late: Some(Self::suspend),
        poweroff_late: Some(Self::suspend),
        resume_early: Some(Self::resume),
        thaw_early: Some(Self::resume),
        restore_early: Some(Self::resume),
        ..pin_init::zeroed()
    };

    /// # Safety
    ///
    /// `dev` must be bound to this driver for `'a`.
    unsafe fn uncore<'a>(dev: *mut bindings::device) -> &'a Uncore<T::Block<'a>, T::OwnerModule> {
        // SAFETY: `dev` is bound to this driver, so its driver data is a `Data`.
        let data =
            unsafe { Device::<BoundInternal>::from_raw(dev).drvdata_borrow::<Data<'a, T>>() };
        &data.get_ref().pmu.driver
    }

    /// # Safety
    ///
    /// Must be called only through [`Self::PM_OPS`].
    unsafe extern "C" fn suspend(dev: *mut bindings::device) -> c_int {
        // SAFETY: The PM core calls only the driver of a bound device.
        unsafe { Self::uncore(dev) }.suspend();
        0
    }

    /// # Safety
    ///
    /// Must be called only through [`Self::PM_OPS`].
    unsafe extern "C" fn resume(dev: *mut bindings::device) -> c_int {
        // SAFETY: The PM core calls only the driver of a bound device.
        from_result(|| unsafe { Self::uncore(dev) }.resume().map(|()| 0))
    }
}

// SAFETY: The layout and the driver data are those of the platform adapter that does the probing.
unsafe impl<T: Driver> driver::DriverLayout for Adapter<T> {
    type DriverType = bindings::platform_driver;
    type DriverData<'bound> = Data<'bound, T>;

    const DEVICE_DRIVER_OFFSET: usize = platform::Adapter::<Platform<T>>::DEVICE_DRIVER_OFFSET;
}

// SAFETY: The platform adapter does the registering and the unregistering.
unsafe impl<T: Driver> driver::RegistrationOps for Adapter<T> {
    unsafe fn register(
        driver: &Opaque<Self::DriverType>,
        name: &'static CStr,
        module: &'static ThisModule,
    ) -> Result {
        // SAFETY: `driver` is initialised and not yet shared. Our caller's promises pass on.
        unsafe {
            (*driver.get()).driver.pm = Self::PM_OPS;
            platform::Adapter::<Platform<T>>::register(driver, name, module)
        }
    }

    unsafe fn unregister(driver: &Opaque<Self::DriverType>) {
        // SAFETY: Our caller's promises pass on.
        unsafe { platform::Adapter::<Platform<T>>::unregister(driver) }
    }
}

/// Declares a module that holds one [`uncore::Driver`](crate::uncore::Driver). It takes the
/// arguments of [`kernel::prelude::module!`].
#[macro_export]
macro_rules! module_uncore_driver {
    ($($arguments:tt)*) => {
        ::kernel::module_driver!(<T>, $crate::uncore::Adapter<T>, { $($arguments)* });
    };
}
