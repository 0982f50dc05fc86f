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

fn send(port: &Page, register: usize, bytes: impl IntoIterator<Item = u8>) {
    for byte in bytes {
        port.write(register, byte.into());
    }
}

pub fn request(request: &str) -> Result<u64> {
    let port = PORT.lock().unwrap();
    send(&port, REQUEST, request.bytes().chain([b'\n']));
    let reply = std::iter::repeat_with(|| char::from(port.read(REPLY) as u8));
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
    send(&PORT.lock().unwrap(), OUTPUT, bytes.iter().copied());
}

/// Ends the run.
pub fn exit(status: u32) {
    PORT.lock().unwrap().write(EXIT, status);
}
