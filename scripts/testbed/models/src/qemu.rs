// SPDX-License-Identifier: GPL-2.0

//! What `qemu/rust-pmu-model.c` calls. Only values and references cross, so this side needs
//! no `unsafe`.

use crate::{device::Device, machine::Machine, power8::interface as power8};
use anyhow::{Context, Result};
use std::sync::{LazyLock, Mutex};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Placement {
    pub base: u64,
    pub size: u64,
    pub spi: i32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Instant {
    pub ns: u64,
    pub instructions: u64,
}

#[repr(C)]
struct Reply {
    value: u64,
    wake_at: i64,
    irq_levels: u32,
}

#[derive(Default)]
#[repr(C)]
pub struct Msr {
    pub value: u64,
    pub modelled: bool,
    pub faults: bool,
}

#[repr(C)]
struct Library {
    placement: extern "C" fn(u32) -> Placement,
    read: extern "C" fn(Instant, u32, u64, u32) -> Reply,
    write: extern "C" fn(Instant, u32, u64, u32, u64) -> Reply,
    wake: extern "C" fn(Instant) -> Reply,
    reset: extern "C" fn(Instant) -> Reply,
    read_msr: extern "C" fn(Instant, u32, u32) -> Msr,
}

#[no_mangle]
static RUST_PMU_MODELS: Library = Library {
    placement,
    read,
    write,
    wake,
    reset,
    read_msr,
};

static MACHINE: LazyLock<Mutex<Machine>> =
    LazyLock::new(|| Mutex::new(or_fail(Machine::from_environment())));

/// An access that the hardware forbids ends the run.
fn or_fail<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("model: {error:#}");
        std::process::exit(1)
    })
}

fn reply(action: impl FnOnce(&mut Machine) -> Result<u64>) -> Reply {
    let mut machine = MACHINE.lock().unwrap();
    Reply {
        value: or_fail(action(&mut machine)),
        wake_at: machine.wake_at().map_or(-1, |time| time as i64),
        irq_levels: machine.irq_levels(),
    }
}

extern "C" fn placement(window: u32) -> Placement {
    MACHINE.lock().unwrap().placement(window as usize)
}

extern "C" fn read(now: Instant, window: u32, offset: u64, size: u32) -> Reply {
    reply(|m| m.access(now, window as usize, offset, size, None))
}

extern "C" fn write(now: Instant, window: u32, offset: u64, size: u32, value: u64) -> Reply {
    reply(|m| m.access(now, window as usize, offset, size, Some(value)))
}

extern "C" fn wake(now: Instant) -> Reply {
    reply(|m| {
        m.advance(now);
        Ok(0)
    })
}

/// The machine is starting, or waking from S3.
extern "C" fn reset(now: Instant) -> Reply {
    reply(|m| {
        m.advance(now);
        m.devices.iter_mut().for_each(Device::lose_power);
        Ok(0)
    })
}

extern "C" fn read_msr(now: Instant, cpu: u32, number: u32) -> Msr {
    let mut machine = MACHINE.lock().unwrap();
    machine.advance(now);
    let device = &mut machine.devices[0];
    device.registers.read_msr(&mut device.world, cpu, number)
}

/// What `qemu/ppc64/pmu-model.patch` calls.
#[no_mangle]
extern "C" fn rust_pmu_power8(call: &power8::Call, trace: &power8::Trace) -> power8::Reply {
    let device = &mut MACHINE.lock().unwrap().devices[0];
    let reply = device.registers.call_power8(&mut device.world, call, trace);
    or_fail(reply.context("the board has no PMU for this CPU"))
}
