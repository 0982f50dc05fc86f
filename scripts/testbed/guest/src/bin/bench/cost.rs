// SPDX-License-Identifier: GPL-2.0

//! Measuring a call, or the work that goes on in the background.

use guest::{model, sys};
use std::time::Duration;

pub const REPEATS: usize = 51;

/// Background work is measured in windows of two ticks, with a rotation in each.
pub const WINDOW_MS: u64 = 8;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub accesses: f64,
    pub instructions: f64,
}

impl Cost {
    pub fn of(work: impl FnOnce()) -> Self {
        let before = model::get("accesses");
        let instructions = model::instructions(work).into();
        let accesses = (model::get("accesses") - before) as f64;
        Self {
            accesses,
            instructions,
        }
    }

    /// The median leaves out the runs that an interrupt fell into.
    pub fn median(costs: &[Self]) -> Self {
        let middle = |part: fn(&Self) -> f64| {
            let mut values: Vec<f64> = costs.iter().map(part).collect();
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or_default()
        };
        Self {
            accesses: middle(|cost| cost.accesses),
            instructions: middle(|cost| cost.instructions),
        }
    }

    pub fn mean(costs: &[Self]) -> Self {
        let mean =
            |part: fn(&Self) -> f64| costs.iter().map(part).sum::<f64>() / costs.len() as f64;
        Self {
            accesses: mean(|cost| cost.accesses),
            instructions: mean(|cost| cost.instructions),
        }
    }

    pub fn beyond(self, base: Self, times: f64) -> Self {
        Self {
            accesses: (self.accesses - base.accesses) * times,
            instructions: (self.instructions - base.instructions) * times,
        }
    }
}

pub fn call(mut work: impl FnMut()) -> Cost {
    let costs = [(); REPEATS].map(|()| Cost::of(&mut work));
    Cost::median(&costs).beyond(Cost::of(|| ()), 1.0)
}

pub fn windows(count: u64) -> Vec<Cost> {
    // Always between two ticks, or the wake-up would sometimes share a tick's interrupt.
    let start = (sys::monotonic().as_millis() as u64).next_multiple_of(WINDOW_MS) + 2;
    let window = |n| {
        let end = Duration::from_millis(start + n * WINDOW_MS);
        Cost::of(|| std::thread::sleep(end - sys::monotonic()))
    };
    (1..=count).map(window).collect()
}

pub fn background() -> Cost {
    Cost::median(&windows(REPEATS as u64))
}
