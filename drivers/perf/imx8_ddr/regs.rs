// SPDX-License-Identifier: GPL-2.0

//! The registers. Those from 0x40 on belong to firmware on the 8M parts.

use kernel::io::register;

pub(crate) const SIZE: usize = 0x80;

register! {
    pub(crate) CNTL(u32)[4] @ 0x00 {
        /// The event code.
        31:24 csv;
        /// 8MP: the top byte of the value that counter 0 starts from.
        23:16 cp;
        2:2 en => bool;
        /// CLEAR, which is active low.
        1:1 keep => bool;
        0:0 over => bool;
    }

    /// The four counts. On 8MP, entries 5 to 7 hold the bytes of counters 1 to 3.
    pub(crate) COUNT(u32)[8] @ 0x20 {}

    /// 8M: the shared filter. It passes IDs that equal `id` in the bits of `compare`.
    pub(crate) DPCR1(u32) @ 0x30 {
        31:16 compare;
        15:0 id;
    }

    /// 8DXL: for counters 1 to 3.
    pub(crate) MUX_CNTL(u32)[4, stride = 16] @ 0x40 {
        11:11 write_data => bool;
        10:8 write_port;
        3:3 read_data => bool;
        2:0 read_port;
    }

    /// 8DXL: a filter like DPCR1, for counters 1 to 3.
    pub(crate) MASK_COMP(u32)[4, stride = 16] @ 0x44 {}
}
