// SPDX-License-Identifier: GPL-2.0

//! `make bench`: runs the guest's `bench` on each driver, and reports the costs side by side.

use crate::{
    board::Board,
    guest::{Guest, Outcome},
};
use anyhow::{bail, ensure, Result};
use rayon::prelude::*;
use std::fmt::Write;

const CSV: &str = "build/bench.csv";
const NULL_MODULE: &str = "null_pmu";

/// Counted from the source of ST's drivers, which do not build on this kernel.
const ST_ACCESSES: &str = "No C peer in mainline. ST's newest driver makes 5 accesses for each \
    event read, 17 to add and delete one, and 3 for each counter plus 2 or 3 every 3.5 s.";

#[derive(Clone, Copy)]
struct Cost {
    accesses: f64,
    instructions: i64,
}

struct Row {
    operation: String,
    events: u32,
    rust: Cost,
    c: Option<Cost>,
    null: Cost,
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

fn boot(board: &Board, module: Option<&str>, command: &str) -> Result<String> {
    let guest = Guest {
        flavour: "release",
        module,
        command: Some(command),
        // One CPU, which ticks while it idles as a busy one would.
        kernel_arguments: "maxcpus=1 nohz=off",
        // On powernv a CPU that Linux leaves out spins in firmware, and its instructions would count.
        qemu_arguments: match &*board.arch {
            "powerpc" => "-smp 1,cores=1",
            _ => "",
        },
        ..Guest::new(board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    ensure!(status? == 0, "{}: {output}", board.name);
    Ok(output)
}

fn measure(board: &Board, arguments: &str) -> Result<(Vec<Row>, String)> {
    let modules = [
        Some(&*board.rust_driver),
        board.c_driver.as_deref(),
        Some(NULL_MODULE),
    ];
    let bench = |module: &str| format!("bench {module} {arguments}");
    // A C driver that is built in needs a boot of its own.
    let built_in = modules[1].filter(|_| board.without_built_in_driver.is_some());
    let loadable = |module: &&str| Some(*module) != built_in;
    let commands = modules.into_iter().flatten().filter(loadable).map(bench);
    let afterwards = modules[..2].iter().flatten().filter_map(|module| {
        let command = board.bench_afterwards.as_ref()?;
        Some(format!(
            "modprobe {module} && {command} | sed 's/^/# {module}: /' && rmmod {module}"
        ))
    });
    let command = commands.chain(afterwards).collect::<Vec<_>>().join(" && ");
    let mut output = boot(board, None, &command)?;
    if let Some(module) = built_in {
        output += &boot(board, built_in, &bench(module))?;
    }

    let mut costs = Vec::new();
    let (remarks, lines): (Vec<&str>, Vec<&str>) =
        output.lines().partition(|line| line.starts_with('#'));
    for line in lines {
        let [module, operation, events, accesses, instructions] =
            line.split(' ').collect::<Vec<_>>()[..]
        else {
            bail!("{}: {line}", board.name);
        };
        let (accesses, instructions) = (accesses.parse()?, instructions.parse()?);
        costs.push((
            module,
            (operation, events.parse()?),
            Cost {
                accesses,
                instructions,
            },
        ));
    }
    let cases = costs.iter().filter(|(module, ..)| *module == NULL_MODULE);
    let rows = cases.filter_map(|&(_, case, null)| {
        let cost = |module| {
            costs
                .iter()
                .find(|c| (Some(c.0), c.1) == (module, case))
                .map(|c| c.2)
        };
        Some(Row {
            operation: case.0.to_owned(),
            events: case.1,
            rust: cost(modules[0])?,
            c: cost(modules[1]),
            null,
        })
    });
    Ok((rows.collect(), remarks.join("\n")))
}

fn table(board: &Board, rows: &[Row]) -> Result<String> {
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
        let small = rows.iter().filter(|row| row.events <= 3);
        let logs: Vec<f64> = small
            .filter_map(|row| row.ratios()[kind])
            .map(f64::ln)
            .collect();
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    });
    writeln!(
        text,
        "C over Rust at 1 and 3 events, geometric mean: {accesses:.2} in accesses, \
         {instructions:.2} in driver instructions"
    )?;
    Ok(text)
}

fn csv(board: &Board, rows: &[Row]) -> Result<String> {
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

pub fn run(boards: &str) -> Result<u8> {
    let boards: Vec<&str> = boards.split_whitespace().collect();
    let parts = boards.par_iter().map(|name| {
        let board = Board::load(name)?;
        let (rows, remarks) = measure(&board, &board.bench)?;
        println!("{}{remarks}", table(&board, &rows)?);
        csv(&board, &rows)
    });
    let head = "board,operation,events,driver,accesses,instructions,driver_instructions\n";
    std::fs::write(CSV, head.to_owned() + &parts.collect::<Result<String>>()?)?;
    println!("The figures are also in {CSV}.");
    Ok(0)
}
