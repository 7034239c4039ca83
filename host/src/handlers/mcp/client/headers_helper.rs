//! `http_headers_helper`: a shell command that prints the headers for a server. What it prints is
//! secret, so no error quotes it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::environment;
use crate::handlers::process::{self, Bounds};
use crate::protocol::process::Exit;
use crate::{platform, text};

/// Codex has the same limits.
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_KIB: usize = 64;

pub(super) async fn run(script: &str, dir: &Path) -> Result<BTreeMap<String, String>, String> {
    let (shell, flags) = platform::system_shell();
    let mut command = Command::new(shell);
    platform::add_script(command.args(flags).current_dir(dir), script);
    environment::reduce(&mut command, &[]);
    let bounds = Bounds {
        timeout: TIMEOUT,
        output_bytes: MAX_OUTPUT_KIB * 1024,
        end_floods: true,
    };
    let finished = process::run(command, b"", bounds).await.process;
    let problem = match finished.exit {
        Exit::Code(0) if !finished.stdout.overflowed => match parse(finished.stdout.bytes) {
            Some(headers) => return Ok(headers),
            None => "did not print a JSON object of header names and texts".into(),
        },
        Exit::Code(0) | Exit::Flooded => format!("printed more than {MAX_OUTPUT_KIB} KiB"),
        Exit::Code(code) => format!("exited with code {code}"),
        Exit::Signal(signal) => format!("was killed by signal {signal}"),
        Exit::TimedOut(_) => format!("did not finish within {} s", TIMEOUT.as_secs()),
        Exit::NotStarted(cause) => format!("could not be started: {cause}"),
    };
    Err(format!("has an `http_headers_helper` that {problem}"))
}

fn parse(stdout: Vec<u8>) -> Option<BTreeMap<String, String>> {
    serde_json::from_str(&text::decode(stdout).ok()?).ok()
}
