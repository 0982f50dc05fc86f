pub fn run(_: &str) -> anyhow::Result<u8> { Ok(1) }
