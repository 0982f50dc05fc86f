// SPDX-License-Identifier: GPL-2.0

//! The registers that the driver uses, under ST's names.

use kernel::io::register;

pub(crate) const SIZE: usize = 0x100;

register! {
    /// Called CTRL on MP2.
    pub(crate) CTL(u32) @ 0x00 {
        1:1 stop => bool;
        0:0 start => bool;
    }
}

pub(crate) mod mp1 {
    use super::register;

    register! {
        pub(crate) CFG(u32) @ 0x04 {
            /// The signal set of all four counters.
            17:16 sel;
            3:0 en;
        }

        pub(crate) STATUS(u32) @ 0x08 {
            31:31 tovf => bool;
            16:16 busy => bool;
            3:0 covf;
        }

        pub(crate) CCR(u32) @ 0x0c {
            31:31 tclr => bool;
            3:0 cclr;
        }

        pub(crate) ICR(u32) @ 0x18 {
            0:0 ovf => bool;
        }

        pub(crate) TCNT(u32) @ 0x20 {}

        /// The MP15 SVD file has these at 0x60, against ST's headers and drivers.
        pub(crate) CNT(u32)[4, stride = 8] @ 0x30 {}
    }
}

pub(crate) mod mp2 {
    use super::register;

    register! {
        pub(crate) CLR(u32) @ 0x0c {
            8:8 time => bool;
            7:0 events;
        }

        /// One byte for each of counters 0 to 3, holding its event code.
        pub(crate) CFG0(u32) @ 0x10 {}

        /// The same for counters 4 to 7.
        pub(crate) CFG1(u32) @ 0x14 {}

        pub(crate) CFG5(u32) @ 0x24 {
            7:0 en;
        }

        pub(crate) DRAMINF(u32) @ 0x28 {
            1:0 dram_type;
        }

        pub(crate) EVCNT(u32)[8] @ 0x40 {}

        pub(crate) TCNT(u32) @ 0x60 {}

        pub(crate) STATUS(u32) @ 0x80 {
            31:31 busy => bool;
            16:16 time_limit => bool;
            7:0 overflow;
        }
    }
}
