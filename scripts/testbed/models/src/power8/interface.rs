// SPDX-License-Identifier: GPL-2.0

//! What crosses between the model and `qemu/ppc64/pmu-model.patch`.

pub const LOAD: u32 = 1;
pub const STORE: u32 = 2;

/// One instruction.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Step {
    pub opcode: u32,
    /// [`LOAD`], [`STORE`] or zero.
    pub access: u32,
    pub address: u64,
}

/// The consecutive instructions that a thread has begun since the last call.
#[repr(C)]
pub struct Trace {
    pub start: u64,
    pub length: u32,
    pub steps: [Step; 512],
}

/// A thread's privilege and run latch.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct State(pub u32);

impl State {
    /// A busy thread in a partition's kernel, and in the hypervisor.
    pub const PRIVILEGED: [Self; 2] = [Self(1), Self(3)];

    pub fn run_latch(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn hypervisor(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn problem(self) -> bool {
        self.0 & 4 != 0
    }
}

pub const READ: u32 = 1;
pub const WRITE: u32 = 2;

#[derive(Default)]
#[repr(C)]
pub struct Call {
    pub ns: u64,
    /// The address at which the thread goes on.
    pub next: u64,
    pub value: u64,
    pub cpu: u32,
    /// From now on.
    pub state: State,
    /// [`READ`] or [`WRITE`] of `spr`, or zero.
    pub access: u32,
    pub spr: u32,
}

/// The interrupt that an SPR access takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Refusal {
    None,
    Privileged,
    Unavailable,
}

#[repr(C)]
pub struct Reply {
    pub value: u64,
    /// `i64::MAX` for never.
    pub wake_at: i64,
    pub refusal: Refusal,
    pub interrupting: bool,
    /// Whether the calls must bring a [`Trace`] of the kernel, and of user code.
    pub tracing: [bool; 2],
}
