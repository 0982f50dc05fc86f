// SPDX-License-Identifier: GPL-2.0

//! Models of the counter hardware, for QEMU.
//!
//! A model shares no code, table or constant with a driver, so that one slip cannot hide in both.

mod cstate;
mod device;
mod imx8;
mod machine;
mod port;
mod power8;
mod qemu;
mod ram;
mod stm32;
mod traffic;
