// SPDX-License-Identifier: GPL-2.0

//! The page of registers through which a guest talks to the testbed. No driver knows of it.
//!
//! The guest's side is `guest/src/model.rs`, and `boards/common/supply.dtsi` for the two supply registers.

pub const SIZE: u64 = 0x1000;

/// Takes a request, up to four letters at a time, ending in a newline.
pub const REQUEST: u64 = 0x0;
/// Gives the reply, four letters at a time, and then zeros.
pub const REPLY: u64 = 0x4;
/// Takes a byte for QEMU's standard output.
pub const OUTPUT: u64 = 0x8;
/// Takes the exit status of the guest's command, and ends the run.
pub const EXIT: u64 = 0xc;
/// Gives the low half of the number of instructions that all CPUs have run.
pub const INSTRUCTIONS: u64 = 0x10;
/// Bit 0 is the power rail, and bit 1 the clock gate.
pub const GPIO: u64 = 0x800;
/// Bit 0 is the reset line.
pub const RESET: u64 = 0x804;

/// Added to the command's status, to tell it from QEMU's own.
pub const EXIT_STATUS_BASE: u64 = 128;
