# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Every Debian package that the testbed uses.

MIRROR=${MIRROR:-http://deb.debian.org/debian}
SUITE=trixie
BACKPORTS=$SUITE-backports
LINUX_SERIES=7.3

# The only packages that are installed on the host.
HOST_PACKAGES=(mmdebstrap uidmap debian-archive-keyring)

# The stable suite's rustc is the kernel's minimum, so every build checks that
# promise. Its bindgen breaks with a libclang much newer than this one.
LLVM_VERSION=19
KERNEL_PACKAGES=(
	"linux-source-$LINUX_SERIES/$BACKPORTS"
	rustc rust-src bindgen
	"clang-$LLVM_VERSION" "lld-$LLVM_VERSION" "llvm-$LLVM_VERSION" "libclang-$LLVM_VERSION-dev"
	gcc-aarch64-linux-gnu
)

QEMU_SOURCE=qemu/$BACKPORTS

TOOL_PACKAGES=(
	make bc bison flex kmod cpio xz-utils dpkg-dev libc6-dev libelf-dev libssl-dev
	ca-certificates mmdebstrap pax-utils device-tree-compiler
	cargo rust-clippy rustfmt shellcheck
	gcc-arm-linux-gnueabihf libc6-dev-armhf-cross libstd-rust-dev:armhf
	libc6-dev-arm64-cross libstd-rust-dev:arm64
	gcc-powerpc64le-linux-gnu libc6-dev-ppc64el-cross
	meson ninja-build pkgconf libglib2.0-dev libfdt-dev zlib1g-dev
	python3-venv python3-setuptools python3-wheel python3-pip python3-pycotap
	"python3-qemu-qmp/$BACKPORTS" "qemu-system-data/$BACKPORTS" seabios
)

# Unpacked beside the root when they are first needed.
DOC_PACKAGES=(
	python3-{sphinx,alabaster,babel,certifi,chardet,charset-normalizer,defusedxml,docutils,idna}
	python3-{imagesize,jinja2,markupsafe,pygments,requests,roman,snowballstemmer,urllib3}
	sphinx-common docutils-common python-babel-localedata libjs-{sphinxdoc,jquery,underscore}
)

GUEST_ARCHITECTURES=armhf,arm64
GUEST_PACKAGES_arm=(busybox linux-perf)
GUEST_PACKAGES_arm64=(busybox "linux-perf/$BACKPORTS")
GUEST_PACKAGES_x86=(busybox kmod "linux-perf/$BACKPORTS" {linux-cpupower,libcpupower1}"/$BACKPORTS")

# Linux on powerpc needs rustc 1.95. These are unpacked beside the root's own compiler.
NEWER_RUST_PACKAGES=(
	rustc-web rust-web-src rust-web-clippy libstd-rust-web-dev libstd-rust-web-1.96 libllvm22
)

# The powerpc guest's perf is built here, statically, from these and the kernel's source.
GUEST_PACKAGES_powerpc=(busybox-static libzstd-dev "libelf-dev/$BACKPORTS")
GUEST_SOURCES_powerpc=(zlib)
GUEST_STD_powerpc=(libstd-rust-dev)
