// SPDX-License-Identifier: GPL-2.0

//! The events and their filters. Names, codes and fields are those of the C driver.

use crate::{
    regs::DPCR1,
    Design, //
};
use kernel::prelude::*;
use rust_perf::uncore::prelude::*;

const EVENT: Field = Field::new("event", Word::Config, 0..=7);
const AXI_ID: Field = Field::new("axi_id", Word::Config1, 0..=15);
/// The bits of the ID to ignore.
const AXI_MASK: Field = Field::new("axi_mask", Word::Config1, 16..=31);
const AXI_PORT: Field = Field::new("axi_port", Word::Config2, 0..=2);
/// 0 is the data channel, and 1 the address channel.
const AXI_CHANNEL: Field = Field::new("axi_channel", Word::Config2, 3..=3);

pub(crate) const CYCLES: u8 = 0x00;
const READ_CYCLES: u8 = 0x2a;
const WRITE_CYCLES: u8 = 0x2b;
pub(crate) const AXID_READ: u8 = 0x41;
const AXID_WRITE: u8 = 0x42;

const EVENTS: &[(&str, u8)] = &[
    ("cycles", CYCLES),
    ("selfresh", 0x01),
    ("read-access", 0x04),
    ("read-accesses", 0x04),
    ("write-access", 0x05),
    ("write-accesses", 0x05),
    ("read-queue-depth", 0x08),
    ("write-queue-depth", 0x09),
    ("lp-read-credit-cnt", 0x10),
    ("hp-read-credit-cnt", 0x11),
    ("write-credit-cnt", 0x12),
    ("read-command", 0x20),
    ("write-command", 0x21),
    ("read-modify-write-command", 0x22),
    ("hp-read", 0x23),
    ("hp-req-nocredit", 0x24),
    ("hp-xact-credit", 0x25),
    ("lp-req-nocredit", 0x26),
    ("lp-xact-credit", 0x27),
    ("wr-xact-credit", 0x29),
    ("read-cycles", READ_CYCLES),
    ("write-cycles", WRITE_CYCLES),
    ("read-write-transition", 0x30),
    ("precharge", 0x31),
    ("activate", 0x32),
    ("load-mode", 0x33),
    ("perf-mwr", 0x34),
    ("read", 0x35),
    ("read-activate", 0x36),
    ("refresh", 0x37),
    ("write", 0x38),
    ("raw-hazard", 0x39),
    ("axid-read", AXID_READ),
    ("axid-write", AXID_WRITE),
];

/// Counter 0 overflows in 3.6 s at 1.2 GHz.
const PERIOD: Delta = Delta::from_secs(3);
/// From its start value on 8MP it overflows in 268 ms at 1 GHz, the first moment at which a byte
/// counter can be full.
const BYTE_PERIOD: Delta = Delta::from_millis(240);
/// A queue's depth or its credits may grow a count by 128 in each cycle, for all that is known.
/// That overflows in 28 ms at 1.2 GHz.
const LEVEL_PERIOD: Delta = Delta::from_millis(24);

fn is_offered(design: Design, code: u8) -> bool {
    design != Design::DataBus || matches!(code, CYCLES | AXID_READ | AXID_WRITE)
}

/// The events of one monitor.
pub(crate) struct Events {
    pub(crate) design: Design,
    pub(crate) bus_bits: Option<u32>,
}

impl Catalog for Events {
    type Request = Signal;

    const FORMAT: &'static [Field] = &[EVENT, AXI_ID, AXI_MASK, AXI_PORT, AXI_CHANNEL];

    fn publish(&self, files: &mut Files, dev: &Device) -> Result {
        let offered = EVENTS.iter().filter(|row| is_offered(self.design, row.1));
        files.events(EVENT, offered.copied())?;

        if self.design == Design::ByteFilter {
            let any_id = |code: u8| [(EVENT, code.into()), (AXI_MASK, 0xffff)];
            files.byte_event("read-bytes", &any_id(AXID_READ), 1)?;
            files.byte_event("write-bytes", &any_id(AXID_WRITE), 1)?;
        } else if self.design.has_own_filters() {
            // It is not known what a cycle moves on 8DXL.
        } else if let Some(bits) = (self.bus_bits).or_else(|| Channel::of(dev)?.bits(&[16, 32])) {
            // The bus makes four transfers in a cycle of the controller.
            let bytes = 4 * bits / 8;
            files.byte_event("read-bytes", &[(EVENT, READ_CYCLES.into())], bytes)?;
            files.byte_event("write-bytes", &[(EVENT, WRITE_CYCLES.into())], bytes)?;
        } else {
            Channel::ask_for(dev, "read-bytes or write-bytes", "*", "16 or 32");
        }
        Ok(())
    }

