// SPDX-License-Identifier: GPL-2.0

//! A run: samples at each interval, until it is stopped or its command ends.

use crate::{
    complain,
    masters::{self, Master},
    memory::Memory,
    meter::{Meter, SHORTEST_TURN},
    options::{Options, SHORTEST_INTERVAL},
    output::{self, Output},
    wakeups::{Wakeup, Wakeups},
    TROUBLE,
};
use anyhow::{anyhow, ensure, Result};
use rustix::{
    process::{kill_process, Pid, Signal},
    thread::{sched_setaffinity, CpuSet},
};
use std::{
    io::{self, stdin, stdout, ErrorKind, IsTerminal},
    ops::Range,
    os::unix::process::ExitStatusExt,
    process::{Child, Command},
    time::{Duration, Instant},
};

/// Returns the exit status.
pub fn run(memory: &Memory, options: &Options) -> Result<u8> {
    let mut meter = Meter::open(memory, &chosen_masters(memory, options)?)?;
    let is_live = options.command.is_empty() && stdout().is_terminal();
    let has_keys = is_live && stdin().is_terminal();
    let mut ending = Ending {
        wakeups: Wakeups::new(has_keys)?,
        child: None,
    };
    let mut outputs = output::open(memory, options, is_live, has_keys)?;

    let cpu = memory.pmus[0].cpu()?;
    meter.restart()?;
    if let [program, arguments @ ..] = &options.command[..] {
        match Command::new(program).args(arguments).spawn() {
            Ok(child) => ending.child = Some(child),
            Err(error) => {
                complain(&anyhow!(
                    "cannot run {program:?}: {error}: check its name and mode"
                ));
                // As in the shell.
                return Ok(if error.kind() == ErrorKind::NotFound {
                    127
                } else {
                    126
                });
            }
        }
    }

    // Only now, as the command must not inherit it.
    move_to(cpu);
    let recorded = record(&mut meter, &mut outputs, &mut ending, options);
    let finished: Vec<Result<()>> = outputs.into_iter().map(Output::finish).collect();
    let errors = [recorded]
        .into_iter()
        .chain(finished)
        .filter_map(Result::err);
    let errors: Vec<_> = errors.filter(|error| !reader_has_left(error)).collect();
    errors.iter().for_each(complain);
    Ok(match ending.status_of_command()? {
        0 if !errors.is_empty() => TROUBLE,
        status => status,
    })
}

fn chosen_masters(memory: &Memory, options: &Options) -> Result<Vec<&'static Master>> {
    let all = options.masters.is_empty();
    ensure!(
        all || memory.has_masters,
        "only the masters of the i.MX8MP are known: leave out --master"
    );
    let chosen = |master: &&Master| memory.has_masters && (all || options.masters.contains(master));
    Ok(masters::ALL.iter().filter(chosen).collect())
}

/// On any other CPU than the PMU's, each call would wake that one and spin until it answers.
fn move_to(cpu: u32) {
    let mut cpus = CpuSet::new();
    cpus.set(cpu as usize);
    // A cpuset may forbid it, which costs only time.
    let _ = sched_setaffinity(None, &cpus);
}

fn record(
    meter: &mut Meter,
    outputs: &mut [Box<dyn Output>],
    ending: &mut Ending,
    options: &Options,
) -> Result<()> {
    let interval = options.interval.unwrap_or(meter.default_interval());
    let mut start = Instant::now();
    let mut end = start + interval;
    // A quick round first, so that a short command gets a figure for every master too. It ends a
    // little early, since the command has had a head start.
    let quick = Duration::from_secs_f64(0.9 * SHORTEST_INTERVAL);
    let mut ended = false;
    if interval >= 2 * quick {
        ended = measure(meter, ending, start..start + quick)?;
        start += quick;
    }
    for _ in 0..options.count.map_or(u64::MAX, u64::from) {
        ended = ended || measure(meter, ending, start..end)?;
        let sample = meter.sample()?;
        outputs
            .iter_mut()
            .try_for_each(|output| output.record(&sample))?;
        if ended {
            break;
        }
        (start, end) = (Instant::now(), end + interval);
        // After a hold-up, such as Ctrl-Z, there is nothing to catch up on.
        if end < start + interval / 2 {
            end = start + interval;
        }
    }
    Ok(())
}

/// Returns whether the run has ended within `span`.
fn measure(meter: &mut Meter, ending: &mut Ending, span: Range<Instant>) -> Result<bool> {
    let length = span.end - span.start;
    let steps = meter.steps_in(length);
    for step in 1..=steps {
        meter.step()?;
        // A late wake-up must not cost the next master its turn. The turns after it catch up.
        let earliest = Instant::now() + Duration::from_secs_f64(SHORTEST_TURN);
        if ending.comes_before(Some(earliest.max(span.start + length * step / steps)))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// As with `ddrtop | head`, which is no failure.
fn reader_has_left(error: &anyhow::Error) -> bool {
    (error.downcast_ref::<io::Error>()).is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// What ends a run: its command, or without one a signal or key.
struct Ending {
    wakeups: Wakeups,
    child: Option<Child>,
}

impl Ending {
    fn comes_before(&mut self, deadline: Option<Instant>) -> Result<bool> {
        loop {
            match (self.wakeups.next(deadline)?, &mut self.child) {
                (Wakeup::Due, _) => return Ok(false),
                (Wakeup::Stop(_), None) => return Ok(true),
                (Wakeup::Other, None) => (),
                (wakeup, Some(child)) => {
                    if child.try_wait()?.is_some() {
                        return Ok(true);
                    }
                    match wakeup {
                        // The terminal has sent it to the command too.
                        Wakeup::Stop(Signal::INT) if stdin().is_terminal() => (),
                        Wakeup::Stop(signal) => kill_process(Pid::from_child(child), signal)?,
                        _ => (),
                    }
                }
            }
        }
    }

    /// Waits for the command, which outlives a run that has failed.
    fn status_of_command(&mut self) -> Result<u8> {
        while let Some(child) = &mut self.child {
            if let Some(status) = child.try_wait()? {
                let killed = status.signal().map(|signal| 128 + signal);
                return Ok(status.code().or(killed).map_or(TROUBLE, |code| code as u8));
            }
            self.comes_before(None)?;
        }
        Ok(0)
    }
}
