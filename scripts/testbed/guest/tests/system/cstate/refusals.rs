// SPDX-License-Identifier: GPL-2.0

use super::*;
use crate::tools::*;
use guest::{perf::flag, sys::Attr};

#[test]
fn bad_requests_get_mainlines_errno() {
    for module in BOTH {
        let _rig = rig(module, &[]);
        let good = CORE.attr("c6-residency");
        let mut bad = vec![Attr {
            sample_period: 1000,
            ..good
        }];
        bad.extend(flag::EXCLUDES.map(|flags| Attr { flags, ..good }));
        bad.extend(
            [1, 3, 4, 16, 18, 1 << 32, (1 << 32) + 2, u64::MAX]
                .map(|config| Attr { config, ..good }),
        );
        for attr in bad {
            assert_errno(
                &format!("{module}: {attr:x?}"),
                Event::open(attr, None),
                libc::EINVAL,
            );
        }
        for cpu in [-1, 0] {
            assert_errno("task", Event::open_on(good, 0, cpu, None), libc::EINVAL);
        }
    }
}

#[test]
fn it_does_not_load_beside_the_c_driver() {
    let mut rig = rig(C, &[]);
    assert!(!try_sh(&format!("insmod $(find /lib/modules -name {RUST}.ko)")).0);
    rig.expect_one_complaint("rmmod and blacklist intel_cstate");
    assert_follows(&PACKAGE.open("c2-residency"), "60d-0", || sleep(1.0));
}

#[test]
fn it_does_not_load_without_a_readable_msr() {
    rig(RUST, &[]);
    let mut rig = Rig::without_driver(RUST, &[("faulting_cpus", 0xff)]);
    assert!(!try_sh(&format!("modprobe {RUST}")).0);
    rig.expect_one_complaint("no residency MSR can be read");
}

#[test]
fn it_stays_loaded_while_an_event_is_open() {
    let _rig = rig(RUST, &[]);
    let event = MODULE.open("c6-residency");
    assert!(!try_sh(&format!("rmmod {RUST}")).0);
    drop(event);
    sh(&format!("rmmod {RUST}"));
    assert!(!MODULE.exists());
}
