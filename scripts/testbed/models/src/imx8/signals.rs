// SPDX-License-Identifier: GPL-2.0

//! What the i.MX8 monitors watch: the controller's events, and the traffic of the bus masters.

use crate::{device::World, traffic::SignalId};
use std::collections::BTreeMap;

/// Runs of names, each after the code of its first one.
const EVENTS: &str = "
    0x00 cycles selfresh
    0x04 read-accesses write-accesses
    0x08 read-queue-depth write-queue-depth
    0x10 lp-read-credit-cnt hp-read-credit-cnt write-credit-cnt
    0x20 read-command write-command read-modify-write-command hp-read hp-req-nocredit
         hp-xact-credit lp-req-nocredit lp-xact-credit
    0x29 wr-xact-credit read-cycles write-cycles
    0x30 read-write-transition precharge activate load-mode perf-mwr read read-activate refresh
         write raw-hazard";

/// A made-up ID, so that the upper byte of a filter matters too.
const WIDE_ID: u16 = 0x8170;

const BYTES_IN_A_BURST: u64 = 64;

#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    Bursts,
    /// Transfers on the data channel.
    Beats,
}

/// One direction of one master, in each [`Unit`].
struct Stream {
    id: u16,
    writes: bool,
    signals: [SignalId; 3],
}

pub struct Signals {
    pub events: BTreeMap<u32, SignalId>,
    streams: Vec<Stream>,
}

impl Signals {
    pub fn new(world: &mut World) -> Self {
        let (mut events, mut code) = (BTreeMap::new(), 0);
        for word in EVENTS.split_whitespace() {
            if let Some(hex) = word.strip_prefix("0x") {
                code = u32::from_str_radix(hex, 16).unwrap();
            } else {
                events.insert(code, world.traffic.add(word));
                code += 1;
            }
        }

        let ids = [0x00, 0x20, 0x2f, 0x41, WIDE_ID]
            .into_iter()
            .chain(0x62..=0x7e);
        let streams = ids
            .flat_map(|id| [(id, false), (id, true)])
            .map(|(id, writes)| {
                let direction = if writes { "write" } else { "read" };
                let name = |unit| format!("{direction}-{unit}-{id:02x}");
                let signals =
                    ["bytes", "bursts", "beats"].map(|unit| world.traffic.add(&name(unit)));
                world.traffic.set_rate(signals[Unit::Bytes as usize], 0, 0);
                Stream {
                    id,
                    writes,
                    signals,
                }
            });
        let streams = streams.collect();
        Self { events, streams }
    }

    pub fn of_masters(
        &self,
        writes: bool,
        unit: Unit,
        passes: impl Fn(u16) -> bool,
    ) -> Vec<SignalId> {
        let streams = self
            .streams
            .iter()
            .filter(|s| s.writes == writes && passes(s.id));
        streams
            .map(|stream| stream.signals[unit as usize])
            .collect()
    }

    /// Bursts, beats, `read-cycles` and `write-cycles` all follow from the masters' bytes.
    pub fn derive_rates(&self, world: &mut World) {
        let (now, beat) = (world.now, world.switch("bytes_per_cycle").max(1));
        let mut busy_cycles = [0; 2];
        for stream in &self.streams {
            let [bytes, bursts, beats] = stream.signals;
            let rate = world.traffic.rate(bytes);
            world.traffic.set_rate(bursts, now, rate / BYTES_IN_A_BURST);
            world.traffic.set_rate(beats, now, rate / beat);
            busy_cycles[usize::from(stream.writes)] += rate / beat;
        }
        world
            .traffic
            .set_rate(self.events[&0x2a], now, busy_cycles[0]);
        world
            .traffic
            .set_rate(self.events[&0x2b], now, busy_cycles[1]);
    }
}
