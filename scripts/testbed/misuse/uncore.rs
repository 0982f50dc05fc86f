// SPDX-License-Identifier: GPL-2.0

//! Misuses of the layer for blocks that the whole system shares.

use crate::keep;
use core::{
    cell::Cell,
    iter, //
};
use kernel::{
    device::Bound,
    of,
    platform,
    prelude::*,
    time::Delta, //
};
use rust_perf::{
    format::{
        Config,
        Field, //
    },
    uncore::{
        self,
        Adapter,
        Change,
        Clocks,
        CounterSet,
        Counters,
        Registers,
        Setup, //
    }, //
};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Any;

impl uncore::Signal for Any {
    const COUNTERS: usize = 1;

    fn counters(self) -> CounterSet {
        CounterSet::only(0)
    }
}

impl uncore::Request for Any {
    type Signal = Self;

    fn signals(self) -> impl Iterator<Item = Self> {
        iter::once(self)
    }
}

#[cfg(not(error = "E0277 Cell<u8> shared"))]
type Shared = u8;
// `decode` runs on any CPU, beside all the other methods.
#[cfg(error = "E0277 Cell<u8> shared")]
type Shared = Cell<u8>;

pub struct Block<'bound>(Registers<'bound, 4>, Shared);

impl uncore::Block for Block<'_> {
    type Signal = Any;
    type Request = Any;

    const FORMAT: &'static [Field] = &[];
    const READ_PAUSES: bool = false;

    fn decode(&self, _config: &Config) -> Result<Any> {
        Ok(Any)
    }

    fn period(&self, _request: Any) -> Delta {
        Delta::from_secs(1)
    }

    fn read(&self, counters: &mut Counters<Any>, _wanted: impl Iterator<Item = usize>) {
        // They are the driver's only while the layer holds its lock.
        #[cfg(error = "E0521 `counters` escapes")]
        keep(counters);
    }

    fn collect(&self, _counters: &mut Counters<Any>) -> Result {
        Ok(())
    }

    fn program(&self, counters: &mut Counters<Any>, change: Change) {
        #[cfg(error = "E0616 `live` private")]
        let () = counters.live = change.after;
    }
}

kernel::of_device_table!(OF_TABLE, (), [(of::DeviceId::new(c"misuse"), ())]);

pub struct Driver;

#[vtable]
impl uncore::Driver for Driver {
    type IdInfo = ();
    type Block<'bound> = Block<'bound>;

    const OF_ID_TABLE: of::IdTable<()> = &OF_TABLE;

    fn probe<'bound>(
        pdev: &'bound platform::Device<Bound>,
        _info: &'bound (),
    ) -> Result<Setup<'bound, Block<'bound>>> {
        // The mapping ends with the binding.
        #[cfg(error = "E0521 `pdev` escapes")]
        keep(Registers::<4>::map(pdev));
        // The layer touches the block whenever it believes the clocks to be on.
        #[cfg(error = "E0624 `disable` private")]
        Clocks::default().disable();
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
