// SPDX-License-Identifier: GPL-2.0

//! `ddrtop check`: holds the PMU against what is known without it.

use crate::{
    counter::{Counter, Tally},
    masters,
    memory::{Memory, MIB},
    meter::{Meter, Sample},
};
use anyhow::Result;
use std::{fs, hint::black_box, thread, time::Duration};

/// No cache of these SoCs is above 1 MiB.
const BUFFER_BYTES: usize = 16 << 20;
const PASSES: usize = 8;
const READ_MIB: f64 = (PASSES * BUFFER_BYTES) as f64 / MIB;
const LINE_BYTES: usize = 64;
const PAGE_BYTES: usize = 4096;
/// Room for prefetching, page table walks and other programs. A wrong width is off by 50% or more.
const BUFFER_TOLERANCE: f64 = 0.1;

const IDLE: Duration = Duration::from_secs(1);
/// In MT/s: the slowest operating point of an i.MX8M.
const LOWEST_DATA_RATE: f64 = 100.0;
const CLOCK_TOLERANCE: f64 = 0.01;
/// How many times the range of a 32-bit counter the clock is left unread.
const OVERFLOWS: f64 = 1.25;

/// Returns the exit status.
pub fn run(memory: &Memory) -> Result<u8> {
    let mut probes = Probes::open(memory)?;
    let with_overruns = memory.pmus.iter().filter(|pmu| pmu.has("overruns"));
    let overruns = with_overruns.map(|pmu| Counter::steady(pmu, "overruns", 1.0));
    let overruns: Vec<Counter> = overruns.collect::<Result<_>>()?;
    let buffer = buffer();
    introduce(memory);

    let mut report = Report::default();
    let idle = probes.idle()?.sample;
    let [read, write] = idle.total.0.map(rate);
    println!("     idle      {read:.1} MiB/s read, {write:.1} MiB/s written");
    if report.clock(memory, rate(idle.clock)) {
        let seconds = OVERFLOWS * 2f64.powi(32) / rate(idle.clock);
        println!("     waiting   {seconds:.1} s, for the counters to overflow");
        let unread = probes.during(|| thread::sleep(Duration::from_secs_f64(seconds)))?;
        report.overflow(idle.clock, unread.sample.clock);
    }

    let spans = [
        probes.idle()?,
        probes.during(|| read_lines(&buffer))?,
        probes.idle()?,
    ];
    let reads = spans.each_ref().map(|span| span.sample.total.0[0]);
    report.steadiness(reads);
    report.buffer(
        "buffer",
        reads,
        "Is the width of the bus right? Try --bus-width.",
    );
    if let [Some(before), Some(during), Some(after)] = spans.map(|span| span.cpu_reads) {
        let doubt = "The CPU's ID, or the masters' byte count, is not as ddrtop expects.";
        report.buffer(masters::CPU.name, [before, during, after], doubt);
    }
    report.overruns(overruns)?;

    println!("{}", if report.failed { "FAIL" } else { "PASS" });
    Ok(report.failed.into())
}

fn introduce(memory: &Memory) {
    let board = fs::read_to_string("/sys/firmware/devicetree/base/model");
    let board = board
        .as_deref()
        .unwrap_or("an unnamed board")
        .trim_end_matches('\0');
    let system = rustix::system::uname();
    let (version, release) = (
        env!("CARGO_PKG_VERSION"),
        system.release().to_string_lossy(),
    );
    println!("ddrtop {version} on {board}, Linux {release}");
    println!(
        "{}, {} bytes a count",
        memory.title(),
        (memory.mib_per_count * MIB).round()
    );
}

fn rate(tally: Tally) -> f64 {
    tally.rate().unwrap_or_default()
}

/// Each page is unlike the others, so that the kernel cannot let them share memory.
fn buffer() -> Vec<u8> {
    let mut buffer = black_box(vec![0; BUFFER_BYTES]);
    for (number, page) in (1u32..).zip(buffer.chunks_mut(PAGE_BYTES)) {
        page[..4].copy_from_slice(&number.to_ne_bytes());
    }
    buffer
}

/// One byte brings its whole cache line from memory.
fn read_lines(buffer: &[u8]) {
    for _ in 0..PASSES {
        black_box((black_box(buffer).iter().step_by(LINE_BYTES)).fold(0, |sum, byte| sum ^ byte));
    }
}

