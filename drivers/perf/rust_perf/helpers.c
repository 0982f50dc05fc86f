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
#include <linux/syscore_ops.h>
#include <linux/sysfs.h>
#include <linux/topology.h>
#include <linux/uaccess.h>

/* bindgen cannot evaluate BIT(). */
static const unsigned int RUST_PERF_EV_CAP_READ_SCOPE __maybe_unused = PERF_EV_CAP_READ_SCOPE;

static DEFINE_MUTEX(naming);

struct mutex *rust_perf_naming_mutex(void)
{
	return &naming;
}

void rust_perf_local64_add(u64 value, local64_t *counter)
{
	local64_add(value, counter);
}

struct perf_cpu_pmu_context *rust_perf_cpu_pmu_context(struct pmu *pmu, unsigned int cpu)
{
	return cpu_possible(cpu) ? *per_cpu_ptr(pmu->cpu_pmu_context, cpu) : NULL;
}

void rust_perf_sysfs_attr_init(struct attribute *attr)
{
	sysfs_attr_init(attr);
}

struct kernfs_node *rust_perf_sysfs_get_dirent(struct kernfs_node *parent, const char *name)
{
	return sysfs_get_dirent(parent, name);
}

void rust_perf_sysfs_put(struct kernfs_node *node)
{
	sysfs_put(node);
}

unsigned int rust_perf_scope_any_but(enum perf_pmu_scope scope, unsigned int cpu)
{
	switch (scope) {
	case PERF_PMU_SCOPE_CORE:
		return cpumask_any_but(topology_sibling_cpumask(cpu), cpu);
	case PERF_PMU_SCOPE_CLUSTER:
		return cpumask_any_but(topology_cluster_cpumask(cpu), cpu);
	case PERF_PMU_SCOPE_DIE:
		return cpumask_any_but(topology_die_cpumask(cpu), cpu);
	case PERF_PMU_SCOPE_PKG:
		return cpumask_any_but(topology_core_cpumask(cpu), cpu);
	default:
		return cpumask_any_but(cpu_online_mask, cpu);
	}
}

int rust_perf_cpuhp_setup_state_multi(const char *name,
				      int (*online)(unsigned int, struct hlist_node *),
				      int (*offline)(unsigned int, struct hlist_node *))
{
	return cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, name, online, offline);
}

int rust_perf_irq_set_cpu(unsigned int irq, unsigned int cpu)
{
	return irq_set_affinity(irq, cpumask_of(cpu));
}

struct reset_control *rust_perf_reset_control_get_optional_exclusive(struct device *dev)
{
	return reset_control_get_optional_exclusive(dev, NULL);
}

int rust_perf_reset_control_assert(struct reset_control *reset)
{
	return reset_control_assert(reset);
}

int rust_perf_reset_control_deassert(struct reset_control *reset)
{
	return reset_control_deassert(reset);
}

void rust_perf_reset_control_put(struct reset_control *reset)
{
	reset_control_put(reset);
}

#ifdef CONFIG_X86
#include <asm/cpu_device_id.h>
#include <asm/msr.h>

int rust_perf_rdmsrq_safe_on_cpu(unsigned int cpu, u32 number, u64 *value)
{
	return rdmsrq_safe_on_cpu(cpu, number, value);
}

bool rust_perf_under_hypervisor(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR);
}

unsigned int rust_perf_topology_max_dies_per_package(void)
{
	return topology_max_dies_per_package();
}
#endif

#ifdef CONFIG_PPC_BOOK3S_64
#include <linux/sched/clock.h>
#include <asm/firmware.h>
#include <asm/pmc.h>

void rust_perf_ppc_set_pmu_inuse(int inuse)
{
	ppc_set_pmu_inuse(inuse);
}

void rust_perf_on_each_cpu(smp_call_func_t func)
{
	on_each_cpu(func, NULL, 1);
}

bool rust_perf_cpu_has_hvmode(void)
{
	return cpu_has_feature(CPU_FTR_HVMODE);
}

bool rust_perf_firmware_has_lpar(void)
{
	return firmware_has_feature(FW_FEATURE_LPAR);
}

bool rust_perf_is_kernel_addr(unsigned long address)
{
	return is_kernel_addr(address);
}

/* Null for a kernel thread. */
struct pt_regs *rust_perf_current_user_regs(void)
{
	return current->flags & PF_KTHREAD ? NULL : task_pt_regs(current);
}

void rust_perf_sample_data_init(struct perf_sample_data *data, u64 address, u64 period)
{
	perf_sample_data_init(data, address, period);
}
#endif
