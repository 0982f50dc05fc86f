// SPDX-License-Identifier: GPL-2.0

//! The guest's side of `models/src/port.rs`.

use crate::sys::Page;
use anyhow::{anyhow, Result};
use std::sync::{LazyLock, Mutex};

const REQUEST: usize = 0x0;
const REPLY: usize = 0x4;
const OUTPUT: usize = 0x8;
const EXIT: usize = 0xc;
const INSTRUCTIONS: usize = 0x10;

static PORT: LazyLock<Mutex<Page>> = LazyLock::new(|| {
    let address = std::env::var("MODEL_PORT").expect("MODEL_PORT, as a guest has it");
    Mutex::new(Page::map(address.parse().expect("an address")).expect("access to /dev/mem"))
});

pub fn request(request: &str) -> Result<u64> {
    let port = PORT.lock().unwrap();
    for letters in [request, "\n"].concat().as_bytes().chunks(4) {
        port.write(
            REQUEST,
            letters
                .iter()
                .rfold(0, |word, &letter| (word << 8) | u32::from(letter)),
        );
    }
    let reply = std::iter::repeat_with(|| port.read(REPLY).to_le_bytes())
        .flatten()
        .map(char::from);
    let reply: String = reply.take_while(|&letter| letter != '\0').collect();
    reply.parse().map_err(|_| anyhow!(reply))
}

pub fn get(key: &str) -> u64 {
    request(&format!("get {key}")).unwrap()
}

pub fn set(key: &str, value: u64) {
    request(&format!("set {key} {value}")).unwrap();
}

/// How many instructions all CPUs run during `work`, with a few for the measuring.
pub fn instructions(work: impl FnOnce()) -> u32 {
    let port = PORT.lock().unwrap();
    let before = port.read(INSTRUCTIONS);
    work();
    port.read(INSTRUCTIONS).wrapping_sub(before)
}

/// Sends `bytes` to the standard output of whoever started the guest.
pub fn output(bytes: &[u8]) {
    let port = PORT.lock().unwrap();
    for &byte in bytes {
        port.write(OUTPUT, byte.into());
    }
}

/// Ends the run.
pub fn exit(status: u32) {
    PORT.lock().unwrap().write(EXIT, status);
}
