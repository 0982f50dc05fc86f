// SPDX-License-Identifier: GPL-2.0

//! Faults of mainline's driver. Each case must go right on ours and wrong on that one, which also
//! shows that the case and the model can tell. The modules say which board a case needs.

use super::*;
use crate::{rig::*, tools::*, uncore::LOSS};
use guest::{
    perf::Event,
    sys::{Attr, Page},
};

#[track_caller]
fn only_c_fails(name: &str, case: impl Fn(&str) -> (bool, String)) {
    crate::rig::only_c_fails([RUST, C], name, &[], case);
}

fn counts_all(terms: &str, signal: &str, work: impl FnOnce(&Event)) -> (bool, String) {
    let event = PMU.open(terms);
    let span = measure(&[(&event, signal)], || work(&event))[0];
    (
        span.loss() < LOSS,
        format!("counted {} of {}", span.count, span.total),
    )
}

fn refuses_all(requests: &[(Pmu, &str)]) -> (bool, String) {
    let errno =
        |&(pmu, terms): &(Pmu, &str)| Event::open(pmu.attr(terms), None).err()?.raw_os_error();
    let refused = requests
        .iter()
        .filter(|request| errno(request) == Some(libc::EINVAL))
        .count();
    (
        refused == requests.len(),
        format!("refused {refused} of {}", requests.len()),
    )
}

/// Opens `leader`, which is another PMU's, and `member` in its group.
fn foreign_group(leader: Attr, member: &str) -> std::io::Result<[Event; 2]> {
    let cpu = PMU.file("cpumask").parse().unwrap();
    let leader = Event::open_on(leader, -1, cpu, None).unwrap();
    let member = Event::open_on(PMU.attr(member), -1, cpu, Some(&leader))?;
    Ok([member, leader])
}

mod mp {
    use super::*;

    #[test]
    fn closing_cycles_stops_the_others() {
        only_c_fails("cycles closed", |_| {
            counts_all("read-cycles", "read-cycles", |_| {
                drop(PMU.open("cycles"));
                sleep(1.0);
            })
        });
    }

    #[test]
    fn reading_cycles_puts_off_the_collection() {
        only_c_fails("cycles read often", |_| {
            counts_all("axid-read,axi_id=0x70", "read-bytes-70", |event| {
                let cycles = PMU.open("cycles");
                for _ in 0..100 {
                    sleep(0.1);
                    cycles.count();
                }
                model::set("traffic", 0);
                event.count();
            })
        });
    }

    #[test]
    fn reading_loses_counts() {
        only_c_fails("tight loop", |_| {
            guest::sys::pin_to(PMU.file("cpumask").parse().unwrap()).unwrap();
            counts_all("axid-read", "read-bytes-00", |event| {
                (0..2000).for_each(|_| _ = event.count());
            })
        });
    }

    #[test]
    fn a_group_that_cannot_fit_is_accepted() {
        only_c_fails("big group", |_| {
            let error = PMU
                .open_group(&["read", "write", "activate", "precharge"])
                .err();
            let errno = error.and_then(|error| error.raw_os_error());
            (errno == Some(libc::EINVAL), format!("errno {errno:?}"))
        });
    }

    #[test]
    fn a_throttled_group_breaks_later_events() {
        only_c_fails("after throttling", |_| {
            let limit = "/proc/sys/kernel/perf_event_max_sample_rate";
            sh(&format!("echo 250 >{limit}"));
            let cpu_clock = Attr {
                kind: 1,
                sample_period: 50_000,
                ..Attr::default()
            };
            let group = foreign_group(cpu_clock, "read").unwrap();
            sleep(0.01);
            drop(group);
            sh(&format!("echo 100000 >{limit}"));
            counts_all("read", "read", |_| sleep(1.0))
        });
    }

    #[test]
    fn reserved_bits_are_accepted() {
        only_c_fails("reserved bits", |_| {
            let requests = [
                "config=0x141",
                "config=0x100",
                "config=0x200",
                "axid-read,config2=0x10",
            ];
            refuses_all(&requests.map(|terms| (PMU, terms)))
        });
    }

    #[test]
    fn a_foreign_leader_is_taken_for_a_filter() {
        only_c_fails("foreign leader", |_| {
            let tracepoint = Attr {
                kind: 2,
                config: 0x41,
                ..Attr::default()
            };
            let group = foreign_group(tracepoint, "axid-read,axi_id=1");
            (group.is_ok(), format!("{:?}", group.map(drop)))
        });
    }

    #[test]
    fn a_plain_open_trips_lockdep() {
        only_c_fails("lockdep", |_| {
            let mut log = Log::follow();
            PMU.open("read");
            let warned = log.complaints().iter().any(|line| line.contains("WARNING"));
            (!warned, format!("warned: {warned}"))
        });
    }

    #[test]
    fn a_block_left_running_interrupts_for_ever() {
        only_c_fails("left running", |module| {
            unload(module);
            Page::map(0x3d80_0000).unwrap().write(0, 0b110);
            sh(&format!("modprobe {module}"));
            let overflows = growth("overflows", || sleep(10.0));
            (overflows == 0, format!("{overflows} interrupts in 10 s"))
        });
    }

    #[test]
    fn suspend_ends_the_counting() {
        only_c_fails("after suspend", |_| {
            let event = PMU.open("read");
            suspend(2);
            let span = measure(&[(&event, "read")], || sleep(1.0))[0];
            (
                span.loss() < LOSS,
                format!("counted {} of {}", span.count, span.total),
            )
        });
    }
}

mod mq {
    use super::*;

    #[test]
    fn cycles_are_masked_on_parts_without_a_start_value() {
        only_c_fails("cycles on 8MQ", |_| {
            counts_all("cycles", "cycles", |_| sleep(20.0))
        });
    }
}

mod qxp {
    use super::*;

    #[test]
    fn a_filter_is_ignored_on_a_part_without_one() {
        only_c_fails("no filter", |_| {
            refuses_all(&[(PMU, "axid-read,axi_id=5"), (PMU, "axid-write,axi_mask=1")])
        });
    }
}

mod dxl {
    use super::*;

    #[test]
    fn the_write_address_channel_cannot_be_chosen() {
        only_c_fails("write channel", |_| {
            let event = PMU.open("axid-write,axi_channel=1");
            let span = measure(&[(&event, "write-bursts-00")], || sleep(1.0))[0];
            (
                span.count == span.total,
                format!("counted {} of {}", span.count, span.total),
            )
        });
    }

    #[test]
    fn what_the_part_lacks_is_accepted() {
        only_c_fails("unsupported", |_| {
            refuses_all(&[
                (Pmu("imx8_db0"), "event=0x2a"),
                (PMU, "axid-read,axi_port=1"),
            ])
        });
    }
}
