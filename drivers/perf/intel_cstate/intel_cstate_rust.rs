// SPDX-License-Identifier: GPL-2.0

//! Intel C-state residency counters: read-only MSRs that tick while a core, a module or a package
//! is in an idle state.
//!
//! See `Documentation/intel-cstate.rst`.

#![forbid(unsafe_code)]

mod counters;
mod models;

use crate::{
    counters::State,
    models::Model, //
};
use kernel::prelude::*;
use rust_perf::{
    free_running::{
        Registration,
        Source,
        MAX_COUNTERS, //
    },
    prelude::*,
    x86::{
        self,
        Msr, //
    }, //
};

const EVENT: Field = Field::new("event", Word::Config, 0..=63);

/// The MSRs of one PMU, by config.
struct Residencies([Option<Msr>; MAX_COUNTERS]);

#[vtable]
impl Source for Residencies {
    type Counter = Msr;

    const FORMAT: &'static [Field] = &[EVENT];
    const RESETS_IN_SLEEP: bool = true;
    const UNSUPPORTED: Error = EINVAL;

    fn decode(&self, config: &Config) -> u64 {
        config.get(EVENT)
    }

    fn counter(&self, number: usize) -> Option<Msr> {
        *self.0.get(number)?
    }

    fn read(msr: Msr) -> Option<u64> {
        msr.read()
    }
}

type Pmu = Pin<KBox<Registration<Residencies>>>;

/// Registers a PMU for those of `states` that can be read, if there are any.
fn register(name: &CStr, scope: Scope, states: &[State]) -> Result<Option<Pmu>> {
    let (mut msrs, mut files) = ([None; MAX_COUNTERS], Files::default());
    for counter in states
        .iter()
        .copied()
        .flatten()
        .filter(|counter| counter.msr.exists())
    {
        msrs[usize::from(counter.config)] = Some(counter.msr);
        files.event(counter.name, &[(EVENT, counter.config.into())])?;
    }
    if msrs.iter().all(Option::is_none) {
        return Ok(None);
    }

    let pmu = Registration::new(name, files, scope, Residencies(msrs));
    KBox::pin_init(pmu, GFP_KERNEL)
        .map(Some)
        .inspect_err(|&error| {
            if error == EBUSY {
                pr_err!(
                "another driver has {}: rmmod and blacklist intel_cstate, or if it is built in, \
                 boot with initcall_blacklist=cstate_pmu_init\n",
                name
            );
            }
        })
}

fn refuse<T>(cause_and_remedy: &str) -> Result<T> {
    pr_notice!("{}\n", cause_and_remedy);
    Err(ENODEV)
}

struct IntelCstate {
    _pmus: [Option<Pmu>; 3],
}

impl kernel::Module for IntelCstate {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        if x86::under_hypervisor() {
            return refuse("a virtual machine has no residency of its own: load this on the host");
        }
        let Some(model) = Model::of_this_cpu() else {
            return refuse("unknown CPU model: if it has residency MSRs, add a row to models.rs");
        };
        let (package, package_scope) = match x86::has_several_dies() {
            true => (c"cstate_die", Scope::Die),
            false => (c"cstate_pkg", Scope::Package),
        };

        let pmus = [
            register(c"cstate_core", Scope::Core, model.core)?,
            register(package, package_scope, model.package)?,
            register(c"cstate_module", Scope::Cluster, model.module)?,
        ];
        if pmus.iter().all(Option::is_none) {
            return refuse("no residency MSR can be read: check the firmware's C-state settings");
        }
        Ok(Self { _pmus: pmus })
    }
}

module! {
    type: IntelCstate,
    name: "intel_cstate_rust",
    description: "Intel C-state residency counters",
    license: "GPL",
}
