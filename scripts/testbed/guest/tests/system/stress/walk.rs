// SPDX-License-Identifier: GPL-2.0

//! A random walk through the perf core's calls, from several threads, with every count checked.

mod member;

use super::{target::Offer, *};
use guest::{
    perf::{flag, FORMAT_GROUP},
    sys::{core_pmu::set_period, Attr},
};
use member::{Disturbance, Member, SECOND_LOOKS};
use std::{
    panic,
    process::Command,
    sync::{
        atomic::{AtomicBool, Ordering::SeqCst},
        Mutex,
    },
    thread,
};

const THREADS: usize = 3;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

struct Walker<'a> {
    offer: &'a Offer,
    random: fastrand::Rng,
    /// Each has its leader first.
    groups: Vec<Vec<Member<'a>>>,
    /// The calls other than reads. Each read is a check.
    actions: usize,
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
            self.actions += 1;
            return group.extend(self.open(None));
        };
        let (leads, size, member) = (group[0].enabled, group.len(), &mut group[chosen]);
        match self.random.u16(..1000) {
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
                // POWER8 counts only the work that is done on an event's own CPU.
                if let (Family::Power8, Some(cpu)) = (family(), member.probe.cpu) {
                    sys::pin_to(cpu as usize).unwrap();
                }
                let counts = eventually(|| {
                    family().work(10_000);
                    member.read().0.count > start
                });
                assert!(counts, "{:?} {:?}", member.probe, member.read());
                sys::unpin().unwrap();
            }
            745 => assert!(Command::new("true").status().unwrap().success()),
            _ => return,
        }
        self.actions += 1;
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

    /// A short walk can be over within one suspend, when counts have no floor. Then it goes on.
    fn has_done(&self, share: usize) -> bool {
        let operations = self.actions + self.checks;
        let has_floors = self.checks_with_floor > self.checks / 10;
        operations >= if has_floors { share } else { 10 * share }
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
    let (offer, share) = (family().offer(), size(1_000_000, 7500).div_ceil(THREADS));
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
            actions: 0,
            checks: 0,
            checks_with_floor: 0,
        };
        while !walker.has_done(share) && !HAS_FAILED.load(SeqCst) {
            walker.step();
            walker.change_the_world(size(10_000, 1500));
        }
        [walker.actions, walker.checks, walker.checks_with_floor]
    };
    let totals = thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS as u64)
            .map(|n| scope.spawn(move || walk(n)))
            .collect();
        let totals = threads.into_iter().map(|thread| thread.join().unwrap());
        totals.fold([0; 3], |sum, one| [0, 1, 2].map(|at| sum[at] + one[at]))
    });
    let [actions, checks, with_floor] = totals;
    report(
        "walk",
        format!(
            "{actions} actions and {checks} reads, {with_floor} of them checked from both sides"
        ),
    );
    assert!(with_floor > checks / 10);
    let second_looks = SECOND_LOOKS.load(SeqCst) as usize;
    assert!(second_looks <= checks / 1000, "{second_looks}");
}
