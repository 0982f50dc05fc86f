// SPDX-License-Identifier: GPL-2.0

//! What needs CPUs that really run in parallel, or the host's clock.

use super::*;
use crate::{rig::*, tools::*};
use guest::sys::{
    self,
    bpf::{Hook, Reader},
};

#[test]
fn readers_on_several_cpus_neither_lose_nor_double_a_count() {
    for module in BOTH {
        let _rig = rig(module, &[]);
        let event = PACKAGE.open("c2-residency");
        let (exact, seen) = follows(&event, "60d-0", || {
            let _reader = Reader::attach(&event.0, Hook::Tracepoint(c"sys_enter")).unwrap();
            race(
                |random| sys::pin_to(random.get_seed() as usize % 4).unwrap(),
                || sleep(3.0),
            );
        });
        // Whether the C driver loses the race is a matter of luck.
        report(&format!("{module}, racing readers"), &seen);
        assert!(exact || module == C, "{seen}");
    }
}

#[test]
fn counts_cross_a_suspend_to_ram() {
    only_c_fails(BOTH, "across S3", &[("head_start", 1 << 40)], |_| {
        let (core, package) = (
            CORE.open("c6-residency"),
            PACKAGE.open_on(0, "c2-residency"),
        );
        let other_socket = PACKAGE.open_on(4, "c2-residency");
        let spans = measure(&[(&core, "3fd-0"), (&package, "60d-0")], || {
            sleep(1.0);
            assert_eq!(growth("power_losses", suspend_to_ram), 1);
        });
        // A limit of the perf core: suspend takes all other domains offline.
        assert_eq!(
            measure(&[(&other_socket, "60d-1")], || sleep(0.1))[0].count,
            0
        );
        // The model's counters also run while the firmware resumes.
        let sound = spans
            .iter()
            .all(|span| (200_000_000..=span.total).contains(&span.count));
        let goes_on = follows(&package, "60d-0", || sleep(0.1)).0;
        (
            sound && goes_on,
            format!("counted {} of {}", spans[1].count, spans[1].total),
        )
    });
}

#[test]
fn the_samples_clocks_differ_by_the_time_suspended() {
    let _rig = Rig::new("rust_clock_pmu", &[]);
    let [awake, all] = ["monotonic", "boottime"].map(|clock| Pmu("rust_clock").open(clock));
    suspend_to_ram();
    assert!(all.count() > awake.count() + 500_000_000);
}
