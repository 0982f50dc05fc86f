// SPDX-License-Identifier: GPL-2.0

//! Reads that interrupt the driver's other callbacks.

use super::*;
use guest::sys::{
    bpf::{self, Hook},
    Attr,
};

/// The CPU's own cycles. Their interrupt is an NMI on arm64 and POWER8.
fn cycles() -> Attr {
    Attr {
        sample_period: 150_011,
        ..Attr::default()
    }
}

fn cpu_clock() -> Attr {
    Attr {
        kind: 1,
        ..cycles()
    }
}

/// Keeps CPU 0 in and out of the driver's callbacks, while `event` must lose nothing.
fn churn_beside(event: &Event) {
    let offer = family().offer();
    let (steady, other) = (&offer.probes[0], &offer.probes[1]);
    sys::pin_to(0).unwrap();
    steady.assert_follows(event, || {
        for _ in 0..size(2000, 100) {
            let other = other.open_as(other.attr, None).unwrap();
            other.disable();
            event.count();
            other.enable();
            family().work(100);
        }
    });
}

#[test]
fn from_a_samplers_group() {
    const READ: u64 = 0x10;
    let _rig = family().rig();
    let probe = &family().offer().probes[0];
    let sampler = Attr {
        sample_type: READ,
        read_format: guest::perf::FORMAT_GROUP,
        ..if family() == Family::Power8 {
            cycles()
        } else {
            cpu_clock()
        }
    };
    let leader = Event::open(sampler, None).unwrap();
    let ring = sys::core_pmu::Ring::map(&leader.0).unwrap();
    let event = Event::open(probe.attr, Some(&leader)).unwrap();
    churn_beside(&event);
    assert!(ring.words().len() > 100);
}

#[test]
fn from_bpf() {
    let mut rig = family().rig();
    let event = family().offer().probes[0].open();
    let (_sampler, reader);
    if family() == Family::Cstate {
        reader = bpf::Reader::attach(&event.0, Hook::Tracepoint(c"nmi_handler")).unwrap();
        // The other CPU has this one print its stack, in an NMI.
        let trigger = "taskset 2 sh -c 'for n in $(seq 100); do echo l >/proc/sysrq-trigger; done'";
        std::thread::scope(|scope| {
            scope.spawn(|| sh(trigger));
            churn_beside(&event);
        });
        rig.log.complaints();
    } else {
        // QEMU's 32-bit Arm machine has no counters in its CPU.
        let sampler = if cfg!(target_arch = "arm") {
            cpu_clock()
        } else {
            cycles()
        };
        _sampler = Event::open(sampler, None).unwrap();
        reader = bpf::Reader::attach(&event.0, Hook::Sampler(&_sampler.0)).unwrap();
        churn_beside(&event);
    }
    report("reads from BPF", reader.runs());
    assert!(reader.runs() >= 50);
    if cfg!(target_arch = "aarch64") {
        sh("dmesg | grep 'PMU driver.*using NMIs'");
    }
}
