// SPDX-License-Identifier: GPL-2.0

//! A random walk through the perf core's calls, from several threads, with every count checked.

use super::{
    target::{Offer, Tally},
    *,
};
use guest::{
    perf::{flag, Reading, FORMAT_GROUP},
    sys::{core_pmu::set_period, Attr},
};
use std::{
    ops::RangeInclusive,
    panic,
    process::Command,
    sync::{
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
        Mutex,
    },
    thread,
};

const THREADS: usize = 3;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);
static SECOND_LOOKS: AtomicU64 = AtomicU64::new(0);
static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// Something that the documentation allows to cost counts, and to enable what was disabled.
struct Disturbance;

impl Disturbance {
    fn begin() -> Self {
        BEGUN.fetch_add(1, SeqCst);
        Self
    }

    /// A number that stays the same until the next one begins, unless one is going on.
    fn calm() -> Option<u64> {
        Some(ENDED.load(SeqCst)).filter(|&ended| ended == BEGUN.load(SeqCst))
    }
}

impl Drop for Disturbance {
    fn drop(&mut self) {
        ENDED.fetch_add(1, SeqCst);
    }
}

/// A step, and the read that follows it, between two tallies.
#[derive(Clone, Copy, Debug)]
struct Observation {
    before: Tally,
    reading: Reading,
    after: Tally,
    running: bool,
    calm: Option<u64>,
}

impl Observation {
    fn is_calm_until(self, now: Self) -> bool {
        now.calm.is_some() && now.calm == self.calm
    }

    fn takes_turns_until(self, now: Self) -> bool {
        let waited = |at: Self| at.reading.enabled - at.reading.running;
        waited(now) != waited(self)
    }

    /// The counts that can follow this one.
    fn allows(self, now: Self) -> RangeInclusive<u64> {
        let calm = self.is_calm_until(now);
        let most = match (self.running || !calm, now.running) {
            (true, _) => now.after.ceiling - self.before.ceiling,
            (false, true) => now.after.ceiling - now.before.ceiling,
            (false, false) => 0,
        };
        let least = match self.running && calm && !self.takes_turns_until(now) {
            true => now.before.floor - self.after.floor,
            false => 0,
        };
        self.reading.count + least..=self.reading.count + most
    }
}

struct Member<'a> {
    event: Event,
    probe: &'a Probe,
    enabled: bool,
    /// The tally before the present step.
    before: Tally,
    /// The earliest observation since which nothing has changed. Errors add up against it.
    anchor: Option<Observation>,
    _as_rival: Option<Disturbance>,
}

impl Member<'_> {
    fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
        match enabled {
            true => self.event.enable(),
            false => self.event.disable(),
        }
    }

    /// The reading, and the counts of the group if the event is read as one.
    fn read(&self) -> (Reading, Vec<u64>) {
        let mut words = self.event.words();
        let group = words.split_off(3);
        let reading = Reading {
            count: *group.first().unwrap_or(&words[0]),
            enabled: words[1],
            running: words[2],
        };
        (reading, group)
    }

    fn observe(&self, reading: Reading, running: bool, calm: Option<u64>) -> Observation {
        Observation {
            before: self.before,
            reading,
            after: self.probe.tally(),
            running,
            calm: calm.filter(|_| calm == Disturbance::calm()),
        }
    }

    /// Returns whether the count was held to a floor as well as a ceiling.
    fn check(&mut self, mut now: Observation) -> bool {
        // For a few instructions of a rescheduling, the perf core answers a read from another CPU
        // without asking the driver. Counts that are really lost are still missing at a second look.
        let is_behind = |then: Observation| now.reading.count < *then.allows(now).start();
        if now.running && self.anchor.is_some_and(is_behind) {
            SECOND_LOOKS.fetch_add(1, SeqCst);
            self.before = self.probe.tally();
            now = self.observe(self.read().0, true, now.calm);
        }
        let Some(then) = self.anchor.replace(now) else {
            let ceiling = now.after.ceiling - now.before.ceiling;
            assert!(now.reading.count <= ceiling, "{:?} {now:?}", self.probe);
            return false;
        };
        let allowed = then.allows(now);
        assert!(
            allowed.contains(&now.reading.count),
            "not in {allowed:?}\n{:?}\n{then:?}\n{now:?}",
            self.probe
        );
        if then.is_calm_until(now) && !then.takes_turns_until(now) && then.running == now.running {
            self.anchor = Some(then);
        }
        *allowed.start() > then.reading.count
    }
}

