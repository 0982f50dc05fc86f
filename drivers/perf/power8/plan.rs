// SPDX-License-Identifier: GPL-2.0

//! Fitting events onto the counters.

use crate::{
    code::{
        Code,
        Shared, //
    },
    events::spellings,
    regs::{
        Mmcr0,
        Mmcr2,
        Mmcra, //
    }, //
};
use kernel::prelude::*;
use rust_perf::cpu_core::Access;

/// PMC1 to PMC4
const PROGRAMMABLE: u8 = 4;

pub(crate) struct Request {
    /// The codes that count the event, the preferred one first.
    codes: [Code; 3],
    choices: u8,
    /// What the first code shares. Most requests have no other.
    shared: Shared,
    /// As for PMC1.
    frozen: Mmcr2,
    pub(crate) only: Option<Access>,
}

impl Request {
    pub(crate) fn new(
        code: u64,
        per_task: bool,
        frozen: Mmcr2,
        only: Option<Access>,
    ) -> Option<Self> {
        let (codes, choices) = spellings(code, per_task);
        Code::from(code).is_valid().then(|| Self {
            codes: codes.map(Code::from),
            choices,
            shared: Code::from(code).shared(),
            frozen,
            only,
        })
    }

    fn code(&self, choice: u8) -> Code {
        self.codes[usize::from(choice).min(2)]
    }
}

/// A choice of code for each of some requests, under which they fit together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// Two bits for each request, the first lowest.
    choices: u16,
    /// The counters that a code names, with PMC1 as bit 0.
    named: u8,
    programmable: u8,
    shared: Shared,
}

/// The values of the control registers while the counters run.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Settings {
    pub(crate) mmcr0: u64,
    pub(crate) mmcr1: u64,
    pub(crate) mmcr2: u64,
    pub(crate) mmcra: u64,
    /// With PMC1 as bit 0.
    pub(crate) used: u8,
}

impl Plan {
    /// Takes each request's earliest code that leaves room for the rest.
    pub(crate) fn find(requests: &[&Request]) -> Option<Self> {
        Self::default().search(requests, 0)
    }

    /// At most three ways on each of six levels.
    fn search(self, requests: &[&Request], index: u8) -> Option<Self> {
        let [request, rest @ ..] = requests else {
            return Some(self);
        };
        (0..request.choices).find_map(|choice| {
            self.with(request, index, choice)?
                .search(rest, index.wrapping_add(1))
        })
    }

    /// Adds request number `index`, under the code `choice`.
    #[inline]
    pub(crate) fn with(mut self, request: &Request, index: u8, choice: u8) -> Option<Self> {
        let code = request.code(choice);
        let pmc = code.pmc().get() as u8 % 8;
        let named = (1 << pmc) >> 1;
        self.programmable = self.programmable.wrapping_add((pmc <= PROGRAMMABLE).into());
        if self.named & named != 0 || self.programmable > PROGRAMMABLE {
            return None;
        }
        self.named |= named;
        self.choices |= u16::from(choice) << (2 * (index % 8));
        self.shared = self.shared.and(if choice == 0 {
            request.shared
        } else {
            code.shared()
        })?;
        Some(self)
    }

    /// Also fills in the counter of each request, with PMC1 as 0.
    #[inline]
    pub(crate) fn settings<'a>(
        &self,
        requests: impl Iterator<Item = (&'a Request, &'a mut u8)>,
    ) -> Settings {
        let (mut used, mut choices) = (self.named, self.choices);
        let (mut mmcr1, mut mmcr2) = (self.shared.mmcr1().into_raw(), 0);
        for (request, place) in requests {
            let code = request.code(choices as u8 & 3);
            let counter = match code.pmc().get() as u8 {
                0 => used.trailing_ones() as u8,
                pmc => pmc - 1,
            } % 8;
            if counter < PROGRAMMABLE {
                mmcr1 |= code.selection(counter);
            }
            mmcr2 |= request.frozen.into_raw() >> (9 * counter);
            (*place, used, choices) = (counter, used | (1 << counter), choices >> 2);
        }

        let mmcr0 = Mmcr0::zeroed()
            .with_pmxe(true)
            .with_fcece(true)
            .with_pmc1ce(used & 1 != 0)
            .with_pmcjce(used > 1)
            .with_fc56(used >> PROGRAMMABLE == 0);
        Settings {
            mmcr0: mmcr0.into(),
            mmcr1,
            mmcr2,
            mmcra: self.shared.mmcra().into(),
            used,
        }
    }
}

impl Settings {
    pub(crate) fn marks(&self) -> bool {
        Mmcra::from(self.mmcra).sample_enable()
    }
}

#[kunit_tests(power8_plan)]
mod tests {
    use super::*;
    use rust_perf::cpu_core::COUNTERS;

    fn fit<const N: usize>(codes: [u64; N], per_task: bool) -> Option<([u8; COUNTERS], Settings)> {
        let requests = codes.map(|code| Request::new(code, per_task, Mmcr2::zeroed(), None));
        let mut all = [requests[0].as_ref()?; N];
        for (place, request) in all.iter_mut().zip(&requests) {
            *place = request.as_ref()?;
        }
        let mut counters = [0; COUNTERS];
        let settings = Plan::find(&all)?.settings(all.into_iter().zip(&mut counters));
        Some((counters, settings))
    }

    #[test]
    fn named_counters_come_first() {
        let fitted = fit([0x1e, 0x1_00ee, 0x2, 0x3_e054], false);
        let fitted = fitted.map(|(counters, settings)| (counters, settings.mmcr1));
        assert_eq!(fitted, Some(([1, 0, 3, 2, 0, 0], 0x00e0_0000_ee1e_5402)));
    }

    #[test]
    fn only_a_task_may_take_cycles_from_pmc6() {
        let codes = [0x1e, 0x1_00ee, 0x2_00fd, 0x3_00fc, 0x4_00fc];
        assert!(fit(codes, false).is_none());
        assert_eq!(fit(codes, true).map(|fitted| fitted.0[0]), Some(5));
    }

    #[test]
    fn an_alternative_gives_way() {
        assert_eq!(
            fit([0x3_e054, 0x3_00fc], false).map(|fitted| fitted.0[0]),
            Some(3)
        );
        assert!(fit([0x1_00ee, 0x1_0068], true).is_none());
    }

    #[test]
    fn shared_fields_must_agree() {
        assert!(fit([0x104_01e0, 0x1_0134], false).is_none());
        assert!(fit([0x104_01e0, 0x1e], false).is_some());
        assert!(fit([0x34_2104_01e0, 0x1e], false).is_none());
        assert!(fit([0x34_2104_01e0, 0x1e], true).is_some());
    }
}
