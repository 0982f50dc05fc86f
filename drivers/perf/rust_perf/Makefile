# SPDX-License-Identifier: GPL-2.0
#
# Included by the top Kbuild, because Kbuild can order two crates only within one makefile.

rust-perf := drivers/perf/rust_perf

# An object is compiled either for modules or for vmlinux, so each kind has its own copy.
rust-perf-m := $(rust-perf)
rust-perf-y := $(rust-perf)/built-in

# $(call rust-pmu-module,y or m,crate root without .rs): a module named after its crate.
# The abstraction is linked into it, so that one insmod is enough.
rust-pmu-module = $(if $(filter y m,$(1)),$(eval $(call rust-pmu-rules,$(1),$(2),$(notdir $(2)),$(rust-perf-$(1)))))
define rust-pmu-rules
obj-$(1) += $(3).o
$(3)-y := $(2).o $(4)/rust_perf.o $(4)/helpers.o
RUSTFLAGS_$(2).o := -L $(obj)/$(4) --extern rust_perf
$(obj)/$(2).o: $(obj)/$(4)/rust_perf.o
endef

rust-perf-bindings := $(obj)/$(rust-perf)/bindings_generated.rs
targets += $(rust-perf)/bindings_generated.rs

# A module can sample only with the exports of the patch in scripts/packaging/patches.
ifdef KBUILD_EXTMOD
RUST_PERF_SAMPLING ?= $(shell grep -sqw perf_event_overflow $(objtree)/Module.symvers && echo y)
else
RUST_PERF_SAMPLING ?= $(shell grep -q 'EXPORT.*perf_event_overflow' $(srctree)/kernel/events/core.c && echo y)
endif

# $(call rust-perf-rules,folder of the objects,y if they can sample)
define rust-perf-rules
clean-files += $(1)/librust_perf.rmeta
RUSTFLAGS_$(1)/rust_perf.o := --emit=metadata=$(obj)/$(1)/librust_perf.rmeta \
	$(if $(filter y,$(2)),--cfg RUST_PERF_SAMPLING)
# Rust is the only caller of the shims.
CFLAGS_REMOVE_$(1)/helpers.o := -Wmissing-prototypes -Wmissing-declarations

$(obj)/$(1)/rust_perf.o: export RUST_PERF_BINDINGS := $(abspath $(rust-perf-bindings))
# Kbuild would list every module here, and its rustc command breaks on more than one.
$(obj)/$(1)/rust_perf.o: private modfile := $(rust-perf)/rust_perf
$(obj)/$(1)/rust_perf.o: $(src)/$(rust-perf)/rust_perf.rs $(rust-perf-bindings) FORCE
	+$$(call if_changed_rule,rustc_o_rs)

$(obj)/$(1)/helpers.o: $(src)/$(rust-perf)/helpers.c FORCE
	$$(call if_changed_rule,cc_o_c)
endef
$(eval $(call rust-perf-rules,$(rust-perf-m),$(RUST_PERF_SAMPLING)))
$(eval $(call rust-perf-rules,$(rust-perf-y),y))

# With RUST_PERF_DOC=folder, writes the reference there and compiles its examples.
always-$(if $(RUST_PERF_DOC),y) += rustdoc
rust-perf-rustdoc = RUST_PERF_BINDINGS=$(abspath $(rust-perf-bindings)) \
	$(filter-out --remap-path-% --emit=% --out-dir $(dir $@),$(rust_common_cmd)) $<
$(obj)/rustdoc: private RUSTC_OR_CLIPPY = $(RUSTDOC)
$(obj)/rustdoc: $(src)/$(rust-perf)/rust_perf.rs $(obj)/$(rust-perf)/rust_perf.o FORCE
	$(Q)$(rust-perf-rustdoc) --out-dir $(RUST_PERF_DOC) \
		$(foreach crate,core kernel macros pin_init,--extern-html-root-url $(crate)=https://rust.docs.kernel.org)
	$(Q)$(rust-perf-rustdoc) --test --no-run -L $(obj)/$(rust-perf) --extern rust_perf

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
