// SPDX-License-Identifier: GPL-2.0

//! The system tests. They run in a guest, one at a time; `suites.toml` says which run where.

#![forbid(unsafe_code)]

mod cstate;
mod ddrtop;
mod imx8;
mod power8;
mod rig;
mod sample;
mod stm32;
mod stress;
mod tools;
mod uncore;
