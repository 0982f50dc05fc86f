/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RUST_PMU_MODEL_H
#define RUST_PMU_MODEL_H

typedef struct {
    uint64_t value;
    bool modelled;      /* if not, QEMU's own register applies */
    bool faults;
} RustPmuMsr;

RustPmuMsr rust_pmu_read_msr(uint32_t cpu, uint32_t number);

#endif
