// SPDX-License-Identifier: GPL-2.0

//! What a driver says about the instruction at which a period ended.

use crate::bindings::{
    self,
    perf_event_sample_format_PERF_SAMPLE_ADDR as ADDR,
    perf_event_sample_format_PERF_SAMPLE_CALLCHAIN as CALLCHAIN,
    perf_event_sample_format_PERF_SAMPLE_DATA_PAGE_SIZE as DATA_PAGE_SIZE,
    perf_event_sample_format_PERF_SAMPLE_DATA_SRC as DATA_SRC,
    perf_event_sample_format_PERF_SAMPLE_IP as IP,
    perf_event_sample_format_PERF_SAMPLE_PHYS_ADDR as PHYS_ADDR,
    perf_event_sample_format_PERF_SAMPLE_REGS_INTR as REGS_INTR,
    perf_event_sample_format_PERF_SAMPLE_REGS_USER as REGS_USER,
    perf_event_sample_format_PERF_SAMPLE_WEIGHT as WEIGHT,
    perf_event_sample_format_PERF_SAMPLE_WEIGHT_STRUCT as WEIGHT_STRUCT, //
};

/// The parts of a [`Sample`] that the user has asked for. The others are not worth reading.
#[derive(Clone, Copy)]
pub struct Wanted(u64);

impl Wanted {
    /// # Safety
    ///
    /// `event` must be valid.
    #[inline]
    pub(crate) unsafe fn of(event: *mut bindings::perf_event) -> Self {
        // SAFETY: The event is valid, and this attribute does not change.
        Self(unsafe { (*event).attr.sample_type })
    }

    #[inline]
    fn any(self, parts: u32) -> bool {
        self.0 & u64::from(parts) != 0
    }

    /// [`Sample::origin`]
    #[inline]
    pub fn origin(self) -> bool {
        self.any(IP | CALLCHAIN)
    }

    /// [`Sample::address`]
    #[inline]
    pub fn address(self) -> bool {
        self.any(ADDR | PHYS_ADDR | DATA_PAGE_SIZE)
    }

    /// [`Sample::source`]
    #[inline]
    pub fn source(self) -> bool {
        self.any(DATA_SRC)
    }

    /// [`Sample::weight`]
    #[inline]
    pub fn weight(self) -> bool {
        self.any(WEIGHT | WEIGHT_STRUCT)
    }

    #[inline]
    pub(crate) fn registers(self) -> bool {
        self.any(REGS_INTR | REGS_USER)
    }

    /// The flags of the fields that the perf core need not fill in.
    #[inline]
    pub(crate) fn provided(self) -> u64 {
        let weight = if self.weight() {
            WEIGHT | WEIGHT_STRUCT
        } else {
            0
        };
        (self.0 & u64::from(IP | DATA_SRC)) | u64::from(weight)
    }
}

/// The state that the CPU was in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privilege {
    /// User space.
    User,
    /// A kernel in a partition.
    Kernel,
    /// The hypervisor, or a kernel on bare metal.
    Hypervisor,
}

/// The instruction at which a period ended. A user who may not see the kernel gets no kernel
/// address out of it.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// Its address and privilege. Without them, those of the interrupted instruction apply.
    pub origin: Option<(u64, Privilege)>,
    /// The hardware followed this very instruction.
    pub marked: bool,
    /// The address of its data.
    pub address: Option<u64>,
    /// Where its data came from.
    pub source: Source,
    /// How long it took.
    pub weight: u32,
}

/// Where data was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Place {
    /// Not known.
    #[default]
    Unknown,
    /// Not in L1, and nothing more is known.
    BeyondL1,
    /// This core's cache of that level, from 1 to 3.
    Cache(u8),
    /// Another core's cache of that level, on this chip.
    PeerCache(u8),
    /// A cache on another chip.
    RemoteCache,
    /// Memory, that many hops away.
    Memory(u8),
}

/// What an instruction did with memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// It read.
    Load,
    /// It wrote.
    Store,
}

/// `union perf_mem_data_src`. The default says that nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Source {
    /// None for an instruction that did not use memory.
    pub access: Option<Access>,
    /// Where the data was.
    pub place: Place,
    /// The other cache had changed it.
    pub modified: bool,
}

impl Source {
    #[inline]
    pub(crate) fn encode(self) -> u64 {
        /// `PERF_MEM_S()`
        macro_rules! bits {
            ($($field:ident $value:tt),*) => {
                kernel::macros::paste! {
                    0 $(| (u64::from(bindings::[<PERF_MEM_ $field _ $value>]) << bindings::[<PERF_MEM_ $field _SHIFT>]))*
                }
            };
        }

        let access = match self.access {
            Some(Access::Load) => bits!(OP LOAD),
            Some(Access::Store) => bits!(OP STORE),
            None => bits!(OP NA),
        };
        let cache = |level| match level {
            1 => bits!(LVL L1, LVLNUM L1),
            2 => bits!(LVL L2, LVLNUM L2),
            _ => bits!(LVL L3, LVLNUM L3),
        };
        let hit = match self.place {
            Place::Unknown => return access | bits!(LVL NA, SNOOP NA, LOCK NA, TLB NA, LVLNUM NA),
            Place::BeyondL1 => return access | bits!(LVL MISS, LVL L1),
            Place::Cache(level) => cache(level),
            Place::PeerCache(level) => cache(level) | bits!(REMOTE REMOTE, HOPS 0),
            Place::RemoteCache => bits!(LVL REM_CCE2),
            Place::Memory(0) => bits!(LVL LOC_RAM),
            Place::Memory(1) => bits!(LVL REM_RAM1),
            Place::Memory(_) => bits!(LVL REM_RAM2),
        };
        let snoop = if self.modified {
            bits!(SNOOP HITM)
        } else {
            bits!(SNOOP HIT)
        };
        access | bits!(LVL HIT) | hit | snoop
    }
}
