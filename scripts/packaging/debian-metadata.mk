# SPDX-License-Identifier: GPL-2.0
#
# The Rust half of the kernel's `prepare`. The headers package holds the results of the other half.

include source/Makefile

PHONY += rust-metadata
rust-metadata:
ifdef CONFIG_X86
	$(Q)$(MAKE) $(build)=scripts scripts/target.json
endif
	$(Q)$(MAKE) $(build)=rust rust/kernel.o