struct Probes {
    meter: Meter,
    cpu_reads: Option<Counter>,
}

struct Span {
    sample: Sample,
    cpu_reads: Option<Tally>,
}

impl Probes {
    fn open(memory: &Memory) -> Result<Self> {
        let (meter, mut cpu_reads) = (Meter::open(memory, &[])?, None);
        if memory.has_masters {
            let [reads, _] = Counter::of_master(&memory.pmus[0], &masters::CPU)?;
            reads.switch(true)?;
            cpu_reads = Some(reads);
        }
        Ok(Self { meter, cpu_reads })
    }

    fn take(&mut self) -> Result<Span> {
        Ok(Span {
            sample: self.meter.sample()?,
            cpu_reads: self.cpu_reads.as_mut().map(Counter::take).transpose()?,
        })
    }

    /// In the steps of an ordinary run, which no counter can overflow in.
    fn idle(&mut self) -> Result<Span> {
        self.take()?;
        let steps = self.meter.steps_in(IDLE);
        for _ in 0..steps {
            self.meter.step()?;
            thread::sleep(IDLE / steps);
        }
        self.take()
    }

    fn during(&mut self, work: impl FnOnce()) -> Result<Span> {
        self.take()?;
        work();
        self.take()
    }
}

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Report {
    fn line(&mut self, name: &str, ok: bool, finding: &str, doubt: &str) -> bool {
        println!("{:<5}{name:<10}{finding}", if ok { "ok" } else { "FAIL" });
        if !ok {
            println!("{:<5}{doubt}", "");
        }
        self.failed |= !ok;
        ok
    }

    fn clock(&mut self, memory: &Memory, ticks_per_second: f64) -> bool {
        let (mhz, top) = (ticks_per_second / 1e6, memory.family.top_data_rate);
        let data_rate = mhz * memory.family.transfers_per_tick;
        let possible = LOWEST_DATA_RATE * (1.0 - CLOCK_TOLERANCE)..=top * (1.0 + CLOCK_TOLERANCE);
        self.line(
            "clock",
            possible.contains(&data_rate),
            &format!(
                "{mhz:.1} MHz, so the DRAM makes {data_rate:.0} MT/s ({LOWEST_DATA_RATE} to {top})"
            ),
            "The PMU is unclocked, or its clock is not the one that ddrtop expects.",
        )
    }

    fn overflow(&mut self, short: Tally, long: Tally) {
        let share = rate(long) / rate(short);
        self.line(
            "overflow",
            (share - 1.0).abs() <= CLOCK_TOLERANCE,
            &format!(
                "counted {:.2}% of the clock's ticks (within {}%)",
                share * 100.0,
                CLOCK_TOLERANCE * 100.0
            ),
            "Counts were lost, or the DRAM changed its speed. Is devfreq at work?",
        );
    }

    fn steadiness(&mut self, [before, during, after]: [Tally; 3]) {
        let limit = READ_MIB * BUFFER_TOLERANCE / 2.0 / during.seconds;
        let (before, after) = (rate(before), rate(after));
        self.line(
            "steady",
            (after - before).abs() <= limit,
            &format!("idle reads were {before:.1}, then {after:.1} MiB/s (within {limit:.0})"),
            "Other traffic blurs the buffer test. Stop it, and check again.",
        );
    }

    fn buffer(&mut self, name: &str, [before, during, after]: [Tally; 3], doubt: &str) {
        let counted = during.amount - during.seconds * (rate(before) + rate(after)) / 2.0;
        self.line(
            name,
            (counted / READ_MIB - 1.0).abs() <= BUFFER_TOLERANCE,
            &format!(
                "read {READ_MIB} MiB, counted {counted:.1} above idle (within {}%)",
                BUFFER_TOLERANCE * 100.0
            ),
            doubt,
        );
    }

    fn overruns(&mut self, counters: Vec<Counter>) -> Result<()> {
        if counters.is_empty() {
            println!("     overruns  this driver does not count them");
            return Ok(());
        }
        let mut times = 0.0;
        for mut counter in counters {
            times += counter.take()?.amount;
        }
        let finding = format!("times that the driver lost counts: {times}");
        self.line(
            "overruns",
            times == 0.0,
            &finding,
            "The kernel's log says why.",
        );
        Ok(())
    }
}