    fn decode(&self, config: &Config) -> Option<Signal> {
        let (design, code) = (self.design, config.get(EVENT) as u8);
        let (id, ignored) = (config.get(AXI_ID) as u16, config.get(AXI_MASK) as u16);
        let (port, channel) = (config.get(AXI_PORT), config.get(AXI_CHANNEL));
        let plain = Signal::zeroed().with_code(code);

        let filtered = matches!(code, AXID_READ | AXID_WRITE) && design != Design::NoFilter;
        let supported = is_offered(design, code)
            && (filtered || (id, ignored, port, channel) == (0, 0, 0, 0))
            && (port == 0 || design == Design::DataBus)
            && (channel == 0 || design.has_own_filters());
        if !filtered {
            return supported.then_some(plain);
        }

        let filter = DPCR1::zeroed().with_id(id & !ignored);
        let signal = (plain.with_filter(u32::from(filter.with_compare(!ignored))))
            .with_shares_filter(design.shares_filter())
            .with_has_own_filter(design.has_own_filters())
            .with_in_bytes(design == Design::ByteFilter)
            .with_address_channel(channel != 0);
        signal.try_with_port(port).ok().filter(|_| supported)
    }

    fn period(&self, signal: Signal) -> Delta {
        match (signal.code().get(), self.design) {
            (0x08..=0x12, _) => LEVEL_PERIOD,
            (_, Design::ByteFilter) => BYTE_PERIOD,
            _ => PERIOD,
        }
    }
}

kernel::bitfield! {
    /// One word, so that comparing two is cheap.
    #[derive(Default)]
    pub(crate) struct Signal(u64) {
        /// The count is in the byte register.
        46:46 in_bytes => bool;
        45:45 shares_filter => bool;
        44:44 has_own_filter => bool;
        43:43 address_channel => bool;
        42:40 port;
        39:32 code;
        /// As in DPCR1, with the ignored bits of the ID at zero.
        31:0 filter;
    }
}

impl uncore::Signal for Signal {
    const COUNTERS: usize = 4;

    fn counters(self) -> CounterSet {
        match self.code().get() as u8 {
            CYCLES => CounterSet::only(0),
            _ => CounterSet::range(1..4),
        }
    }

    fn shared(self) -> Option<u32> {
        self.shares_filter().then_some(self.filter().get() as u32)
    }
}

#[kunit_tests(imx8_ddr_events)]
mod tests {
    use super::*;
    use Design::*;

    fn axid(design: Design, code: u8, id: u64, mask: u64) -> Result<Signal> {
        let config = Config::default().with(EVENT, code.into());
        let config = config.with(AXI_ID, id).with(AXI_MASK, mask);
        let bus_bits = None;
        Events { design, bus_bits }.decode(&config).ok_or(EINVAL)
    }

    #[test]
    fn filters_conflict_exactly_if_they_pass_different_ids() -> Result {
        let passed = |id: u64, mask: u64| (0..8).map(move |master| (master ^ id) & !mask == 0);
        for pair in 0..1 << 12 {
            let [id_a, mask_a, id_b, mask_b] = [0, 3, 6, 9].map(|shift| (pair >> shift) & 7);
            let a = axid(ByteFilter, AXID_READ, id_a, mask_a)?;
            let b = axid(ByteFilter, AXID_WRITE, id_b, mask_b)?;
            assert_eq!(
                a.shared().ne(&b.shared()),
                passed(id_a, mask_a).ne(passed(id_b, mask_b))
            );
        }
        Ok(())
    }

    #[test]
    fn only_the_filter_of_the_8m_parts_is_shared() -> Result {
        assert!(axid(SharedFilter, AXID_READ, 0x70, 0)?.shared().is_some());
        assert_eq!(axid(SharedFilter, READ_CYCLES, 0, 0)?.shared(), None);
        assert_eq!(axid(OwnFilters, AXID_READ, 1, 0)?.shared(), None);
        Ok(())
    }

    #[test]
    fn the_register_mask_is_the_inverse_of_the_field() -> Result {
        assert_eq!(
            axid(SharedFilter, AXID_READ, 0x2a, 0xf)?.filter().get(),
            0xfff0_0020
        );
        Ok(())
    }
}
