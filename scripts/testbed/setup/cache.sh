# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Set-up steps whose results are kept in $CACHE under a hash of their inputs.

set -euo pipefail
shopt -s inherit_errexit

SETUP=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034
TESTBED=$(dirname "$SETUP")
# shellcheck source=packages.sh
. "$SETUP/packages.sh"

die() {
	echo "testbed: $*" >&2
	exit 1
}

# key: hashes the inputs of a step, given on stdin.
key() {
	sha256sum | cut -c1-12
}

# versions PACKAGE[/SUITE]...: what is installed, as input to a key.
versions() {
	dpkg-query --show "${@%/*}"
}

# logged LOG COMMAND...: runs COMMAND into LOG, showing its latest line now and then.
logged() {
	local log=$1 start=$SECONDS name line shown=$SECONDS
	name=$(basename "$log" .log)
	shift
	{ "$@" 2>&1 </dev/null; } | tee "$log" | while IFS= read -r line; do
		if ((SECONDS - shown >= 15)); then
			shown=$SECONDS
			printf 'testbed: %s, %d s: %.60s\n' "$name" $((SECONDS - start)) "$line" >&2
		fi
	done
}

# step DIR COMMAND...: runs COMMAND in DIR, one caller at a time, until it has succeeded once.
# An interrupted COMMAND finds DIR as it left it. With RERUN set, it runs every time.
step() (
	dir=$1
	shift
	mkdir -p "$dir"
	cd "$dir"
	exec 9>"$dir.lock"
	flock 9
	[[ ! -e .done || -n ${RERUN:-} ]] || exit 0
	[[ -e .done ]] || echo "testbed: setting up ${dir##*/}" >&2
	trap '(($? == 0)) || { tail -n 30 "$dir.log" >&2; die "${dir##*/} failed: see ${dir##*/}.log in the cache"; }' EXIT
	logged "$dir.log" "$@"
	touch .done
)

# apt_get ARCHITECTURE ARGUMENTS...: apt-get for downloads, with its lists in the current folder.
apt_get() {
	local apt=(apt-get -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o APT::Sandbox::User=root
		-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/lists" -o "Dir::Etc::SourceList=$PWD/sources.list")
	shift
	if [[ ! -e lists/.updated ]]; then
		mkdir -p lists/partial
		printf '%s\n' {deb,deb-src}" $MIRROR "{"$SUITE","$BACKPORTS"}" main" >sources.list
		"${apt[@]}" update --error-on=any
		touch lists/.updated
	fi
	"${apt[@]}" "$@"
}

# unpack_packages ARCHITECTURE PACKAGE...: their files in the current folder, without dependencies.
unpack_packages() {
	local package
	apt_get "$1" download "${@:2}"
	for package in ./*.deb; do
		dpkg-deb --extract "$package" .
		rm "$package"
	done
}
