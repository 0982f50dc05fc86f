# SPDX-License-Identifier: GPL-2.0

BOARD ?= stm32mp15
DRIVER ?= rust

# What users type here is text: make must not expand a `$` in it.
$(foreach name,CMD SHARE FILTER SEED PERCENT KERNEL_SRC CACHE KDIR MO INSTALL_MOD_PATH, \
	$(eval override export $(name) := $$(value $(name))))

boards := $(sort $(basename $(notdir $(wildcard scripts/testbed/boards/*.toml))))

# $(call choose,VARIABLE,choices): its value in lower case, which must be one of the choices.
lower = $(shell printf %s '$(subst ',,$(strip $(value $(1))))' | tr A-Z a-z)
choose = $(or $(and $(filter 1,$(words $(lower))),$(filter $(2),$(lower))), \
	$(error Unknown $(1) "$(value $(1))". Choose one of: $(2)))

# $(call folder,path): the same from any working folder, if Kbuild can take it at all.
unfit := \# $$ % : ; & | < > ( ) * ? [ ] ' " ` \ $()
folder = $(if $(strip $(word 2,x$(1)x) $(foreach sign,$(unfit),$(findstring $(sign),$(1)))), \
	$(error Kbuild cannot work in "$(1)": use a path without spaces or any of $(strip $(unfit))) \
	)$(abspath $(patsubst ~/%,$(HOME)/%,$(1)))

# Yocto names the kernel KERNEL_SRC.
kernel = $(call folder,$(or $(KDIR),$(KERNEL_SRC),/lib/modules/$(shell uname -r)/build))
output = $(call folder,$(or $(MO),build/modules))
kbuild = $(if $(wildcard $(kernel)/Makefile),, \
	$(error There is no kernel in $(kernel): install its headers, or point KDIR= at a built Linux 7.3)) \
	$(MAKE) -C $(kernel) M=$(call folder,$(CURDIR)) MO=$(output) \
	INSTALL_MOD_PATH=$(call folder,$(INSTALL_MOD_PATH))

release = rust-pmu-$(shell sed -n '1s/.*(\(.*\)).*/\1/p' scripts/packaging/debian/changelog)

.PHONY: modules modules_install rust-analyzer clean dist deb help
.PHONY: run shell test test-install bench stress ddrtop doc

modules modules_install:
	+$(strip $(kbuild)) $@

rust-analyzer: modules
	+$(strip $(kbuild)) $@
	scripts/packaging/rust-project $(CURDIR) $(strip $(output))

clean:
	+$(if $(MO),$(strip $(kbuild)) $@)
	$(if $(MO),,rm -rf build)

dist:
	mkdir -p build
	git archive --prefix=$(release)/ --output=build/$(release).tar.gz HEAD

# dpkg-buildpackage wants debian/ at the top, and writes into the folder above.
deb:
	rm -rf build/deb
	scripts/packaging/copy-sources build/deb
	cp -R Documentation Makefile scripts scripts/packaging/debian build/deb
	chmod +x build/deb/debian/rules
	cd build/deb && dpkg-buildpackage --build=binary --no-sign --ignore-builtin-builddeps

# Without BOARD=, these take every board.
bench stress: board = $(if $(filter file,$(origin BOARD)),$(boards),$(call choose,BOARD,$(boards)))
run shell test test-install: board = $(call choose,BOARD,$(boards))

run shell test test-install bench stress:
	@BOARD='$(board)' DRIVER=$(call choose,DRIVER,rust c none) \
		scripts/testbed/enter sh -c 'runner=$$(scripts/testbed/setup/programs runner) && exec $$runner $@'

ddrtop:
	@for arch in arm arm64; do scripts/testbed/enter scripts/testbed/setup/programs $$arch ddrtop || exit; done

doc:
	@scripts/testbed/enter scripts/testbed/doc

define help
Under QEMU, setting up whatever is missing:
  make run              Boot a board, load its driver and run perf stat
  make shell            The same, with an interactive shell
  make test             Lints, KUnit suites and system tests
  make test-install     The slow tests of each way to install; needs root
  make bench            Costs beside the C drivers, also in build/bench.csv
  make stress           The long campaign, on debugging kernels
  make ddrtop           Static ddrtop programs for boards, in build/ddrtop
  make doc              The manual and the API reference, in build/doc

  BOARD=name            $(boards)
  CMD='command'         What `make run` runs in the guest
  SHARE=folder          Copy its files to /share in the guest
  DRIVER=rust|c|none    The driver that is loaded first
  FILTER=text           Only the tests that have it in their name
  SEED=n, PERCENT=n     Another `make stress`, and a shorter one
  KERNEL_SRC=folder     Boot your own Linux 7.3 tree
  CACHE=folder          Where set-up results are kept (~/.cache/rust-pmu)

For your own kernel, in KDIR=folder (by default the running one):
  make                  Build the modules into build/modules
  make modules_install  Install them
  make rust-analyzer    Write build/modules/rust-project.json; needs jq
  make clean            Remove build/

  MO=folder             Build there, and let `make clean` clean only that
  CONFIG_name=n         Leave out a driver; Kconfig has the names
  ARCH=, CROSS_COMPILE=, LLVM=1, O=, INSTALL_MOD_PATH=   As for the kernel

To hand on, in build/:
  make dist             A tarball of the last commit
  make deb              A DKMS package for Debian's kernels
endef

help:
	@: $(info $(help))
