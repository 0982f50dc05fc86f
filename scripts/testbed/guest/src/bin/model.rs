// SPDX-License-Identifier: GPL-2.0

//! `model get KEY`, `model set KEY NUMBER` and `model restore` talk to the device models.
//! `model run SCRIPT` is for `init`: it ends the run with the script's output and status.

use anyhow::Result;
use guest::model;
use std::{
    io::Read,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
};

fn run(script: &str) -> Result<()> {
    let mut shell = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {script}")])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut pipe = shell.stdout.take().expect("a pipe was asked for");
    let forwarder = std::thread::spawn(move || {
        let mut bytes = [0; 4096];
        while let Ok(length @ 1..) = pipe.read(&mut bytes) {
            model::output(&bytes[..length]);
        }
    });
    let status = shell.wait()?;
    // Processes left in the background would hold the pipe open.
    Command::new("kill").args(["-KILL", "-1"]).output()?;
    forwarder.join().expect("forwarding does not panic");
    model::exit(status.code().or(status.signal()).unwrap_or(1) as u32);
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [verb, script] if verb == "run" && std::process::id() == 1 => run(script)?,
        [verb, ..] if verb == "get" => println!("{}", model::request(&arguments.join(" "))?),
        _ => drop(model::request(&arguments.join(" "))?),
    }
    Ok(())
}
