// SPDX-License-Identifier: GPL-2.0
/*
 * Shims for the macros and inline functions that the abstraction needs.
 * This file is also the input of bindgen.
 */

#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>
#include <linux/interrupt.h>
#include <linux/perf_event.h>
#include <linux/reset.h>
#include <linux/sysfs.h>

/* Rust is the only caller, so a prototype serves only to satisfy -Wmissing-prototypes. */
#define SHIM(signature) signature; signature

SHIM(void rust_perf_local64_add(u64 value, local64_t *counter))
{
	local64_add(value, counter);
}

SHIM(struct perf_cpu_pmu_context *rust_perf_cpu_pmu_context(struct pmu *pmu, unsigned int cpu))
{
	return cpu_possible(cpu) ? *per_cpu_ptr(pmu->cpu_pmu_context, cpu) : NULL;
}

SHIM(void rust_perf_sysfs_attr_init(struct attribute *attr))
{
	sysfs_attr_init(attr);
}

SHIM(unsigned int rust_perf_any_online_cpu_but(unsigned int cpu))
{
	return cpumask_any_but(cpu_online_mask, cpu);
}

SHIM(int rust_perf_cpuhp_setup_state_multi(const char *name,
					   int (*online)(unsigned int, struct hlist_node *),
					   int (*offline)(unsigned int, struct hlist_node *)))
{
	return cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, name, online, offline);
}

SHIM(int rust_perf_irq_set_cpu(unsigned int irq, unsigned int cpu))
{
	return irq_set_affinity(irq, cpumask_of(cpu));
}

SHIM(struct reset_control *rust_perf_reset_control_get_optional_exclusive(struct device *dev))
{
	return reset_control_get_optional_exclusive(dev, NULL);
}

SHIM(int rust_perf_reset_control_assert(struct reset_control *reset))
{
	return reset_control_assert(reset);
}

SHIM(int rust_perf_reset_control_deassert(struct reset_control *reset))
{
	return reset_control_deassert(reset);
}

SHIM(void rust_perf_reset_control_put(struct reset_control *reset))
{
	reset_control_put(reset);
}
