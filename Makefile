# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
BOARD ?= stm32mp15
DRIVER ?= rust

# What users type here is text: make must not expand a `$` in it.
$(foreach name,CMD SHARE FILTER KERNEL_SRC CACHE,$(eval override export $(name) := $$(value $(name))))

boards := $(sort $(basename $(notdir $(wildcard scripts/testbed/boards/*.toml))))

# $(call choose,VARIABLE,choices): its value in lower case, which must be one of the choices.
lower = $(shell printf %s '$(subst ',,$(strip $(value $(1))))' | tr A-Z a-z)
choose = $(or $(and $(filter 1,$(words $(lower))),$(filter $(2),$(lower))), \
	$(error Unknown $(1) "$(value $(1))". Choose one of: $(2)))

kbuild = $(MAKE) -C $(KDIR) M=$(CURDIR) MO=$(CURDIR)/build/modules

.PHONY: modules modules_install rust-analyzer clean run shell test bench help

modules modules_install rust-analyzer:
	+$(kbuild) $@

clean:
	rm -rf build

# Without BOARD=, the benchmark takes every board.
bench: board = $(if $(filter file,$(origin BOARD)),$(boards),$(call choose,BOARD,$(boards)))
run shell test: board = $(call choose,BOARD,$(boards))

run shell test bench:
	@BOARD='$(board)' DRIVER=$(call choose,DRIVER,rust c none) \
		scripts/testbed/enter sh -c 'runner=$$(scripts/testbed/setup/programs runner) && exec $$runner $@'

define help
Under QEMU, setting up whatever is missing:
  make run              Boot a board, load its driver and run perf stat
  make shell            The same, with an interactive shell
  make test             Lints, KUnit suites and system tests
  make bench            Costs beside the C drivers, also in build/bench.csv

  BOARD=name            $(boards)
  CMD='command'         What `make run` runs in the guest
  SHARE=folder          Copy its files to /share in the guest
  DRIVER=rust|c|none    The driver that is loaded first
  FILTER=text           Only the tests that have it in their name
  KERNEL_SRC=folder     Boot your own Linux 7.3 tree
  CACHE=folder          Where set-up results are kept (~/.cache/rust-pmu)

For your own kernel, in KDIR=folder (by default the running one):
  make                  Build the modules into build/modules
  make modules_install  Install them
  make rust-analyzer    Write build/modules/rust-project.json
  make clean            Remove build/
endef

help:
	@: $(info $(help))
