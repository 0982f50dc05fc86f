// SPDX-License-Identifier: GPL-2.0

//! Which CPU model has which counters.

use crate::counters::{
    self,
    State, //
};
use rust_perf::x86::{
    match_cpu,
    DeviceId, //
};

pub(crate) struct Model {
    pub(crate) core: &'static [State],
    pub(crate) module: &'static [State],
    pub(crate) package: &'static [State],
}

macro_rules! states {
    ($pmu:ident [$($state:ident)*]) => {
        &[$(counters::$pmu::$state),*]
    };
}

/// Makes the table that the module is both loaded and configured by.
macro_rules! models {
    ($($family:literal [$($model:literal)*] $core:tt $module:tt $package:tt)*) => {
        kernel::module_device_table!("x86cpu", DeviceId, MODELS, Model, [$($((
            DeviceId::intel($family, $model),
            Model {
                core: states!(core $core),
                module: states!(module $module),
                package: states!(package $package),
            },
        ),)*)*]);
    };
}

// Family, models, and the states of a core, a module and a package.
models! {
    6 [0x1a 0x1e 0x1f 0x2e]      [C3 C6]       []   [C3 C6 C7]                 // Nehalem
    6 [0x25 0x2c 0x2f]           [C3 C6]       []   [C3 C6 C7]                 // Westmere
    6 [0x2a 0x2d 0x3a 0x3e]      [C3 C6 C7]    []   [C2 C3 C6 C7]              // Sandy, Ivy Bridge
    6 [0x3c 0x3f 0x46]           [C3 C6 C7]    []   [C2 C3 C6 C7]              // Haswell
    6 [0x47 0x4f 0x56]           [C3 C6 C7]    []   [C2 C3 C6 C7]              // Broadwell
    6 [0x45 0x3d]                [C3 C6 C7]    []   [C2 C3 C6 C7 C8 C9 C10]    // Their mobile parts
    6 [0x55]                     [C3 C6 C7]    []   [C2 C3 C6 C7]              // Skylake server
    6 [0x4e 0x5e]                [C3 C6 C7]    []   [C0 C2 C3 C6 C7 C8 C9 C10] // Skylake
    6 [0x8e 0x9e 0xa5 0xa6]      [C3 C6 C7]    []   [C0 C2 C3 C6 C7 C8 C9 C10] // Kaby, Comet Lake
    6 [0x66]                     [C1 C3 C6 C7] []   [C0 C2 C3 C6 C7 C8 C9 C10] // Cannon Lake
    6 [0x7d 0x7e 0x8c 0x8d 0xa7] [C6 C7]       []   [C0 C2 C3 C6 C7 C8 C9 C10] // Ice to Rocket Lake
    6 [0x8a 0x9d]                [C1 C6 C7]    []   [C0 C2 C3 C6 C7 C8 C9 C10] // Lakefield, NNPI
    6 [0x97 0x9a 0xbe]           [C1 C6 C7]    []   [C0 C2 C3 C6 C8 C10]       // Alder Lake
    6 [0xb7 0xba 0xbf 0xd7]      [C1 C6 C7]    []   [C0 C2 C3 C6 C8 C10]       // Raptor, Bartlett
    6 [0xaa 0xac 0xb5 0xc5 0xc6] [C1 C6 C7]    []   [C0 C2 C3 C6 C8 C10]       // Meteor, Arrow Lake
    6 [0xbd 0xcc 0xd5]           [C1 C6 C7]    []   [C0 C2 C6 C10]             // Lunar to Wildcat
    18 [0x01 0x03]               [C1 C6 C7]    [C6] [C0 C2 C6 C10]             // Nova Lake
    6 [0x6a 0x6c]                [C1 C6]       []   [C2 C6]                    // Ice Lake server
    6 [0x8f 0xcf 0xad 0xae]      [C1 C6]       []   [C2 C6]                    // The Rapids
    19 [0x01]                    [C1 C6]       [C6] [C2 C6]                    // Diamond Rapids
    6 [0xaf 0xdd]                [C1 C6]       [C6] [C2 C6]                    // The Forests
    6 [0xb6]                     [C1 C6]       [C6] []                         // Grand Ridge
    6 [0x37]                     [C1 C6]       [C6] [C6_ATOM]                  // Silvermont
    6 [0x4d 0x4c 0x75]           [C1 C6]       []   [C6_ATOM]                  // Avoton, Airmont
    6 [0x5c 0x5f 0x7a]           [C1 C3 C6]    []   [C2 C3 C6 C10]             // Goldmont
    6 [0x86 0x96 0x9c]           [C1 C3 C6]    []   [C2 C3 C6 C10]             // Tremont
    6 [0x57 0x85]                [C6_PHI]      []   [C2 C3 C6]                 // Xeon Phi
}

impl Model {
    pub(crate) fn of_this_cpu() -> Option<&'static Self> {
        match_cpu(&MODELS)
    }
}
