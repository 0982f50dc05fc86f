// SPDX-License-Identifier: GPL-2.0

//! A line for each interval, for a pipe or a log.

use super::{figure, Output};
use crate::meter::Sample;
use anyhow::Result;
use std::io::{stdout, Write};

pub struct Lines {
    /// Until it has been printed.
    title: Option<String>,
}

impl Lines {
    pub fn new(title: String) -> Self {
        Self { title: Some(title) }
    }
}

impl Output for Lines {
    fn record(&mut self, sample: &Sample) -> Result<()> {
        let mut text = String::new();
        if let Some(title) = self.title.take() {
            let parts = match sample.parts.first() {
                Some(part) if part.is_estimate => "  master=read/write (~ estimate)",
                Some(_) => "  controller=read/write",
                None => "",
            };
            text = format!("# {title}, in MiB/s\n#   time      read     write  busy%{parts}\n");
        }
        let [read, write] = sample.total.rates().map(|rate| figure(rate, false));
        let busy = figure(sample.percent_busy(), false);
        text += &format!("{:8.3} {read:>9} {write:>9} {busy:>6}", sample.end);
        for part in sample
            .ranking()
            .into_iter()
            .filter(|part| part.flow.rate() > 0.0)
        {
            let [read, write] = part.flow.rates().map(|rate| figure(rate, part.is_estimate));
            text += &format!("  {}={read}/{write}", part.name);
        }
        Ok(writeln!(stdout(), "{text}")?)
    }
}
