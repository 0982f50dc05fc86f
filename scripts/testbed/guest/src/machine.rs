// SPDX-License-Identifier: GPL-2.0

//! The guest's CPUs and modules.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::Command,
};

pub fn online_switch(cpu: usize) -> PathBuf {
    format!("/sys/devices/system/cpu/cpu{cpu}/online").into()
}

pub fn set_online(cpu: usize, online: bool) {
    fs::write(online_switch(cpu), u8::from(online).to_string()).unwrap();
}

pub fn module_file(module: &str) -> File {
    // A module's name has underscores where its file may have hyphens.
    let name = format!("{module}.ko").replace('_', "?");
    let found = Command::new("find")
        .args(["/lib/modules", "-name", &name])
        .output();
    File::open(String::from_utf8(found.unwrap().stdout).unwrap().trim()).unwrap()
}
