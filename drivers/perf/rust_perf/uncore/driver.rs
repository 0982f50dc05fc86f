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
    Catalog,
    Request,
    Setup, //
};
use crate::{
    hotplug,
    names,
    pmu::Pmu, //
};
use core::{
    marker::PhantomData,
    ptr::NonNull, //
};
use kernel::{
    acpi,
    bindings,
    device::{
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
    types::Opaque,
    ModuleMetadata, //
};

/// A platform driver for a [`Block`]. Declare its module with [`crate::module_uncore_driver!`].
#[vtable]
pub trait Driver: 'static {
    /// What a row of the device table says about its hardware.
    type IdInfo: 'static;

    /// The events of a device.
    type Catalog: Catalog + 'static;

    /// The hardware, which may borrow from the bound device.
    type Block<'bound>: Block<Signal = <RequestOf<Self> as Request>::Signal> + 'bound;

    /// The device tree nodes to bind to.
    const OF_ID_TABLE: Option<of::IdTable<Self::IdInfo>> = None;

    /// The ACPI devices to bind to.
    const ACPI_ID_TABLE: Option<acpi::IdTable<Self::IdInfo>> = None;

    /// Finds out what the device is, and asks `setup` for what it needs.
    fn probe<'bound>(
        setup: &mut Setup<'bound>,
        info: &'bound Self::IdInfo,
    ) -> Result<(Self::Catalog, Self::Block<'bound>)>;
}

pub(super) type RequestOf<D> = <<D as Driver>::Catalog as Catalog>::Request;

type Irq<'bound, D> = irq::Registration<'bound, Interrupt<<D as Driver>::Block<'bound>>>;

/// The driver data of a bound device.
#[pin_data(PinnedDrop)]
pub struct Registration<'bound, D: Driver> {
    // These two are dropped before the PMU that they point to.
    #[pin]
    hotplug: hotplug::Registration<Pmu<Uncore<'bound, D>>>,
    irq: Option<Pin<KBox<Irq<'bound, D>>>>,
    #[pin]
    pmu: Pmu<Uncore<'bound, D>>,
}

impl<'bound, D: Driver> Registration<'bound, D> {
    /// # Safety
    ///
    /// The result must be dropped within `'bound`.
    unsafe fn new(
        mut setup: Setup<'bound>,
        info: &'bound D::IdInfo,
    ) -> Result<impl PinInit<Self, Error> + 'bound> {
        let (dev, naming) = (setup.device().as_ref(), names::naming().lock());
        let (catalog, mut block) = D::probe(&mut setup, info)?;
        if !block.try_out() {
            dev_err!(
                dev,
                "does not start and stop: check reg and clocks, and that firmware grants access\n"
            );
            return Err(ENODEV);
        }
        setup.clocks.disable();
        catalog.publish(&mut setup.files, dev)?;
        setup.files.event("overruns", &[(OVERRUNS, 1)])?;

        let number = setup.irq.as_ref().map(IrqRequest::irq);
        let registration = try_pin_init!(Self {
            // SAFETY: The caller promises the drop.
            pmu <- Pmu::new(setup.name, setup.files, unsafe {
                Uncore::new(dev, catalog, block, setup.clocks, number)
            }),
            irq: setup.irq.map(|request| {
                let flags = Flags::NOBALANCING | Flags::NO_THREAD;
                // SAFETY: `pmu` is pinned and initialised, and is dropped after `irq`. The caller
                // promises that drop.
                let handler = unsafe {
                    let handler = Interrupt::new(pmu.driver.engine());
                    irq::Registration::new(request, flags, D::OwnerModule::NAME, Ok(handler))
                };
                KBox::pin_init(handler, GFP_KERNEL)
            }).transpose()?,
            // SAFETY: `pmu` is pinned and initialised, and is dropped after `hotplug`.
            hotplug <- unsafe { hotplug::Registration::new(NonNull::from(&*pmu)) },
        });
        Ok(registration.pin_chain(move |this| {
            let _until_the_name_is_taken = naming;
            // SAFETY: `this` is pinned and unregisters when dropped, which the caller promises in
            // time.
            unsafe { this.pmu.register(Some(dev)) }
        }))
    }
}

#[pinned_drop]
impl<D: Driver> PinnedDrop for Registration<'_, D> {
    fn drop(self: Pin<&mut Self>) {
        // SAFETY: Nobody else can reach `self`.
        unsafe { self.pmu.unregister() };
    }
}

/// Registers a [`Driver`] with the platform bus, adding the power management callbacks that the
/// kernel crate's adapter lacks.
pub struct Adapter<T>(PhantomData<T>);

/// Private, or a driver could call `probe` itself and leak the result.
struct Platform<T>(PhantomData<T>);

impl<T: Driver> platform::Driver for Platform<T> {
    type IdInfo = T::IdInfo;
    type Data<'bound> = Registration<'bound, T>;

    const OF_ID_TABLE: Option<of::IdTable<T::IdInfo>> = T::OF_ID_TABLE;
    const ACPI_ID_TABLE: Option<acpi::IdTable<T::IdInfo>> = T::ACPI_ID_TABLE;

    fn probe<'bound>(
        pdev: &'bound platform::Device<Core<'_>>,
        info: Option<&'bound T::IdInfo>,
    ) -> impl PinInit<Self::Data<'bound>, Error> + 'bound {
        pin_init::pin_init_scope(move || {
            let setup = Setup::new(pdev, T::OwnerModule::NAME)?;
            // SAFETY: The driver core drops the driver data while unbinding, within `'bound`.
            unsafe { Registration::new(setup, info.ok_or(ENODEV)?) }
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
    unsafe fn uncore<'a>(dev: *mut bindings::device) -> &'a Uncore<'a, T> {
        // SAFETY: `dev` is bound to this driver, so its driver data is a `Registration`.
        let data = unsafe {
            Device::<BoundInternal>::from_raw(dev).drvdata_borrow::<Registration<'a, T>>()
        };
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
    type DriverData<'bound> = Registration<'bound, T>;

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
