# SPDX-License-Identifier: GPL-2.0
#
# Included by the top Kbuild, because Kbuild can order two crates only within one makefile.

rust-perf := drivers/perf/rust_perf

# $(call rust-pmu-module,y or m,crate root without .rs): a module named after its crate.
# The abstraction is linked into it, so that one insmod is enough.
rust-pmu-module = $(eval $(call rust-pmu-rules,$(1),$(2),$(notdir $(2))))
define rust-pmu-rules
obj-$(1) += $(3).o
$(3)-y := $(2).o $(rust-perf)/rust_perf.o $(rust-perf)/helpers.o
RUSTFLAGS_$(2).o := -L $(obj)/$(rust-perf) --extern rust_perf
$(obj)/$(2).o: $(obj)/$(rust-perf)/rust_perf.o
endef

rust-perf-bindings := $(obj)/$(rust-perf)/bindings_generated.rs
targets += $(rust-perf)/bindings_generated.rs
clean-files += $(rust-perf)/librust_perf.rmeta

RUSTFLAGS_$(rust-perf)/rust_perf.o := --emit=metadata=$(obj)/$(rust-perf)/librust_perf.rmeta

# Sampling needs exports that Linux 7.3 has only with the patch in scripts/packaging/patches.
RUST_PERF_SAMPLING ?= $(shell grep -sqw perf_event_overflow $(objtree)/Module.symvers && echo y)
RUSTFLAGS_$(rust-perf)/rust_perf.o += $(if $(filter y,$(RUST_PERF_SAMPLING)),--cfg RUST_PERF_SAMPLING)

$(obj)/$(rust-perf)/rust_perf.o: export RUST_PERF_BINDINGS := $(abspath $(rust-perf-bindings))
$(obj)/$(rust-perf)/rust_perf.o: $(rust-perf-bindings)
# Kbuild would list every module here, and its rustc command breaks on more than one.
$(obj)/$(rust-perf)/rust_perf.o: private modfile := $(rust-perf)/rust_perf

# The kernel's bindings lack perf, and its bindgen rule is out of a module's reach.
rust-perf-target-arm := arm-linux-gnueabi
rust-perf-target-arm64 := aarch64-linux-gnu
rust-perf-target-powerpc := powerpc64le-linux-gnu
rust-perf-target-x86 := x86_64-linux-gnu

# Only the flags that decide declarations and layouts: libclang rejects many of GCC's others.
rust-perf-cflags = --target=$(rust-perf-target-$(SRCARCH)) -w -fno-builtin -D__BINDGEN__ -DMODULE \
	-Wp,-MMD,$(depfile) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(modname_flags) \
	-include $(srctree)/include/linux/compiler_types.h \
	$(filter -D% -U% -I% -O% -std=% -fms-% -fshort-% -funsigned-char -m%-endian, \
		$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS))

quiet_cmd_rust_perf_bindgen = BINDGEN $@
      cmd_rust_perf_bindgen = $(BINDGEN) $< -o $@ \
	$(shell grep '^--' $(src)/$(rust-perf)/bindgen_parameters) -- $(rust-perf-cflags)

$(rust-perf-bindings): $(src)/$(rust-perf)/helpers.c $(src)/$(rust-perf)/bindgen_parameters FORCE
	$(call if_changed_dep,rust_perf_bindgen)
