// SPDX-License-Identifier: GPL-2.0

//! The layout of an event's configuration words.
//!
//! One [`Field`] both parses a request and makes its file in `format/`, so the two agree.
//!
//! # Examples
//!
//! ```
//! use rust_perf::prelude::*;
//!
//! // Users write `pmu/event=3,port=1/`.
//! const EVENT: Field = Field::new("event", Word::Config, 0..=7);
//! const PORT: Field = Field::new("port", Word::Config1, 4..=5);
//!
//! let config = Config::default().with(EVENT, 3).with(PORT, 1);
//! assert_eq!(config.get(EVENT), 3);
//! ```

use core::ops::RangeInclusive;
use kernel::{
    fmt,
    prelude::*, //
};

/// A configuration word of `struct perf_event_attr`.
#[derive(Clone, Copy)]
pub enum Word {
    /// `config`
    Config,
    /// `config1`
    Config1,
    /// `config2`
    Config2,
    /// `config3`
    Config3,
    /// `config4`
    Config4,
}

const WORD_NAMES: [&str; 5] = ["config", "config1", "config2", "config3", "config4"];

/// The configuration words of a request.
#[derive(Clone, Copy, Default)]
pub struct Config(pub(crate) [u64; WORD_NAMES.len()]);

impl Config {
    /// The value of `field`.
    #[inline]
    pub const fn get(&self, field: Field) -> u64 {
        (self.0[field.word as usize] & field.mask()) >> field.low
    }

    /// The first word.
    #[inline]
    pub const fn raw(&self) -> u64 {
        self.0[0]
    }

    /// A copy in which `field` is `value`, cut to the field's width.
    #[inline]
    pub const fn with(mut self, field: Field, value: u64) -> Self {
        let word = &mut self.0[field.word as usize];
        *word = (*word & !field.mask()) | ((value << field.low) & field.mask());
        self
    }

    /// The bits that belong to one of `fields`.
    pub(crate) const fn covered_by(mut fields: &[Field]) -> Self {
        let mut covered = Self([0; WORD_NAMES.len()]);
        while let [field, rest @ ..] = fields {
            covered = covered.with(*field, u64::MAX);
            fields = rest;
        }
        covered
    }

    #[inline]
    pub(crate) fn is_within(&self, covered: &Self) -> bool {
        let words = self.0.iter().zip(covered.0);
        words.fold(0, |stray, (word, known)| stray | (word & !known)) == 0
    }
}

/// A term that users can give to perf, as `event` in `pmu/event=3/`.
#[derive(Clone, Copy)]
pub struct Field {
    pub(crate) name: &'static str,
    word: Word,
    low: u8,
    high: u8,
}

impl Field {
    /// The field `name`, in `bits` of `word`. Meant for constants, where bad bits fail the build.
    pub const fn new(name: &'static str, word: Word, bits: RangeInclusive<u8>) -> Self {
        let (low, high) = (*bits.start(), *bits.end());
        assert!(low <= high && high < 64);
        Self {
            name,
            word,
            low,
            high,
        }
    }

    /// Bits that are accepted, but have no file.
    pub const fn unnamed(word: Word, bits: RangeInclusive<u8>) -> Self {
        Self::new("", word, bits)
    }

    #[inline]
    const fn mask(self) -> u64 {
        (u64::MAX << self.low) & (u64::MAX >> (63 - self.high))
    }
}

/// The text of the field's file in `format/`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = WORD_NAMES[self.word as usize];
        f.write_fmt(fmt!("{}:{}-{}", word, self.low, self.high))
    }
}

#[kunit_tests(rust_perf_format)]
mod tests {
    use super::*;
    use kernel::str::CString;

    const LOW: Field = Field::new("low", Word::Config, 0..=7);
    const TOP: Field = Field::new("top", Word::Config2, 60..=63);
    const ALL: Field = Field::new("all", Word::Config1, 0..=63);

    #[test]
    fn fields_select_their_bits() {
        let config = Config([0x1a5, u64::MAX, 0x9fff_0000_0000_0000, 0, 0]);
        assert_eq!(config.get(LOW), 0xa5);
        assert_eq!(config.get(TOP), 9);
        assert_eq!(config.get(ALL), u64::MAX);
    }

    #[test]
    fn every_bit_outside_the_fields_is_noticed() {
        let covered = Config::covered_by(&[LOW, TOP]);
        for word in 0..5 {
            for bit in 0..64 {
                let mut config = Config::default();
                config.0[word] = 1 << bit;
                let inside = (word == 0 && bit < 8) || (word == 2 && bit >= 60);
                assert_eq!(config.is_within(&covered), inside);
            }
        }
    }

    #[test]
    fn fields_print_as_perf_parses_them() -> Result {
        let text = CString::try_from_fmt(fmt!("{} {}", LOW, TOP))?;
        assert_eq!(text.to_bytes(), b"config:0-7 config2:60-63");
        Ok(())
    }
}
