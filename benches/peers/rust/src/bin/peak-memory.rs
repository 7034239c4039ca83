//! Runs a command and prints its peak resident memory in bytes. It is a program of its own because
//! Linux starts a child's peak from its parent's, and the benchmark is large.

#[cfg(unix)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::process::{Command, Stdio};

    use nix::sys::resource::{UsageWho, getrusage};

    let mut args = std::env::args_os().skip(1);
    let mut command = Command::new(args.next().ok_or("name a command")?);
    let status = command.args(args).stdout(Stdio::null()).status()?;
    if !status.success() {
        return Err(status.to_string().into());
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() * unit);
    Ok(())
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("this needs Unix")
}
