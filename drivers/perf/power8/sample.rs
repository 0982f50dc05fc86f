// SPDX-License-Identifier: GPL-2.0

//! Reading what the hardware has latched about a sampled instruction.

use crate::regs::{
    Mmcra,
    Sier, //
};
use kernel::prelude::*;
use rust_perf::{
    cpu_core::{
        Access,
        Place,
        Privilege,
        Sample,
        Source,
        Wanted, //
    },
    powerpc::{
        MMCRA,
        SDAR,
        SIAR,
        SIER, //
    }, //
};

impl Sier {
    /// Kinds 0 and 7 are reserved.
    fn describes_instruction(self) -> bool {
        (1..7).contains(&self.kind().get())
    }

    fn privilege(self) -> Privilege {
        match (self.in_user(), self.in_hypervisor()) {
            (true, _) => Privilege::User,
            (false, true) => Privilege::Hypervisor,
            (false, false) => Privilege::Kernel,
        }
    }

    fn source(self) -> Source {
        let access = match self.kind().get() {
            1 => Access::Load,
            2 => Access::Store,
            _ => return Source::default(),
        };
        let (level, sub_source) = (self.level().get() as u8, self.sub_source().get() as u8);
        let place = match (level, sub_source) {
            (1..=3, _) => Place::Cache(level),
            (4, hops) => Place::Memory(hops.saturating_sub(1)),
            (5, 0..=1) => Place::PeerCache(2),
            (5, 2..=5) => Place::PeerCache(3),
            (6, _) => Place::RemoteCache,
            (7, _) => Place::BeyondL1,
            _ => Place::Unknown,
        };
        Source {
            access: Some(access),
            place,
            modified: matches!(level, 5 | 6) && sub_source % 2 == 1,
        }
    }
}

impl Mmcra {
    fn latency(self) -> u32 {
        (self.latency_mantissa().get() << (2 * self.latency_exponent().get())) as u32
    }
}

/// With `marked`, the registers are about an instruction that the hardware chose to follow.
#[inline]
pub(crate) fn take(marked: bool, only: Option<Access>, wanted: Wanted) -> Option<Sample> {
    let sier = Sier::from(SIER.read());
    let source = sier.source();
    let useless = marked
        && ((wanted.origin() && !sier.siar_valid())
            || (wanted.source() && !sier.describes_instruction()));
    if useless || only.is_some_and(|only| source.access != Some(only)) {
        return None;
    }

    // SIAR is still wiped if the interrupt was held back across a pause.
    let instruction = Some(SIAR.read()).filter(|&address| address != 0);
    let timed = wanted.weight() && sier.describes_instruction();
    Some(Sample {
        origin: instruction.map(|address| (address, sier.privilege())),
        marked,
        address: (wanted.address() && (!marked || sier.sdar_valid())).then(|| SDAR.read()),
        source,
        weight: if timed {
            Mmcra::from(MMCRA.read()).latency()
        } else {
            0
        },
    })
}

#[kunit_tests(power8_sample)]
mod tests {
    use super::*;

    #[test]
    fn sier_names_the_source() {
        let load =
            |level: u64, sub: u64| Sier::from((sub << 53) | (1 << 15) | (level << 1)).source();
        assert_eq!(load(2, 0).place, Place::Cache(2));
        let hops = [0, 1, 2, 3].map(|sub| load(4, sub).place);
        assert_eq!(hops, [0, 0, 1, 2].map(Place::Memory));
        assert_eq!(
            (load(5, 3).place, load(5, 3).modified),
            (Place::PeerCache(3), true)
        );
        assert_eq!(Sier::from((3 << 15) | 2).source(), Source::default());
    }

    #[test]
    fn latency_is_in_powers_of_four() {
        assert_eq!(Mmcra::from((2 << 27) | (100 << 19)).latency(), 1600);
    }
}
