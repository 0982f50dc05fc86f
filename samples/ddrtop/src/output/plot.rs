// SPDX-License-Identifier: GPL-2.0

//! `--plot`: bandwidth over time, in stacked bands.

use super::{or_explain, Output, ESTIMATE_NOTE};
use crate::meter::Sample;
use anyhow::Result;
use plotters::prelude::*;
use std::{
    ffi::OsString,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

const SIZE: (u32, u32) = (960, 480);
const LEGEND_WIDTH: u32 = 140;
/// More samples than this are merged, as they could not be told apart.
const MOST_COLUMNS: usize = 700;
const LONGEST_TITLE: usize = 100;

/// One for each band that gets a name.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(240, 228, 66),
];
const GREY: RGBColor = RGBColor(190, 190, 190);

pub struct Plot {
    path: PathBuf,
    file: File,
    title: String,
    samples: Vec<Sample>,
}

struct Band {
    name: String,
    colour: RGBColor,
    /// MiB/s in each column.
    rates: Vec<f64>,
}

impl Plot {
    /// The file is made now, so that a bad name does not cost a whole run.
    pub fn create(path: &Path, mut title: String, command: &[OsString]) -> Result<Self> {
        if !command.is_empty() {
            title += &format!(": {}", command.join(" ".as_ref()).to_string_lossy());
        }
        // plotters escapes markup, but XML has no way at all to hold these.
        let is_illegal =
            |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        Ok(Self {
            path: path.to_owned(),
            file: or_explain(File::create(path), path)?,
            title: title
                .replace(is_illegal, " ")
                .chars()
                .take(LONGEST_TITLE)
                .collect(),
            samples: Vec::new(),
        })
    }
}

impl Output for Plot {
    fn record(&mut self, sample: &Sample) -> Result<()> {
        self.samples.push(sample.clone());
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.samples.is_empty() {
            return Ok(());
        }
        let groups = self
            .samples
            .chunks(self.samples.len().div_ceil(MOST_COLUMNS));
        let columns: Vec<Sample> = groups.map(merge).collect();
        let mut svg = String::new();
        draw(&mut svg, &self.title, &columns)?;
        or_explain(self.file.write_all(svg.as_bytes()), &self.path)
    }
}

fn merge(samples: &[Sample]) -> Sample {
    let mut whole = samples[0].clone();
    samples[1..].iter().for_each(|sample| whole.extend(sample));
    whole
}

/// From the bottom up: the busiest parts and the rest, or without parts reads and writes.
fn bands(columns: &[Sample]) -> Vec<Band> {
    let band = |name: &str, colour, rate: &dyn Fn(&Sample) -> f64| Band {
        name: name.to_owned(),
        colour,
        rates: columns.iter().map(rate).collect(),
    };
    let whole = merge(columns);
    if whole.parts.is_empty() {
        let directions = ["read", "write"].into_iter().enumerate();
        return directions
            .map(|(n, name)| {
                band(name, COLOURS[n], &|column| {
                    column.total.rates()[n].unwrap_or_default()
                })
            })
            .collect();
    }

    let busiest = whole
        .ranking()
        .into_iter()
        .filter(|part| part.flow.rate() > 0.0);
    let mut rest = band("other", GREY, &|column| column.total.rate());
    let mut bands = Vec::new();
    for (part, colour) in busiest.zip(COLOURS) {
        let mark = if part.is_estimate { "~" } else { "" };
        let own = band(&format!("{mark}{}", part.name), colour, &|column| {
            let same = column.parts.iter().find(|other| other.name == part.name);
            same.map_or(0.0, |same| same.flow.rate())
        });
        for (left, rate) in rest.rates.iter_mut().zip(&own.rates) {
            *left = (*left - rate).max(0.0);
        }
        bands.push(own);
    }
    bands.push(rest);
    bands
}

/// The outline of columns of these heights.
fn steps<'a>(
    columns: &'a [Sample],
    heights: &'a [f64],
) -> impl DoubleEndedIterator<Item = (f64, f64)> + 'a {
    let corners = |(column, &height): (&Sample, &f64)| {
        [
            (column.end - column.seconds(), height),
            (column.end, height),
        ]
    };
    columns.iter().zip(heights).flat_map(corners)
}

fn draw(svg: &mut String, title: &str, columns: &[Sample]) -> Result<()> {
    let (bands, last) = (bands(columns), &columns[columns.len() - 1]);
    let stack = |column: usize| bands.iter().map(|band| band.rates[column]).sum();
    let highest = (0..columns.len()).map(stack).fold(1.0, f64::max);
    let shortest = |value: &f64| (*value as f32).to_string();
    let font = |size: u32| ("sans-serif", size).into_text_style(&SIZE);

    let page = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    page.draw_text(title, &font(20), (20, 14))?;
    let (left, legend) = page
        .margin(50, 5, 5, 0)
        .split_horizontally(SIZE.0 - LEGEND_WIDTH);
    let mut chart = ChartBuilder::on(&left)
        .x_label_area_size(45)
        .y_label_area_size(75)
        .build_cartesian_2d(0.0..last.end, 0.0..highest * 1.05)?;
    let note = match last.parts.first() {
        Some(part) if part.is_estimate => format!(" ({ESTIMATE_NOTE})"),
        _ => String::new(),
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(font(16))
        .x_label_formatter(&shortest)
        .y_label_formatter(&shortest)
        .x_desc(format!("Seconds{note}"))
        .y_desc("MiB/s, read and written")
        .draw()?;

    let mut keys = Vec::new();
    let mut floor = vec![0.0; columns.len()];
    for band in &bands {
        let top: Vec<f64> = floor
            .iter()
            .zip(&band.rates)
            .map(|(floor, rate)| floor + rate)
            .collect();
        let outline: Vec<_> = steps(columns, &top)
            .chain(steps(columns, &floor).rev())
            .collect();
        chart.draw_series([Polygon::new(outline, band.colour)])?;
        keys.push((band.name.as_str(), band.colour.filled(), 7));
        floor = top;
    }
    // Estimates can add up to more than there was.
    let totals: Vec<f64> = columns.iter().map(|column| column.total.rate()).collect();
    chart.draw_series([PathElement::new(
        steps(columns, &totals).collect::<Vec<_>>(),
        BLACK,
    )])?;
    keys.push(("total", BLACK.filled(), 1));

    for (row, (name, style, half_height)) in (0..).zip(keys.into_iter().rev()) {
        let y = 10 + 24 * row;
        legend.draw(&Rectangle::new(
            [(12, y - half_height), (26, y + half_height)],
            style,
        ))?;
        legend.draw_text(name, &font(16), (32, y - 6))?;
    }
    Ok(page.present()?)
}
