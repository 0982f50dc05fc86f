# SPDX-License-Identifier: GPL-2.0

# Out of tree nothing reads Kconfig, so its defaults stand here.
ifdef KBUILD_EXTMOD
CONFIG_STM32_DDR_RUST ?= $(if $(and $(CONFIG_ARM)$(CONFIG_ARM64),$(CONFIG_OF),$(CONFIG_COMMON_CLK)),m)
CONFIG_IMX8_DDR_RUST ?= $(if $(CONFIG_ARM64),m)
CONFIG_INTEL_CSTATE_RUST ?= $(if $(CONFIG_X86_64),m)
CONFIG_POWER8_RUST ?= $(if $(CONFIG_PPC_BOOK3S_64),m)

# Kbuild reads this file to clean as well, and then does not set need-modorder.
ifdef need-modorder
$(if $(shell $(src)/scripts/packaging/preflight $(objtree) || echo failed),$(error See Documentation/install.rst))
endif
endif

include $(src)/drivers/perf/rust_perf/Makefile

$(call rust-pmu-module,$(CONFIG_STM32_DDR_RUST),drivers/perf/stm32_ddr/stm32_ddr_rust)
$(call rust-pmu-module,$(CONFIG_IMX8_DDR_RUST),drivers/perf/imx8_ddr/imx8_ddr_rust)
$(call rust-pmu-module,$(CONFIG_INTEL_CSTATE_RUST),drivers/perf/intel_cstate/intel_cstate_rust)
$(call rust-pmu-module,$(CONFIG_POWER8_RUST),drivers/perf/power8/power8_rust)
$(call rust-pmu-module,$(CONFIG_SAMPLE_RUST_CLOCK_PMU),samples/rust_clock_pmu/rust_clock_pmu)
$(call rust-pmu-module,$(TESTBED_NULL_PMU),scripts/testbed/null_pmu/null_pmu)
