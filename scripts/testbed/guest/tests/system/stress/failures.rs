// SPDX-License-Identifier: GPL-2.0

//! Starting up while memory runs out.

use super::*;
use crate::uncore;
use std::{io, os::unix::fs::FileExt};

/// Fails the `nth` allocation of `work`, and says whether it made that many.
fn failing_nth<T>(nth: u32, work: impl FnOnce() -> T) -> (T, bool) {
    let mut options = fs::File::options();
    let knob = options
        .read(true)
        .write(true)
        .open("/proc/thread-self/fail-nth")
        .unwrap();
    knob.write_at(nth.to_string().as_bytes(), 0).unwrap();
    let (result, mut left) = (work(), [0]);
    knob.read_at(&mut left, 0).unwrap();
    knob.write_at(b"0", 0).unwrap();
    (result, left == *b"0")
}

/// Has `start` lose each of its allocations in turn, and `undo` it whenever it still succeeds.
fn fail_in_turn(rig: &mut Rig, start: impl Fn() -> io::Result<()>, undo: impl Fn()) {
    sh("cd /sys/kernel/debug/failslab; echo 0 >verbose; echo 0 >ignore-gfp-wait");
    undo();
    let (mut allocations, mut refusals) = (0, 0);
    without_leaks(|| loop {
        allocations += 1;
        let (started, has_failed) = failing_nth(allocations, &start);
        match started {
            Ok(()) => undo(),
            Err(error) => {
                assert!(has_failed, "{error}");
                refusals += 1;
            }
        }
        rig.log.complaints();
        if !has_failed {
            break;
        }
    });
    report(
        "allocations failed in turn",
        format!("{allocations}, of which {refusals} were fatal"),
    );
    assert!(refusals > 20);
    start().unwrap();
    assert_sound();
}

#[test]
fn each_allocation_fails_in_turn() {
    let rig = &mut family().rig();
    if family() == Family::Ddr {
        let s = uncore::subject();
        let device = s.device();
        return fail_in_turn(rig, || s.bind(&device), || _ = s.unbind());
    }
    let (module, file) = (family().module(), module_file(family().module()));
    fail_in_turn(
        rig,
        || sys::load_module(&file),
        || sys::delete_module(module).unwrap(),
    );
}
