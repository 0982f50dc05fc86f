// SPDX-License-Identifier: GPL-2.0

use super::{subject, PMU};
use crate::{rig::*, tools::*};
use guest::{
    model,
    perf::{flag, Event},
    sys::Attr,
};

const FIVE: [&str; 5] = [
    "read_cnt",
    "write_cnt",
    "activate_cnt",
    "idle_cnt",
    "time_cnt",
];

#[test]
fn probing_pulses_the_reset_line() {
    let _rig = subject().rig();
    assert_eq!(model::get("resets"), 1);
}

#[test]
fn a_read_takes_three_accesses_and_a_group_of_five_seven() {
    let _rig = subject().rig();
    let group = PMU.open_group(&FIVE).unwrap();
    assert_eq!(growth("accesses", || group[1].count()), 3);
    assert_eq!(growth("accesses", || group[0].group_counts()), 7);
    assert_eq!(growth("accesses", || sleep(3.0)), 10);
}

#[test]
fn sets_take_turns_and_scale_to_their_traffic() {
    let _rig = subject().rig();
    let names = [
        "perf_op_is_rd",
        "cactive_ddrc",
        "perf_op_is_refresh",
        "perf_wr_xact_when_critical",
    ];
    let events = names.map(|name| format!("ddrperfm/{name}/")).join(",");
    for (stat, name) in perf_stat(&format!("-a -e {events} sleep 10"))
        .iter()
        .zip(names)
    {
        let rate = model::get(&format!("rate.{name}")) as f64;
        assert_near(name, stat.value, rate * 10.0, 0.01);
        assert_near("share", stat.seconds_running, 2.5, 0.01);
    }
}

#[test]
fn a_pinned_set_keeps_the_block() {
    let _rig = subject().rig();
    let other = PMU.open("dfi_lp_req");
    let flags = flag::PINNED;
    let pinned = Event::open(
        Attr {
            flags,
            ..PMU.attr("read_cnt")
        },
        None,
    )
    .unwrap();
    let spans = measure(
        &[(&pinned, "perf_op_is_rd"), (&other, "dfi_lp_req")],
        || sleep(5.0),
    );
    assert_exact(&spans[..1], 1e-4);
    assert_eq!(spans[1].count, 0);
}
