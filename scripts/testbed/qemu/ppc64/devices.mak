# SPDX-License-Identifier: GPL-2.0
CONFIG_PSERIES=y
CONFIG_POWERNV=y
# What powernv needs and does not select
CONFIG_I2C=y
CONFIG_IPMI=y
