// SPDX-License-Identifier: GPL-2.0

//! Loops with known answers. A relaxed atomic access is one instruction, which the compiler keeps.

use std::{
    hint::black_box,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// A cache line of POWER8.
#[repr(align(128))]
pub struct Line(pub AtomicU64);

/// An array whose pages are already mapped.
pub fn array(bytes: usize) -> Vec<Line> {
    let lines = 0..bytes / size_of::<Line>();
    lines.map(|_| Line(AtomicU64::new(1))).collect()
}

/// Makes `count` loads, going round and round `lines`, and no other access to memory.
#[inline(never)]
pub fn load_lines(lines: &[Line], count: u64) {
    for line in lines.iter().cycle().take(black_box(count) as usize) {
        line.0.load(Relaxed);
    }
}

/// The same with stores.
#[inline(never)]
pub fn store_lines(lines: &[Line], count: u64) {
    for line in lines.iter().cycle().take(black_box(count) as usize) {
        line.0.store(1, Relaxed);
    }
}
