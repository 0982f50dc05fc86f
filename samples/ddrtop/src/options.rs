// SPDX-License-Identifier: GPL-2.0

//! The command line.

use crate::masters::{self, Master};
use anyhow::{anyhow, bail, ensure, Context, Result};
use lexopt::{prelude::*, Parser};
use std::{ffi::OsString, num::NonZeroU64, path::PathBuf, process, time::Duration};

const HELP: &str = "\
Usage: ddrtop [OPTIONS]              Show memory bandwidth until q or Ctrl-C
       ddrtop [OPTIONS] -- COMMAND   Give totals, mean and peak for a command
       ddrtop check                  Test whether this board counts correctly

  -i, --interval TIME   100ms to 60s. By default 1s, or 2s for over 15 masters
  -n, --count N         Stop after N intervals
  -m, --master NAMES    i.MX8MP: only these bus masters, such as a53,gpu3d
      --csv FILE        Write a row for each interval and master
      --plot FILE.svg   Draw bandwidth over time, at the end
      --bus-width BITS  The DRAM bus as wired on the board: 8, 16 or 32
  -h, --help
  -V, --version

A figure with ~ is an estimate. The masters of the i.MX8MP are:";

pub const SHORTEST_INTERVAL: f64 = 0.1;
const LONGEST_INTERVAL: f64 = 60.0;

#[derive(Default)]
pub struct Options {
    pub check: bool,
    pub interval: Option<Duration>,
    pub count: Option<NonZeroU64>,
    /// Empty for all that there are.
    pub masters: Vec<&'static Master>,
    pub csv: Option<PathBuf>,
    pub plot: Option<PathBuf>,
    pub bus_bits: Option<u32>,
    pub command: Vec<OsString>,
}

impl Options {
    pub fn from_arguments() -> Result<Self> {
        let options = Self::parse(Parser::from_env());
        options.map_err(|error| match error.downcast::<lexopt::Error>() {
            Ok(error) => anyhow!("{error}: see ddrtop --help"),
            Err(error) => error,
        })
    }

    fn parse(mut parser: Parser) -> Result<Self> {
        let mut options = Self::default();
        let mut watches = false;
        loop {
            if let Some(mut rest) = parser.try_raw_args() {
                if rest.next_if(|word| word == "--").is_some() {
                    options.command = rest.collect();
                    ensure!(
                        !options.command.is_empty(),
                        "nothing follows --: add the command to measure"
                    );
                    watches = true;
                    break;
                }
            }
            let Some(argument) = parser.next()? else {
                break;
            };
            watches |= !matches!(argument, Long("bus-width") | Value(_));
            match argument {
                Short('i') | Long("interval") => {
                    options.interval = Some(interval(&text(&mut parser)?)?)
                }
                Short('n') | Long("count") => options.count = Some(count(&text(&mut parser)?)?),
                Short('m') | Long("master" | "masters") => {
                    options.masters.extend(masters::named(&text(&mut parser)?)?);
                }
                Long("csv") => options.csv = Some(file(&mut parser)?),
                Long("plot") => options.plot = Some(svg(file(&mut parser)?)?),
                Long("bus-width") => options.bus_bits = Some(bits(&text(&mut parser)?)?),
                Short('h') | Long("help") => answer(&format!("{HELP}\n{}", masters::table())),
                Short('V') | Long("version") => {
                    answer(concat!("ddrtop ", env!("CARGO_PKG_VERSION")))
                }
                Value(word) if word.eq_ignore_ascii_case("check") => options.check = true,
                Value(word) => bail!(
                    "unexpected {word:?}: put -- before a command, and quote a value with spaces"
                ),
                _ => return Err(argument.unexpected().into()),
            }
        }
        ensure!(
            !(options.check && watches),
            "check takes only --bus-width: leave out the rest"
        );
        ensure!(
            options.count.is_none() || options.command.is_empty(),
            "a command is measured until it ends: leave out --count"
        );
        Ok(options)
    }
}

fn answer(text: &str) -> ! {
    println!("{text}");
    process::exit(0)
}

fn text(parser: &mut Parser) -> Result<String> {
    Ok(parser.value()?.string()?.trim().to_lowercase())
}

/// A number, and the letters after it.
fn quantity(text: &str) -> (&str, &str) {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    (number.trim_end_matches([' ', '-']), unit)
}

fn interval(text: &str) -> Result<Duration> {
    let (number, unit) = quantity(text);
    let unit = match unit {
        "ms" | "msec" => Some(1e-3),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" => Some(60.0),
        _ => None,
    };
    let number = number.replace(',', ".").parse::<f64>().ok();
    (number.zip(unit).map(|(number, unit)| number * unit))
        .filter(|seconds| (SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(seconds))
        .map(Duration::from_secs_f64)
        .with_context(|| format!("bad interval {text:?}: give 100ms to 60s, such as 500ms or 2s"))
}

fn count(text: &str) -> Result<NonZeroU64> {
    let count = text.parse().ok();
    count.with_context(|| format!("bad count {text:?}: give a whole number from 1 up"))
}

fn bits(text: &str) -> Result<u32> {
    match quantity(text) {
        (bits @ ("8" | "16" | "32"), "" | "bit" | "bits") => Ok(bits.parse()?),
        _ => bail!("bad bus width {text:?}: give 8, 16 or 32 bits"),
    }
}

/// Otherwise a forgotten name would make a file of the next option.
fn file(parser: &mut Parser) -> Result<PathBuf> {
    let name = parser.value()?;
    let is_option = name.as_encoded_bytes().starts_with(b"-");
    ensure!(
        !is_option,
        "{name:?} is no file name: give one, with ./ before a leading -"
    );
    Ok(name.into())
}

fn svg(path: PathBuf) -> Result<PathBuf> {
    let is_svg = (path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
    ensure!(
        is_svg,
        "cannot plot to {path:?}: give a name that ends in .svg"
    );
    Ok(path)
}
