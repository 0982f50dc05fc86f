// SPDX-License-Identifier: GPL-2.0

//! The register sequences. The barriers are those of the built-in driver.

use crate::{
    code::{
        self,
        Code,
        MEM_OP, //
    },
    events,
    plan::{
        Plan,
        Request,
        Settings, //
    },
    regs::{
        Mmcr0,
        Mmcr2,
        Mmcra, //
    },
    sample, //
};
use kernel::prelude::*;
use rust_perf::{
    cpu_core::{
        Access,
        Core,
        Sample,
        Wanted,
        COUNTERS, //
    },
    event::NewEvent,
    format::Field,
    powerpc::{
        self,
        isync,
        sync,
        MMCR0,
        MMCR1,
        MMCR2,
        MMCRA,
        SDAR,
        SIAR, //
    }, //
};

/// With PMCC at zero, user space may read the registers but not write them.
const FROZEN: u64 = Mmcr0::FC_MASK;

/// PMC5 and PMC6, which run together.
const FIXED: u8 = 0b11_0000;

/// What the driver last wrote to a CPU's registers.
#[derive(Default)]
pub(crate) struct Shadow {
    settings: Settings,
    /// Counters that are known to hold zero, with PMC1 as bit 0.
    zeroed: u8,
    running: bool,
}

impl Shadow {
    fn mmcra_at_rest(&self) -> u64 {
        self.settings.mmcra & !Mmcra::SAMPLE_ENABLE_MASK
    }

    /// A CPU that loses its state has MMCRA at zero, which the driver never writes.
    fn is_current(&self) -> bool {
        const LATENCY: u64 = Mmcra::LATENCY_EXPONENT_MASK | Mmcra::LATENCY_MANTISSA_MASK;
        self.settings.mmcra != 0 && MMCRA.read() & !LATENCY == self.mmcra_at_rest()
    }

    /// One of PMC5 and PMC6 that runs for no event.
    fn idle_twin(&self) -> Option<usize> {
        match self.settings.used & FIXED {
            0b01_0000 => Some(5),
            0b10_0000 => Some(4),
            _ => None,
        }
    }
}

pub(crate) struct Power8 {
    is_hypervisor: bool,
    is_partition: bool,
}

impl Power8 {
    pub(crate) fn new() -> Self {
        Self {
            is_hypervisor: powerpc::is_hypervisor(),
            is_partition: powerpc::is_partition(),
        }
    }
}

#[vtable]
impl Core for Power8 {
    type Request = Request;
    type Plan = Plan;
    type State = Shadow;

    const FORMAT: &'static [Field] = code::FORMAT;

    fn decode(&self, event: &NewEvent<Request>) -> Result<Request> {
        let (code, only) = match (event.generic(), event.config().get(MEM_OP)) {
            (Some(generic), _) => (events::code_of(generic)?, None),
            (None, 0) => (event.config().raw(), None),
            (None, 1) => (event.config().raw(), Some(Access::Load)),
            (None, 2) => (event.config().raw(), Some(Access::Store)),
            (None, _) => return Err(EINVAL),
        };
        let fields = Code::from(code);
        // Only a marked sample says whether it is of a load or a store.
        let mixes = only.is_some() && !(event.samples() && fields.mark());
        if fields.ebb() || fields.bhrb() || mixes {
            return Err(EOPNOTSUPP);
        }
        // On bare metal the kernel is the hypervisor, and there is no other to exclude.
        let excluded = event.excluded();
        let frozen = Mmcr2::zeroed()
            .with_in_user(excluded.user)
            .with_in_idle(excluded.idle)
            .with_in_kernel(excluded.kernel && !self.is_hypervisor)
            .with_in_hypervisor(
                (excluded.kernel && self.is_hypervisor)
                    || (excluded.hypervisor && self.is_partition),
            );
        Request::new(code, event.is_per_task(), frozen, only).ok_or(EINVAL)
    }

    #[inline]
    fn is_filtered(request: &Request) -> bool {
        request.only.is_some()
    }

    #[inline]
    fn plan(&self, requests: &[&Request]) -> Option<Plan> {
        Plan::find(requests)
    }

    #[inline]
    fn extend(&self, plan: &Plan, request: &Request, index: usize) -> Option<Plan> {
        plan.with(request, index as u8, 0)
    }

    #[inline]
    fn prepare<'a>(
        &self,
        shadow: &mut Shadow,
        requests: impl Iterator<Item = (&'a Request, &'a mut u8)>,
        plan: &Plan,
    ) -> bool {
        let intact = shadow.is_current();
        if !intact {
            MMCR0.write(FROZEN);
            shadow.zeroed = 0;
            (0..COUNTERS).for_each(|counter| self.write(shadow, counter, 0));
        }
        let (old, old_mmcra) = (shadow.settings, shadow.mmcra_at_rest());
        shadow.settings = plan.settings(requests);
        if !intact || shadow.mmcra_at_rest() != old_mmcra {
            MMCRA.write(shadow.mmcra_at_rest());
        }
        if !intact || shadow.settings.mmcr1 != old.mmcr1 {
            MMCR1.write(shadow.settings.mmcr1);
        }
        if !intact || shadow.settings.mmcr2 != old.mmcr2 {
            MMCR2.write(shadow.settings.mmcr2);
        }
        intact
    }

    #[inline]
    fn write(&self, shadow: &mut Shadow, counter: usize, value: u32) {
        let bit = 1 << (counter % 8);
        if value != 0 || shadow.zeroed & bit == 0 {
            powerpc::write_counter(counter, value);
        }
        let stays_zero = value == 0 && !shadow.running;
        shadow.zeroed = if stays_zero {
            shadow.zeroed | bit
        } else {
            shadow.zeroed & !bit
        };
    }

    #[inline]
    fn run(&self, shadow: &mut Shadow) {
        shadow.zeroed &= !shadow.settings.used;
        shadow.running = true;
        sync();
        MMCR0.write(shadow.settings.mmcr0);
        if shadow.settings.marks() {
            sync();
            MMCRA.write(shadow.settings.mmcra);
        }
    }

    #[inline]
    fn freeze(&self, shadow: &mut Shadow) {
        MMCR0.write(FROZEN);
        sync();
        isync();
        shadow.running = false;
        if shadow.settings.marks() {
            // Writing MMCRA would hide that the CPU has lost its state meanwhile.
            if !Mmcra::from(MMCRA.read()).sample_enable() {
                shadow.settings.mmcra = 0;
            }
            MMCRA.write(shadow.mmcra_at_rest());
            sync();
            isync();
        }
        if let Some(twin) = shadow.idle_twin() {
            powerpc::write_counter(twin, 0);
        }
        SDAR.write(0);
        SIAR.write(0);
    }

    fn acknowledge(&self, shadow: Option<&mut Shadow>) {
        let Some(shadow) = shadow else {
            return MMCR0.write(FROZEN);
        };
        // It may be what has overflowed.
        if let Some(twin) = shadow.idle_twin() {
            powerpc::write_counter(twin, 0);
        }
        MMCR0.write(shadow.settings.mmcr0);
    }

    #[inline]
    fn sample(&self, shadow: &Shadow, request: &Request, wanted: Wanted) -> Option<Sample> {
        sample::take(shadow.settings.marks(), request.only, wanted)
    }
}
