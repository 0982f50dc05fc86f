// SPDX-License-Identifier: GPL-2.0

//! What a command used. It goes to stderr, as stdout is the command's.

use super::{figure, Output, ESTIMATE_NOTE};
use crate::{meter::Sample, options::SHORTEST_INTERVAL};
use anyhow::Result;
use std::io::{stderr, Write};

pub struct Summary {
    title: String,
    whole: Option<Sample>,
    /// MiB/s read, written, and both.
    peaks: [f64; 3],
}

impl Summary {
    pub fn new(title: String) -> Self {
        Self {
            title,
            whole: None,
            peaks: [0.0; 3],
        }
    }

    fn raise_peaks(&mut self, sample: &Sample) {
        for (peak, rate) in self.peaks.iter_mut().zip(rates(sample)) {
            *peak = peak.max(rate);
        }
    }
}

fn rates(sample: &Sample) -> [f64; 3] {
    let [read, write] = sample.total.rates().map(Option::unwrap_or_default);
    [read, write, read + write]
}

fn row(name: &str, [a, b, c]: [impl AsRef<str>; 3]) -> String {
    format!(
        "{name:<14}{:>13}{:>13}{:>13}\n",
        a.as_ref(),
        b.as_ref(),
        c.as_ref()
    )
}

impl Output for Summary {
    fn record(&mut self, sample: &Sample) -> Result<()> {
        // The last interval can be too short to have a rate worth the name.
        if sample.seconds() >= SHORTEST_INTERVAL / 2.0 {
            self.raise_peaks(sample);
        }
        match &mut self.whole {
            Some(whole) => whole.extend(sample),
            None => self.whole = Some(sample.clone()),
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let Some(whole) = self.whole.take() else {
            return Ok(());
        };
        self.raise_peaks(&whole);
        let busy = whole
            .percent_busy()
            .map(|busy| format!(", {busy:.1}% busy"));
        let mut text = format!(
            "\n{}: {:.3} s{}\n",
            self.title,
            whole.end,
            busy.unwrap_or_default()
        );

        text += &row("", ["total MiB", "mean MiB/s", "peak MiB/s"]);
        let [read, write] = whole.total.0.map(|tally| tally.amount);
        let columns = [[read, write, read + write], rates(&whole), self.peaks];
        for (n, name) in ["read", "write", "both"].into_iter().enumerate() {
            text += &row(name, columns.map(|column| figure(Some(column[n]), false)));
        }

        if let Some(first) = whole.parts.first() {
            text += &row("", ["total MiB", "read MiB/s", "write MiB/s"]);
            for part in whole
                .ranking()
                .into_iter()
                .filter(|part| part.flow.rate() > 0.0)
            {
                let [read, write] = part.flow.rates();
                let total = read
                    .zip(write)
                    .map(|(read, write)| (read + write) * whole.end);
                text += &row(
                    &part.name,
                    [total, read, write].map(|value| figure(value, part.is_estimate)),
                );
            }
            if first.is_estimate {
                text += &format!("{ESTIMATE_NOTE}\n");
            }
        }
        let mut tallies = whole.parts.iter().flat_map(|part| part.flow.0);
        if tallies.any(|tally| tally.rate().is_none()) {
            text += "Some masters had no turn: choose fewer with --master, or run for longer\n";
        }
        Ok(stderr().write_all(text.as_bytes())?)
    }
}
