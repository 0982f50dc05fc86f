# SPDX-License-Identifier: GPL-2.0
# The only machines that are built. Each one costs set-up time.
CONFIG_ARM_VIRT=y
CONFIG_FSL_IMX8MP_EVK=y
