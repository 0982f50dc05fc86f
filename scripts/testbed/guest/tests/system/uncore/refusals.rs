// SPDX-License-Identifier: GPL-2.0

use super::{subject, LOSS};
use crate::{rig::*, tools::*};
use guest::{
    model,
    perf::{flag, Event},
    sys::Attr,
};
use libc::{EINVAL, EOPNOTSUPP};

fn make_bad_requests() {
    let s = subject();
    let good = s.pmu.attr(s.reads.terms);
    let refused =
        |attr: Attr, errno| assert_errno(&format!("{attr:x?}"), Event::open(attr, None), errno);

    assert_errno("task", Event::open_on(good, 0, -1, None), EOPNOTSUPP);
    assert_errno(
        "task on a CPU",
        Event::open_on(good, 0, 0, None),
        EOPNOTSUPP,
    );
    refused(
        Attr {
            sample_period: 1000,
            ..good
        },
        EOPNOTSUPP,
    );
    for flags in flag::EXCLUDES {
        refused(Attr { flags, ..good }, EINVAL);
    }
    for bit in (0..64).map(|bit| 1 << bit) {
        refused(
            Attr {
                config1: bit,
                ..good
            },
            EINVAL,
        );
        refused(
            Attr {
                config2: bit,
                ..good
            },
            EINVAL,
        );
        refused(
            Attr {
                config3: bit,
                ..good
            },
            EINVAL,
        );
        refused(
            Attr {
                config4: bit,
                ..good
            },
            EINVAL,
        );
        // The top bit alone is `overruns`.
        if bit >= 1 << 10 && good.config | bit != 1 << 63 {
            refused(
                Attr {
                    config: good.config | bit,
                    ..good
                },
                EINVAL,
            );
        }
    }
}

#[test]
fn bad_requests_get_their_errno_and_disturb_nobody() {
    let s = subject();
    let _rig = s.rig();
    assert_eq!(growth("accesses", make_bad_requests), 0);
    assert_eq!(model::get("clocked"), 1 - model::get("gated"));
    let steady = s.open(s.reads);
    assert_exact(
        &measure(&[(&steady, s.reads.signal)], make_bad_requests),
        LOSS,
    );
}

#[test]
fn a_group_that_can_never_fit_is_refused_even_if_disabled() {
    let s = subject();
    let _rig = s.rig();
    for flags in [0, flag::DISABLED] {
        let leader = s.open(s.reads);
        let join = |terms| {
            Event::open(
                Attr {
                    flags,
                    ..s.pmu.attr(terms)
                },
                Some(&leader),
            )
        };
        let (last, rest) = s.misfits.split_last().unwrap();
        let _members: Vec<Event> = rest.iter().map(|terms| join(terms).unwrap()).collect();
        assert_errno(last, join(last), EINVAL);
        assert_exact(&measure(&[(&leader, s.reads.signal)], || sleep(1.0)), LOSS);
    }
}

#[test]
fn a_sibling_cannot_lead() {
    let s = subject();
    let _rig = s.rig();
    let group = s.pmu.open_group(&[s.reads.terms, s.writes.terms]).unwrap();
    let nested = Event::open(s.pmu.attr(s.clock.terms), Some(&group[1]));
    assert_errno("nested", nested, EINVAL);
}

#[test]
fn perf_names_the_cause() {
    let s = subject();
    let _rig = s.rig();
    let event = format!("{}/{}/", s.pmu.0, s.reads.terms);
    let (succeeded, output) = try_sh(&format!("perf record -a -o /tmp/perf.data -e {event} true"));
    assert!(
        !succeeded && output.contains("doesn't support sampling"),
        "{output}"
    );
    let (_, output) = try_sh(&format!("perf stat -p 1 -e {event} true"));
    assert!(
        output.contains("not supported") || output.contains("'-a'"),
        "{output}"
    );
}
