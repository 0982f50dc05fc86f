// SPDX-License-Identifier: GPL-2.0

//! `make bench`: runs the guest's `bench` on each driver, and reports the costs side by side.

mod report;

use crate::{
    board::Board,
    guest::{Guest, Outcome},
};
use anyhow::{bail, ensure, Result};
use rayon::prelude::*;
use report::{csv, table, Cost, Row};

const CSV: &str = "build/bench.csv";
const NULL_MODULE: &str = "null_pmu";

/// Each module has a boot of its own, since the perf core remembers which PMUs a CPU has used.
fn boot(board: &Board, module: &str) -> Result<String> {
    let mut command = format!("bench {module} {}", board.bench);
    if let (Some(afterwards), false) = (&board.bench_afterwards, module == NULL_MODULE) {
        command += &format!(" && {afterwards} | sed 's/^/# {module}: /'");
    }
    let guest = Guest {
        flavour: "release",
        module: Some(module),
        command: Some(&command),
        // One CPU, which ticks while it idles as a busy one would.
        kernel_arguments: "maxcpus=1 nohz=off",
        qemu_arguments: &board.bench_qemu,
        ..Guest::new(board)
    };
    let Outcome { output, status } = guest.boot(true)?;
    ensure!(status? == 0, "{}: {output}", board.name);
    Ok(output)
}

fn measure(board: &Board) -> Result<(Vec<Row>, String)> {
    let modules = [
        Some(&*board.rust_driver),
        board.c_driver.as_deref(),
        Some(NULL_MODULE),
    ];
    let outputs = modules.iter().flatten().map(|module| boot(board, module));
    let output: String = outputs.collect::<Result<_>>()?;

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

pub fn run(boards: &str) -> Result<u8> {
    let boards: Vec<&str> = boards.split_whitespace().collect();
    let parts = boards.par_iter().map(|name| {
        let board = Board::load(name)?;
        let (rows, remarks) = measure(&board)?;
        println!("{}{remarks}", table(&board, &rows)?);
        csv(&board, &rows)
    });
    let head = "board,operation,events,driver,accesses,instructions,driver_instructions\n";
    std::fs::write(CSV, head.to_owned() + &parts.collect::<Result<String>>()?)?;
    println!("The figures are also in {CSV}.");
    Ok(0)
}
