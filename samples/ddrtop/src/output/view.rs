// SPDX-License-Identifier: GPL-2.0

//! The live view. It is plain ASCII, for serial consoles.

use super::{figure, Output, ESTIMATE_NOTE};
use crate::meter::{Part, Sample};
use anyhow::Result;
use crossterm::{
    cursor::{Hide, MoveTo, Show},
    execute, queue,
    style::Print,
    terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use std::{
    collections::VecDeque,
    io::{stdout, Write},
};

/// A serial console does not know its size.
const USUAL_SIZE: (u16, u16) = (80, 24);
const AXIS_WIDTH: usize = 8;

pub struct View {
    heading: String,
    /// MiB/s read and written, as far back as the graph shows.
    history: VecDeque<[f64; 2]>,
}

impl View {
    pub fn open(title: String, has_keys: bool) -> Result<Self> {
        let key = if has_keys { "q" } else { "Ctrl-C" };
        let view = Self {
            heading: format!("ddrtop: {title}   {key} quits"),
            history: VecDeque::new(),
        };
        if has_keys {
            terminal::enable_raw_mode()?;
        }
        execute!(stdout(), EnterAlternateScreen, Hide)?;
        draw(&[view.heading.clone(), "Measuring...".to_owned()])?;
        Ok(view)
    }

    fn graph(&self, rows: usize, columns: usize) -> Vec<String> {
        let highest = self.history.iter().map(|[read, write]| read + write);
        let top = round_up(highest.fold(1.0, f64::max));
        let bars = (1..=rows).rev().map(|row| {
            let level = top * (row as f64 - 0.5) / rows as f64;
            let cell = |&[read, write]: &[f64; 2]| match level {
                _ if level <= read => '#',
                _ if level <= read + write => '+',
                _ => ' ',
            };
            let label = if row == rows {
                top.to_string()
            } else {
                String::new()
            };
            let cells: String = self.history.iter().map(cell).collect();
            format!("{label:>6} |{cells:>columns$}")
        });
        let axis = format!("{:>6} +{:-^columns$}", 0, " MiB/s: # read, + write ");
        bars.chain([axis]).collect()
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // A terminal that has gone needs no tidying.
        let _ = execute!(stdout(), Show, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

impl Output for View {
    fn record(&mut self, sample: &Sample) -> Result<()> {
        let (width, height) = size();
        let columns = width.saturating_sub(AXIS_WIDTH);
        let [read, write] = sample.total.rates().map(Option::unwrap_or_default);
        self.history.push_back([read, write]);
        self.history
            .drain(..self.history.len().saturating_sub(columns));

        let mut totals = format!("Read {read:.1} MiB/s   Write {write:.1} MiB/s");
        if let Some((busy, capacity)) = sample.percent_busy().zip(sample.capacity) {
            totals += &format!("   Busy {busy:.1}% of {capacity:.0} MiB/s");
        }
        let table = table(sample, height / 2);
        let mut lines = vec![self.heading.clone(), totals, String::new()];
        lines.extend(self.graph(
            height.saturating_sub(lines.len() + 1 + table.len()),
            columns,
        ));
        lines.extend(table);
        draw(&lines)
    }
}

/// The busiest parts, and the sum of those that do not fit in `rows` lines.
fn table(sample: &Sample, rows: usize) -> Vec<String> {
    let ranking = sample.ranking();
    let Some(is_estimate) = ranking.first().map(|part| part.is_estimate) else {
        return Vec::new();
    };
    let row = |name: &str, [read, write]: [String; 2], rest: &str| {
        format!("{name:<13}{read:>11}{write:>12} {rest}")
    };
    let part_row = |part: &&Part| {
        let share = (part.flow.rate() / sample.total.rate().max(f64::MIN_POSITIVE)).min(1.0);
        let percent = figure(Some(100.0 * share), is_estimate);
        let bar = "=".repeat((share * 35.0).round() as usize);
        let rates = part.flow.rates().map(|rate| figure(rate, is_estimate));
        row(&part.name, rates, &format!("{percent:>6}% {bar}"))
    };

    let (kind, note) = if is_estimate {
        ("MASTER", ESTIMATE_NOTE)
    } else {
        ("CONTROLLER", "")
    };
    let mut lines = vec![row(
        kind,
        ["READ MiB/s", "WRITE MiB/s"].map(String::from),
        &format!("  SHARE {note}"),
    )];
    let fitting = if ranking.len() < rows {
        ranking.len()
    } else {
        rows.saturating_sub(2)
    };
    let (shown, rest) = ranking.split_at(fitting);
    lines.extend(shown.iter().map(part_row));
    if !rest.is_empty() {
        let sum = |direction: usize| {
            rest.iter()
                .filter_map(|part| part.flow.rates()[direction])
                .reduce(|a, b| a + b)
        };
        let sums = [0, 1].map(|direction| figure(sum(direction), is_estimate));
        lines.push(row(&format!("{} more", rest.len()), sums, ""));
    }
    lines
}

/// To one significant digit, so that the axis seldom changes.
fn round_up(value: f64) -> f64 {
    let unit = 10f64.powi(value.log10() as i32);
    (value / unit).ceil() * unit
}

fn size() -> (usize, usize) {
    let size = terminal::window_size()
        .ok()
        .map(|size| (size.columns, size.rows));
    let (width, height) = size
        .filter(|&(width, height)| width > 0 && height > 0)
        .unwrap_or(USUAL_SIZE);
    // Terminals disagree on what a character in the last column does.
    (usize::from(width) - 1, height.into())
}

/// All of it each time, as the kernel's messages also land on a console.
fn draw(lines: &[String]) -> Result<()> {
    let ((width, height), mut frame) = (size(), Vec::new());
    for (row, line) in (0..).zip(lines.iter().take(height)) {
        let fitting = line[..line.len().min(width)].trim_end();
        queue!(
            frame,
            MoveTo(0, row),
            Print(fitting),
            Clear(ClearType::UntilNewLine)
        )?;
    }
    queue!(frame, Clear(ClearType::FromCursorDown))?;
    stdout().write_all(&frame)?;
    Ok(stdout().flush()?)
}
