// SPDX-License-Identifier: GPL-2.0

//! How the monitors of the i.MX8 family differ.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Filter {
    None,
    Shared,
    /// With a choice of port and channel too.
    PerCounter,
}

/// What `read-cycles` and `write-cycles` say about bytes.
#[derive(Clone, Copy)]
pub(crate) enum Bus {
    /// The board decides the width.
    Board,
    Bits(u32),
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// What perf chooses its metrics by.
    pub(crate) identifier: Option<&'static str>,
    pub(crate) filter: Filter,
    pub(crate) bus: Bus,
    /// Filtered events are in bytes, and counter 0 takes a start value.
    pub(crate) counts_bytes: bool,
    /// A full event counter is known to wrap, so it never needs clearing.
    pub(crate) wraps: bool,
    /// It watches the ports of the data bus, and has only cycles and the filtered events.
    pub(crate) is_db: bool,
}

/// 8QXP and 8QM
pub(crate) const IMX8: Part = Part {
    identifier: None,
    filter: Filter::None,
    bus: Bus::Board,
    counts_bytes: false,
    wraps: true,
    is_db: false,
};

pub(crate) const IMX8M: Part = Part {
    filter: Filter::Shared,
    ..IMX8
};

pub(crate) const IMX8MQ: Part = Part {
    identifier: Some("i.MX8MQ"),
    ..IMX8M
};

pub(crate) const IMX8MM: Part = Part {
    identifier: Some("i.MX8MM"),
    ..IMX8M
};

pub(crate) const IMX8MN: Part = Part {
    identifier: Some("i.MX8MN"),
    bus: Bus::Bits(16),
    ..IMX8M
};

pub(crate) const IMX8MP: Part = Part {
    identifier: Some("i.MX8MP"),
    counts_bytes: true,
    wraps: false,
    ..IMX8M
};

pub(crate) const IMX8DXL: Part = Part {
    identifier: Some("i.MX8DXL"),
    filter: Filter::PerCounter,
    bus: Bus::Unknown,
    wraps: false,
    ..IMX8
};

pub(crate) const IMX8DXL_DB: Part = Part {
    is_db: true,
    ..IMX8DXL
};
