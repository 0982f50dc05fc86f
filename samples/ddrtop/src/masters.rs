// SPDX-License-Identifier: GPL-2.0

//! The bus masters of the i.MX8MP. Their AXI IDs are those of perf's metrics for that part.

use anyhow::{ensure, Context, Result};

#[derive(PartialEq)]
pub struct Master {
    pub name: &'static str,
    pub id: u64,
    /// The bits of the ID to ignore.
    pub mask: u64,
}

const fn exactly(name: &'static str, id: u64) -> Master {
    Master { name, id, mask: 0 }
}

pub const CPU: Master = exactly("a53", 0x00);

pub static ALL: [Master; 28] = [
    CPU,
    Master {
        mask: 0xf,
        ..exactly("supermix", 0x20)
    },
    exactly("gpu3d", 0x70),
    exactly("gpu2d", 0x71),
    exactly("npu", 0x73),
    exactly("vpu1", 0x7c),
    exactly("vpu2", 0x7d),
    exactly("vpu3", 0x7e),
    exactly("lcdif1", 0x68),
    exactly("lcdif2", 0x69),
    exactly("isi1", 0x6a),
    exactly("isi2", 0x6b),
    exactly("isi3", 0x6c),
    exactly("isp1", 0x6d),
    exactly("isp2", 0x6e),
    exactly("dewarp", 0x6f),
    exactly("hdmi-hrv-mwr", 0x74),
    exactly("hdmi-lcdif", 0x75),
    exactly("hdmi-hdcp", 0x76),
    exactly("usb1", 0x78),
    exactly("usb2", 0x79),
    exactly("pcie", 0x7a),
    exactly("dsp", 0x41),
    exactly("sdma2-per", 0x62),
    exactly("sdma2-burst", 0x63),
    exactly("sdma3-per", 0x64),
    exactly("sdma3-burst", 0x65),
    exactly("sdma-pif", 0x66),
];

/// The masters in a list of names in lower case.
pub fn named(list: &str) -> Result<Vec<&'static Master>> {
    let bare = |name: &str| name.replace(['-', '_'], "");
    let find = |name: &str| {
        let master = ALL.iter().find(|master| bare(master.name) == bare(name));
        master.with_context(|| format!("unknown master {name:?}: choose from {}", names(&ALL)))
    };
    let words: Vec<&str> = list
        .split([',', ';', ' '])
        .filter(|word| !word.is_empty())
        .collect();
    ensure!(
        !words.is_empty(),
        "--master names none: choose from {}",
        names(&ALL)
    );
    words.into_iter().map(find).collect()
}

/// All names, in lines that fit a console.
pub fn table() -> String {
    let lines = ALL.chunks(7).map(|line| format!("  {}", names(line)));
    lines.collect::<Vec<_>>().join("\n")
}

fn names(masters: &[Master]) -> String {
    let names: Vec<&str> = masters.iter().map(|master| master.name).collect();
    names.join(" ")
}
