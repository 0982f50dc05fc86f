// SPDX-License-Identifier: GPL-2.0

//! Loading while memory runs out.

use super::*;
use std::os::unix::fs::FileExt;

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

#[test]
fn each_allocation_of_a_load_fails_in_turn() {
    let mut rig = family().rig();
    let (module, file) = (family().module(), module_file(family().module()));
    sh("cd /sys/kernel/debug/failslab; echo 0 >verbose; echo 0 >ignore-gfp-wait");
    unload(module);
    let (mut allocations, mut refusals) = (0, 0);
    without_leaks(|| loop {
        allocations += 1;
        let (loaded, has_failed) = failing_nth(allocations, || sys::load_module(&file));
        if let Err(error) = &loaded {
            assert!(has_failed, "{error}");
            refusals += 1;
        }
        unload(module);
        rig.log.complaints();
        if !has_failed {
            break;
        }
    });
    report(
        "allocations failed in turn",
        format!("{allocations}, of which {refusals} end the load"),
    );
    assert!(allocations > 50);
    sys::load_module(&file).unwrap();
    assert_sound();
}
