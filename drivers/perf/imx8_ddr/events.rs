// SPDX-License-Identifier: GPL-2.0

//! The events and their filters. Names, codes and fields are those of the C driver.

use crate::parts::{
    Bus,
    Filter,
    Part, //
};
use core::iter;
use kernel::{
    bitfield,
    device::Device,
    prelude::*, //
};
use rust_perf::{
    format::{
        Config,
        Field,
        Word, //
    },
    sdram::Channel,
    sysfs::Files,
    uncore::{
        self,
        CounterSet, //
    }, //
};

const EVENT: Field = Field::new("event", Word::Config, 0..=7);
const AXI_ID: Field = Field::new("axi_id", Word::Config1, 0..=15);
/// The bits of the ID to ignore.
const AXI_MASK: Field = Field::new("axi_mask", Word::Config1, 16..=31);
const AXI_PORT: Field = Field::new("axi_port", Word::Config2, 0..=2);
/// 0 is the data channel, and 1 the address channel.
const AXI_CHANNEL: Field = Field::new("axi_channel", Word::Config2, 3..=3);

pub(crate) const FORMAT: &[Field] = &[EVENT, AXI_ID, AXI_MASK, AXI_PORT, AXI_CHANNEL];

const CYCLES: u8 = 0x00;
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

fn is_offered(part: Part, code: u8) -> bool {
    !part.is_db || matches!(code, CYCLES | AXID_READ | AXID_WRITE)
}

pub(crate) fn publish(files: &mut Files, dev: &Device, part: Part) -> Result {
    for &(name, code) in EVENTS.iter().filter(|(_, code)| is_offered(part, *code)) {
        files.event(name, &[(EVENT, code.into())])?;
    }

    if part.counts_bytes {
        let any_id = |code: u8| [(EVENT, code.into()), (AXI_MASK, 0xffff)];
        files.byte_event("read-bytes", &any_id(AXID_READ), 1)?;
        return files.byte_event("write-bytes", &any_id(AXID_WRITE), 1);
    }
    let bits = match part.bus {
        Bus::Unknown => return Ok(()),
        Bus::Bits(bits) => Some(bits),
        Bus::Board => (dev.fwnode().and_then(Channel::of)).and_then(|bus| bus.bits(&[16, 32])),
    };
    let Some(bits) = bits else {
        dev_notice!(
            dev,
            "no read-bytes or write-bytes events: add memory-channel, pointing to a \
             jedec,*-channel node with an io-width of 16 or 32\n"
        );
        return Ok(());
    };
    // The bus makes four transfers in a cycle of the controller.
    let bytes = 4 * bits / 8;
    files.byte_event("read-bytes", &[(EVENT, READ_CYCLES.into())], bytes)?;
    files.byte_event("write-bytes", &[(EVENT, WRITE_CYCLES.into())], bytes)
}

bitfield! {
    /// One word, so that comparing two is cheap.
    pub(crate) struct Signal(u64) {
        /// The filter is the one that all counters share.
        46:46 shares_filter => bool;
        /// The count is in the byte register.
        45:45 in_bytes => bool;
        44:44 filtered => bool;
        43:43 address_channel => bool;
        42:40 port;
        39:32 code;
        /// As in DPCR1, with the ignored bits of the ID at zero.
        31:0 filter;
    }
}

impl Default for Signal {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl Signal {
    pub(crate) fn decode(part: Part, config: &Config) -> Option<Self> {
        let code = config.get(EVENT) as u8;
        let (id, ignored) = (config.get(AXI_ID) as u16, config.get(AXI_MASK) as u16);
        let (port, channel) = (config.get(AXI_PORT), config.get(AXI_CHANNEL));
        let plain = Self::zeroed().with_code(code);

        let filtered = matches!(code, AXID_READ | AXID_WRITE) && part.filter != Filter::None;
        let supported = is_offered(part, code)
            && (filtered || (id, ignored, port, channel) == (0, 0, 0, 0))
            && (port == 0 || part.is_db)
            && (channel == 0 || part.filter == Filter::PerCounter);
        if !filtered {
            return supported.then_some(plain);
        }

        let filter = crate::regs::DPCR1::zeroed()
            .with_compare(!ignored)
            .with_id(id & !ignored);
        let signal = (plain.with_filtered(true).with_filter(u32::from(filter)))
            .with_shares_filter(part.filter == Filter::Shared)
            .with_in_bytes(part.counts_bytes)
            .with_address_channel(channel != 0);
        signal.try_with_port(port).ok().filter(|_| supported)
    }

    /// Whether it may grow by a queue's depth in each cycle, for all that is known.
    pub(crate) fn is_level(self) -> bool {
        matches!(self.code().get(), 0x08..=0x12)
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

impl uncore::Request for Signal {
    type Signal = Self;

    const IS_SINGLE: bool = true;

    fn signals(self) -> impl Iterator<Item = Self> {
        iter::once(self)
    }
}

#[kunit_tests(imx8_ddr_events)]
mod tests {
    use super::*;
    use crate::parts::*;
    use rust_perf::uncore::Signal as _;

    fn axid(part: Part, code: u8, id: u64, mask: u64) -> Result<Signal> {
        let config = Config::default().with(EVENT, code.into());
        Signal::decode(part, &config.with(AXI_ID, id).with(AXI_MASK, mask)).ok_or(EINVAL)
    }

    #[test]
    fn filters_conflict_exactly_if_they_pass_different_ids() -> Result {
        let passed = |id: u64, mask: u64| (0..8).map(move |master| (master ^ id) & !mask == 0);
        for pair in 0..1 << 12 {
            let [id_a, mask_a, id_b, mask_b] = [0, 3, 6, 9].map(|shift| (pair >> shift) & 7);
            let a = axid(IMX8MP, AXID_READ, id_a, mask_a)?;
            let b = axid(IMX8MP, AXID_WRITE, id_b, mask_b)?;
            assert_eq!(
                a.shared().ne(&b.shared()),
                passed(id_a, mask_a).ne(passed(id_b, mask_b))
            );
        }
        Ok(())
    }

    #[test]
    fn only_the_filter_of_the_8m_parts_is_shared() -> Result {
        assert!(axid(IMX8MQ, AXID_READ, 0x70, 0)?.shared().is_some());
        assert_eq!(axid(IMX8MQ, READ_CYCLES, 0, 0)?.shared(), None);
        assert_eq!(axid(IMX8DXL, AXID_READ, 1, 0)?.shared(), None);
        Ok(())
    }

    #[test]
    fn the_register_mask_is_the_inverse_of_the_field() -> Result {
        assert_eq!(
            axid(IMX8MM, AXID_READ, 0x2a, 0xf)?.filter().get(),
            0xfff0_0020
        );
        Ok(())
    }
}
