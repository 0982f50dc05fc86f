// SPDX-License-Identifier: GPL-2.0

//! Tests of each route in `Documentation/install.rst`, by the commands that it gives.

mod checkpatch;
mod debian;
mod device_tree;
mod editor;
mod fragments;
mod in_tree;
mod kbuild;
mod perf;
mod preflight;
mod workspace;

use super::{Filter, Job};
use anyhow::Result;
use workspace::Workspace;

type Test = (&'static str, fn(&Workspace) -> Result<()>);

/// Part of `make test`.
pub const FAST: &[Test] = &[
    ("preflight names the option", preflight::options),
    ("preflight names the kernel", preflight::kernels),
    ("preflight names the tool", preflight::tools),
    ("preflight refuses odd paths", preflight::odd_paths),
    ("overlays fit their boards", device_tree::boards),
    ("overlays serve other boards", device_tree::other_boards),
    ("in-tree refuses other trees", in_tree::refusals),
    ("checkpatch", checkpatch::is_clean),
];

/// `make test-install`, the longest first.
pub const SLOW: &[Test] = &[
    ("debian amd64 guest", debian::amd64),
    ("debian arm64 guest", debian::arm64),
    ("debian with metadata", debian::with_metadata),
    ("debian lintian", debian::lintian),
    ("in-tree built in", in_tree::built_in),
    ("kbuild signed and versioned", kbuild::signed),
    ("kbuild from a tarball", kbuild::tarball),
    ("kbuild from a clone with M=", kbuild::direct),
    ("kbuild as Yocto calls it", kbuild::yocto),
    ("kbuild for the running kernel", kbuild::running_kernel),
    ("rust-analyzer", editor::finds_mistakes),
    ("config fragments", fragments::make_kernels_fit),
    ("preflight with libclang 22", preflight::new_libclang),
    ("overlays on a DTB with symbols", device_tree::own_build),
    ("overlays match the binding", device_tree::schema),
];

pub fn jobs(filter: &Filter, tests: &[Test]) -> Vec<Job<'static>> {
    let job = |&(name, test): &Test| {
        filter.job(format!("install {name}"), move || test(&Workspace::new()?))
    };
    tests.iter().filter_map(job).collect()
}
