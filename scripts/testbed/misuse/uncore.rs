// SPDX-License-Identifier: GPL-2.0

//! Misuses of the layer for blocks that the whole system shares.

use crate::keep;
use core::cell::Cell;
use kernel::{
    platform,
    prelude::*, //
};
use rust_perf::uncore::{
    prelude::*,
    Adapter, //
};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Any;

impl uncore::Signal for Any {
    const COUNTERS: usize = 1;

    fn counters(self) -> CounterSet {
        CounterSet::only(0)
    }
}

#[cfg(not(error = "E0277 Cell<u8> shared"))]
type Shared = u8;
// `decode` runs on any CPU, beside all the other methods.
#[cfg(error = "E0277 Cell<u8> shared")]
type Shared = Cell<u8>;

pub struct Events(Shared);

impl Catalog for Events {
    type Request = Any;

    const FORMAT: &'static [Field] = &[];

    fn publish(&self, _files: &mut Files, _dev: &Device) -> Result {
        Ok(())
    }

    fn decode(&self, _config: &Config) -> Option<Any> {
        Some(Any)
    }

    fn period(&self, _request: Any) -> Delta {
        Delta::from_secs(1)
    }
}

pub struct Monitor<'bound>(Registers<'bound, 4>);

impl Block for Monitor<'_> {
    type Signal = Any;

    fn try_out(&mut self) -> bool {
        true
    }

    fn read(&mut self, counters: &mut Counters<Any>, _wanted: impl Iterator<Item = usize>) {
        // They are the driver's only while the layer holds its lock.
        #[cfg(error = "E0521 `counters` escapes")]
        keep(counters);
    }

    fn collect(&mut self, _counters: &mut Counters<Any>) -> Result {
        Ok(())
    }

    fn program(&mut self, counters: &mut Counters<Any>, change: Change) {
        #[cfg(error = "E0616 `live` private")]
        let () = counters.live = change.after;
    }
}

kernel::of_device_table!(OF_TABLE, (), [(DeviceId::new(c"misuse"), ())]);

pub struct Driver;

#[vtable]
impl uncore::Driver for Driver {
    type IdInfo = ();
    type Catalog = Events;
    type Block<'bound> = Monitor<'bound>;

    const OF_ID_TABLE: Option<IdTable<()>> = Some(&OF_TABLE);

    fn probe<'bound>(setup: &mut Setup<'bound>, _info: &()) -> Result<(Events, Monitor<'bound>)> {
        // The mapping ends with the binding.
        #[cfg(error = "E0521 `setup` escapes")]
        keep(setup.registers::<4>());
        // The layer touches the block whenever it believes the clocks to be on.
        #[cfg(error = "E0616 `clocks` private")]
        let _ = &mut setup.clocks;
        Err(ENODEV)
    }
}

/// Whoever could make the registration could leak it, along with what the block borrows.
fn leak() {
    #[cfg(error = "E0277 platform::Driver")]
    let _ = <Adapter<Driver> as platform::Driver>::OF_ID_TABLE;
    #[cfg(error = "E0624 `new` private")]
    let _ = <Adapter<Driver> as kernel::driver::DriverLayout>::DriverData::new;
}
