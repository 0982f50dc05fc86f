// SPDX-License-Identifier: GPL-2.0

//! The records of a sampling event.

use crate::sys::core_pmu::Ring;

/// The `sample_type` that [`Records`] can parse: IP, address, read, call chain, period, weight and
/// data source. The `read_format` must be that of a group, and nothing more.
pub const SAMPLE_TYPE: u64 = 0x1 | 0x8 | 0x10 | 0x20 | 0x100 | 0x4000 | 0x8000;

const THROTTLE: u32 = 5;
const UNTHROTTLE: u32 = 6;
const SAMPLE: u32 = 9;

pub const MODE_KERNEL: u64 = 1;
pub const MODE_USER: u64 = 2;

#[derive(Debug)]
pub struct Sample {
    pub mode: u64,
    pub ip: u64,
    pub address: u64,
    pub period: u64,
    pub counts: Vec<u64>,
    /// Without the markers between its parts.
    pub chain: Vec<u64>,
    pub weight: u64,
    pub source: u64,
}

#[derive(Default)]
pub struct Records {
    pub samples: Vec<Sample>,
    pub throttles: usize,
    pub unthrottles: usize,
}

impl Sample {
    fn parse(record: &[u64]) -> Option<Self> {
        let (&[header, ip, address, period, members], rest) = record.split_first_chunk()?;
        let (counts, rest) = rest.split_at_checked(members as usize)?;
        let [_, ref chain @ .., weight, source] = *rest else {
            return None;
        };
        let is_address = |entry: &u64| !(-4095..0).contains(&(*entry as i64));
        Some(Self {
            mode: (header >> 32) & 7,
            ip,
            address,
            period,
            counts: counts.to_vec(),
            chain: chain.iter().copied().filter(is_address).collect(),
            weight,
            source,
        })
    }
}

impl Records {
    pub fn read(ring: &Ring) -> Self {
        let (words, mut records) = (ring.words(), Self::default());
        let mut rest = &words[..];
        while let Some(&header) = rest.first() {
            let record;
            (record, rest) = rest.split_at((header >> 48) as usize / 8);
            match header as u32 {
                SAMPLE => records
                    .samples
                    .push(Sample::parse(record).expect("a whole sample")),
                THROTTLE => records.throttles += 1,
                UNTHROTTLE => records.unthrottles += 1,
                other => panic!("a record of type {other}"),
            }
        }
        records
    }
}
