// SPDX-License-Identifier: GPL-2.0

//! The benchmark's figures, as a table and as CSV.

use crate::board::Board;
use anyhow::Result;
use std::fmt::Write;

/// Counted from the source of ST's drivers, which do not build on this kernel.
const ST_ACCESSES: &str = "No C peer in mainline. ST's newest driver makes 5 accesses for each \
    event read, 17 to add and delete one, and 3 for each counter plus 2 or 3 every 3.5 s.";

/// These wait for another task or CPU, which varies by more than a driver costs.
const UNSTEADY: [&str; 2] = ["inherited_fork", "remote_read"];

#[derive(Clone, Copy)]
pub struct Cost {
    pub accesses: f64,
    pub instructions: i64,
}

pub struct Row {
    pub operation: String,
    pub events: u32,
    pub rust: Cost,
    pub c: Option<Cost>,
    pub null: Cost,
}

impl Row {
    fn own_instructions(&self, cost: Cost) -> i64 {
        cost.instructions - self.null.instructions
    }

    /// C's cost over ours, in accesses and in driver instructions.
    fn ratios(&self) -> [Option<f64>; 2] {
        let own = |cost| self.own_instructions(cost) as f64;
        let pairs = self
            .c
            .map(|c| [(c.accesses, self.rust.accesses), (own(c), own(self.rust))]);
        pairs
            .unwrap_or_default()
            .map(|(c, rust)| (c > 0.0 && rust > 0.0).then(|| c / rust))
    }
}

pub fn table(board: &Board, rows: &[Row]) -> Result<String> {
    let mut text = format!(
        "{:<25}|{:^21}|{:^24}|{:^21}\n",
        board.name, "accesses", "total instructions", "driver instructions"
    );
    let mut line = |cells: [String; 11]| {
        let [a, b, c, d, e, f, g, h, i, j, k] = cells;
        writeln!(
            text,
            "{a:<18}{b:>6} |{c:>7}{d:>7}{e:>6} |{f:>7}{g:>8}{h:>8} |{i:>7}{j:>8}{k:>6}"
        )
    };
    let heads = [
        "operation",
        "events",
        "rust",
        "c",
        "ratio",
        "rust",
        "c",
        "null",
        "rust",
        "c",
        "ratio",
    ];
    line(heads.map(str::to_owned))?;
    let dash = || "-".to_owned();
    for row in rows {
        let both = |show: &dyn Fn(Cost) -> String| (show(row.rust), row.c.map_or_else(dash, show));
        let accesses = both(&|cost| cost.accesses.to_string());
        let totals = both(&|cost| cost.instructions.to_string());
        let own = both(&|cost| row.own_instructions(cost).to_string());
        let [by_accesses, by_instructions] = row
            .ratios()
            .map(|ratio| ratio.map_or_else(dash, |r| format!("{r:.2}")));
        line([
            row.operation.clone(),
            row.events.to_string(),
            accesses.0,
            accesses.1,
            by_accesses,
            totals.0,
            totals.1,
            row.null.instructions.to_string(),
            own.0,
            own.1,
            by_instructions,
        ])?;
    }

    if board.c_driver.is_none() {
        writeln!(text, "{ST_ACCESSES}")?;
        return Ok(text);
    }
    let [accesses, instructions] = [0, 1].map(|kind| {
        let is_steady = |row: &&Row| !UNSTEADY.contains(&&*row.operation);
        let small = rows.iter().filter(|row| row.events < 100).filter(is_steady);
        let logs: Vec<f64> = small
            .filter_map(|row| row.ratios()[kind])
            .map(f64::ln)
            .collect();
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    });
    writeln!(
        text,
        "C over Rust in the steady rows of up to 6 events, geometric mean: {accesses:.2} in accesses, \
         {instructions:.2} in driver instructions"
    )?;
    Ok(text)
}

pub fn csv(board: &Board, rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for row in rows {
        for (driver, cost) in [
            ("rust", Some(row.rust)),
            ("c", row.c),
            ("null", Some(row.null)),
        ] {
            if let Some(
                cost @ Cost {
                    accesses,
                    instructions,
                },
            ) = cost
            {
                let (case, own) = (
                    format!("{},{}", row.operation, row.events),
                    row.own_instructions(cost),
                );
                writeln!(
                    text,
                    "{},{case},{driver},{accesses},{instructions},{own}",
                    board.name
                )?;
            }
        }
    }
    Ok(text)
}
