// SPDX-License-Identifier: GPL-2.0

use super::{subject, LOSS};
use crate::{rig::*, tools::*};
use guest::{model, perf::Event};

#[test]
fn perf_stat_agrees_with_the_traffic() {
    let s = subject();
    let _rig = s.rig();
    let probes = [s.reads, s.writes, s.activates, s.clock];
    let events = probes.map(|probe| format!("{}/{}/", s.pmu.0, probe.terms));
    let stats = perf_stat(&format!("-a -e {} sleep 20", events.join(",")));
    assert_eq!(stats.len(), probes.len());
    for (stat, probe) in stats.iter().zip(probes) {
        let rate = model::get(&format!("rate.{}", probe.signal)) as f64;
        assert_near(probe.terms, stat.per_second(), rate, LOSS);
        assert_near("seconds", stat.seconds_running, 20.0, 0.01);
    }
}

#[test]
fn an_event_that_nobody_reads_passes_32_bits() {
    let s = subject();
    let _rig = s.rig();
    for probe in [s.reads, s.clock] {
        let event = s.open(probe);
        let seconds = 1e10 / model::get(&format!("rate.{}", probe.signal)) as f64;
        let spans = measure(&[(&event, probe.signal)], || sleep(seconds));
        assert_exact(&spans, LOSS);
        assert!(spans[0].count > 2 << 32);
        report(
            &format!("loss of {}, never read", probe.terms),
            format!("{:.1e}", spans[0].loss()),
        );
    }
    assert_eq!(model::get("overflows"), 0);
}

#[test]
fn reading_one_event_often_does_not_starve_another() {
    let s = subject();
    let _rig = s.rig();
    let (often, never) = (s.open(s.reads), s.open(s.clock));
    let spans = measure(
        &[(&often, s.reads.signal), (&never, s.clock.signal)],
        || {
            for _ in 0..3000 {
                often.count();
                sleep(0.01);
            }
        },
    );
    assert_exact(&spans, LOSS);
    report(
        "loss at 100 reads a second",
        format!("{:.1e}", spans[1].loss()),
    );
}

#[test]
fn hundreds_of_users_all_count_all_the_time() {
    let s = subject();
    let _rig = s.rig();
    let probes = [s.reads, s.writes, s.clock].repeat(100);
    let events: Vec<Event> = probes.iter().map(|&probe| s.open(probe)).collect();
    let watched: Vec<_> = events.iter().zip(probes.iter().map(|p| p.signal)).collect();
    assert_exact(&measure(&watched, || sleep(10.0)), LOSS);
    for reading in events.iter().map(Event::read) {
        assert_eq!(reading.running, reading.enabled);
    }
}

#[test]
fn only_the_time_enabled_is_counted() {
    let s = subject();
    let _rig = s.rig();
    // The twin keeps the counter running while the event is disabled.
    let (_twin, event) = (s.open(s.reads), s.open(s.reads));
    let rate = model::get(&format!("rate.{}", s.reads.signal)) as f64;
    sleep(1.0);
    event.disable();
    let stopped = event.count();
    assert_near("before", stopped as f64, rate, 0.001);
    sleep(5.0);
    assert_eq!(event.count(), stopped);
    event.enable();
    sleep(1.0);
    assert_near("after", event.count() as f64, 2.0 * rate, 0.001);
    event.reset();
    sleep(1.0);
    assert_near("reset", event.count() as f64, rate, 0.001);
}

#[test]
fn a_group_counts_as_one() {
    let s = subject();
    let _rig = s.rig();
    let probes = [s.clock, s.reads, s.writes, s.reads];
    model::set("traffic", 0);
    let group = s.pmu.open_group(&probes.map(|probe| probe.terms)).unwrap();
    model::set("traffic", 1);
    for _ in 0..20 {
        sleep(1.0);
        group[0].group_counts();
    }
    model::set("traffic", 0);
    let counted = probes.map(|probe| model::get(&format!("counted.{}", probe.signal)));
    let before_opening = counted[0] - group[0].group_counts()[0];
    assert!(
        before_opening < counted[0] / 10_000,
        "probing runs only the clock, and briefly"
    );
    assert_eq!(group[0].group_counts()[1..], counted[1..]);
}

#[test]
fn whatever_others_do_under_every_answer() {
    let s = subject();
    let mut random = fastrand::Rng::with_seed(2);
    s.under_every_answer(|_| {
        let (steady, mut others) = (s.open(s.reads), Vec::new());
        let spans = measure(&[(&steady, s.reads.signal)], || {
            for _ in 0..150 {
                let probe = random
                    .choice([s.reads, s.writes, s.activates, s.clock])
                    .unwrap();
                others.push(s.open(probe));
                let other = random.usize(..others.len());
                match random.u8(..8) {
                    0 => drop(steady.count()),
                    1 => drop(others[other].count()),
                    2 => others[other].disable(),
                    3 => others[other].enable(),
                    4 => others.clear(),
                    _ => drop(others.swap_remove(other)),
                }
                sleep(random.f64() * 0.3);
            }
        });
        assert_exact(&spans, LOSS);
    });
}

#[test]
fn a_sampling_leader_reads_it_and_throttling_loses_nothing() {
    let s = subject();
    let _rig = s.rig();
    let steady = s.open(s.reads);
    let (cpu, event) = (
        s.pmu.file("cpumask"),
        format!("{}/{}/", s.pmu.0, s.reads.terms),
    );
    let limit = "/proc/sys/kernel/perf_event_max_sample_rate";
    let spans = measure(&[(&steady, s.reads.signal)], || {
        sh(&format!(
            "echo 1000 >{limit}
             perf record -q -B -N --synth=no -C {cpu} -c 200000 -e '{{cpu-clock,{event}}}:S' \
                 -o /tmp/perf.data sleep 0.2
             echo 100000 >{limit}"
        ));
    });
    assert_exact(&spans, 1e-3);
    assert!(sh("perf report --stats -i /tmp/perf.data").contains(" THROTTLE"));
    // Each sample carries the growth since the one before.
    let samples = sh("perf script -F time,period,event -i /tmp/perf.data");
    let samples: Vec<(f64, f64)> = (samples.lines().filter(|line| line.contains(&event)))
        .map(|line| line.split([':', ' ']).filter_map(|word| word.parse().ok()))
        .map(|mut numbers| (numbers.next().unwrap(), numbers.next().unwrap()))
        .collect();
    let seconds = samples.last().unwrap().0 - samples[0].0;
    let counted: f64 = samples[1..].iter().map(|sample| sample.1).sum();
    let rate = model::get(&format!("rate.{}", s.reads.signal)) as f64;
    assert_near("samples", counted / seconds, rate, 0.005);
}
