// SPDX-License-Identifier: GPL-2.0

//! Where samples go.

mod csv;
mod lines;
mod plot;
mod summary;
mod view;

use crate::{memory::Memory, meter::Sample, options::Options};
use anyhow::{anyhow, Result};
use std::{io, path::Path};

const ESTIMATE_NOTE: &str = "~ estimate: the masters take turns";

pub trait Output {
    fn record(&mut self, sample: &Sample) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

pub fn open(
    memory: &Memory,
    options: &Options,
    is_live: bool,
    has_keys: bool,
) -> Result<Vec<Box<dyn Output>>> {
    let mut outputs: Vec<Box<dyn Output>> = Vec::new();
    if let Some(path) = &options.plot {
        outputs.push(Box::new(plot::Plot::create(
            path,
            memory.title(),
            &options.command,
        )?));
    }
    if let Some(path) = &options.csv {
        outputs.push(Box::new(csv::Csv::create(path)?));
    }
    outputs.push(match memory.title() {
        title if is_live => Box::new(view::View::open(title, has_keys)?),
        title if options.command.is_empty() => Box::new(lines::Lines::new(title)),
        title => Box::new(summary::Summary::new(title)),
    });
    Ok(outputs)
}

/// MiB or MiB/s for people. A master that has had no turn has no value.
fn figure(value: Option<f64>, is_estimate: bool) -> String {
    let mark = if is_estimate { "~" } else { "" };
    value.map_or("-".to_owned(), |value| format!("{mark}{value:.1}"))
}

fn or_explain<T>(result: io::Result<T>, path: &Path) -> Result<T> {
    result.map_err(|error| {
        let remedy = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::FileTooLarge => "make room",
            _ => "check the folder and its permissions",
        };
        anyhow!("cannot write {path:?}: {error}: {remedy}, or choose another file")
    })
}