struct Walker<'a> {
    offer: &'a Offer,
    random: fastrand::Rng,
    /// Each has its leader first.
    groups: Vec<Vec<Member<'a>>>,
    checks: usize,
    checks_with_floor: usize,
}

impl<'a> Walker<'a> {
    fn open(&mut self, leader: Option<&Member<'a>>) -> Option<Member<'a>> {
        let is_rival = !self.offer.rivals.is_empty() && self.random.u8(..) == 0;
        let choices = match is_rival {
            true => &self.offer.rivals,
            false => &self.offer.probes,
        };
        let kind = |probe: &Probe| (probe.attr.kind, probe.attr.flags, probe.cpu);
        let fitting = (choices.iter()).filter(|p| leader.is_none_or(|l| kind(l.probe) == kind(p)));
        let probe = self.random.choice(fitting.collect::<Vec<_>>())?;

        let (enabled, as_group) = (self.random.u8(..4) != 0, self.random.bool());
        let attr = Attr {
            flags: probe.attr.flags | if enabled { 0 } else { flag::DISABLED },
            read_format: match as_group && leader.is_none() {
                true => probe.attr.read_format | FORMAT_GROUP,
                false => probe.attr.read_format,
            },
            ..probe.attr
        };
        let as_rival = is_rival.then(Disturbance::begin);
        let (calm, before) = (Disturbance::calm(), probe.tally());
        let event = probe.open_as(attr, leader.map(|leader| &leader.event));
        let disturbed = calm.is_none() || calm != Disturbance::calm();
        match event.as_ref().map_err(|error| error.raw_os_error()) {
            Ok(_) => (),
            // The group is full, or has had to leave its CPU.
            Err(Some(libc::EINVAL))
                if leader.is_some() && (family() == Family::Power8 || probe.cpu == Some(1)) => {}
            Err(Some(libc::EINVAL | libc::ENODEV)) if disturbed => (),
            // The perf core swaps a task's events with a child's copies, and the child has exited.
            Err(Some(libc::ENODEV)) if leader.is_some() && attr.flags & flag::INHERIT != 0 => (),
            Err(errno) => panic!("{probe:?}: errno {errno:?}"),
        }
        Some(Member {
            event: event.ok()?,
            probe,
            enabled,
            before,
            anchor: None,
            _as_rival: as_rival,
        })
    }

    fn act(&mut self, group: &mut Vec<Member<'a>>) {
        let Some(chosen) = self.random.choice(0..group.len()) else {
            return group.extend(self.open(None));
        };
        let (leads, size, member) = (group[0].enabled, group.len(), &mut group[chosen]);
        match self.random.u16(..1000) {
            0..300 => (),
            300..500 => member.set_enabled(true),
            500..600 => member.set_enabled(false),
            // The perf core resets only the parent's part of an inherited count.
            600..630 if member.probe.attr.flags & flag::INHERIT == 0 => {
                member.event.reset();
                member.anchor = None;
            }
            630..660 => {
                let result = set_period(&member.event.0, self.random.u64(200_000..2_000_000));
                assert_eq!(result.is_ok(), member.probe.attr.sample_period != 0);
            }
            660..700 if size < 3 => {
                let sibling = self.open(Some(&group[0]));
                group.extend(sibling);
            }
            700..715 if chosen != 0 => drop(group.remove(chosen)),
            715..740 => {
                self.random.shuffle(group);
                group.clear();
            }
            740..745 if leads && member.enabled => {
                // Whatever else goes on, it gets its turn.
                let start = member.read().0.count;
                assert!(eventually(|| {
                    family().work(10_000);
                    member.read().0.count > start
                }));
            }
            745 => assert!(Command::new("true").status().unwrap().success()),
            _ => (),
        }
    }

    fn step(&mut self) {
        let index = self.random.usize(..self.groups.len());
        let mut group = std::mem::take(&mut self.groups[index]);
        family().work(self.random.u64(..200));
        let calm = Disturbance::calm();
        for member in &mut group {
            member.before = member.probe.tally();
            if member
                .anchor
                .is_some_and(|anchor| anchor.calm.is_none() || anchor.calm != calm)
            {
                member.set_enabled(member.enabled);
            }
        }

        self.act(&mut group);
        self.observe(&mut group, calm);
        self.groups[index] = group;
    }

    fn observe(&mut self, group: &mut [Member], calm: Option<u64>) {
        let readings: Vec<_> = group.iter().map(Member::read).collect();
        let leads = group.first().is_some_and(|leader| leader.enabled);
        // A closed member stays in the group for as long as a forked process has it.
        let in_groups = readings
            .first()
            .map(|leader| &leader.1)
            .filter(|counts| counts.len() == group.len());
        for (at, (member, &(reading, _))) in group.iter_mut().zip(&readings).enumerate() {
            if let Some(in_group) = in_groups.map(|counts| counts[at]) {
                let earlier = member.anchor.map_or(0, |anchor| anchor.reading.count);
                assert!(
                    (earlier..=reading.count).contains(&in_group),
                    "{in_group} after {earlier}, then {reading:?}"
                );
            }
            let now = member.observe(reading, leads && member.enabled, calm);
            self.checks += 1;
            self.checks_with_floor += usize::from(member.check(now));
        }
    }

    fn change_the_world(&mut self, rare: usize) {
        static POWER: Mutex<()> = Mutex::new(());
        if let (0, Some(&(signal, most))) = (
            self.random.u8(..100),
            self.random.choice(&self.offer.traffic),
        ) {
            let rate = (most >> self.random.u8(..16)) | 1;
            model::set(&format!("rate.{signal}"), rate);
        }
        if let (choice @ 0..2, Ok(_alone)) = (self.random.usize(..rare), POWER.try_lock()) {
            let _disturbance = Disturbance::begin();
            match (choice, family()) {
                (0, family) => family.replug(),
                // QEMU takes seconds over that.
                (_, Family::Cstate) if is_full() => suspend_to_ram(),
                _ => suspend_and_turn_back(),
            }
        }
    }
}

#[test]
fn every_count_follows_the_tally() {
    let _rig = family().rig();
    let (offer, steps) = (family().offer(), size(1_000_000, 3000).div_ceil(THREADS));
    // Otherwise a failure would wait for the other threads to finish.
    let show = panic::take_hook();
    panic::set_hook(Box::new(move |failure| {
        show(failure);
        HAS_FAILED.store(true, SeqCst);
    }));
    let walk = |stream| {
        sys::unpin().unwrap();
        // POWER8 has no counter that events can share.
        let groups = if family() == Family::Power8 { 1 } else { 4 };
        let mut walker = Walker {
            offer,
            random: random(stream),
            groups: (0..groups).map(|_| Vec::new()).collect(),
            checks: 0,
            checks_with_floor: 0,
        };
        for _ in (0..steps).take_while(|_| !HAS_FAILED.load(SeqCst)) {
            walker.step();
            walker.change_the_world(size(20_000, 1500));
        }
        [walker.checks, walker.checks_with_floor]
    };
    let totals = thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS as u64)
            .map(|n| scope.spawn(move || walk(n)))
            .collect();
        let totals = threads.into_iter().map(|thread| thread.join().unwrap());
        totals.fold([0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]])
    });
    let [checks, with_floor] = totals;
    report(
        "walk",
        format!(
            "{} steps, {checks} counts checked, {with_floor} of them from both sides",
            steps * THREADS
        ),
    );
    assert!(with_floor > checks / 10);
    let second_looks = SECOND_LOOKS.load(SeqCst) as usize;
    assert!(second_looks <= checks / 1000, "{second_looks}");
}
