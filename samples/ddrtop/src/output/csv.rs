// SPDX-License-Identifier: GPL-2.0

//! `--csv`. No field is text of the user's, so none needs quotes.

use super::{or_explain, Output};
use crate::meter::Sample;
use anyhow::Result;
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

pub struct Csv {
    path: PathBuf,
    file: File,
    /// Where the last whole interval ends.
    length: u64,
}

impl Csv {
    pub fn create(path: &Path) -> Result<Self> {
        let mut csv = Self {
            path: path.to_owned(),
            file: or_explain(File::create(path), path)?,
            length: 0,
        };
        csv.append("time_s,interval_s,master,read_mib_s,write_mib_s,estimate\n")?;
        Ok(csv)
    }

    fn append(&mut self, rows: &str) -> Result<()> {
        let written = self.file.write_all(rows.as_bytes()).inspect_err(|_| {
            // A device cannot be cut back, and the first error is the one to tell.
            let _ = self.file.set_len(self.length);
        });
        self.length += rows.len() as u64;
        or_explain(written, &self.path)
    }
}

impl Output for Csv {
    fn record(&mut self, sample: &Sample) -> Result<()> {
        let times = format!("{:.6},{:.6}", sample.end, sample.seconds());
        let parts =
            (sample.parts.iter()).map(|part| (part.name.as_str(), part.flow, part.is_estimate));
        let mut rows = String::new();
        for (name, flow, is_estimate) in [("total", sample.total, false)].into_iter().chain(parts) {
            let [read, write] =
                (flow.rates()).map(|rate| rate.map_or(String::new(), |rate| format!("{rate:.3}")));
            rows += &format!("{times},{name},{read},{write},{}\n", u8::from(is_estimate));
        }
        self.append(&rows)
    }
}
