# SPDX-License-Identifier: GPL-2.0
CONFIG_Q35=y
