//! Hooks that are shell commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::{self, Bounds};
use crate::config::CommandHandler;
use crate::platform;
use crate::protocol::{self, Event, EventKind, MAX_OUTPUT_BYTES, Verdict};

/// A program that runs the script given as its last argument.
#[derive(Clone, Debug)]
pub(crate) struct Shell {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl Shell {
    pub fn from_platform((program, args): (PathBuf, &[&str])) -> Self {
        let args = args.iter().map(OsString::from).collect();
        Self { program, args }
    }

    pub fn command(&self, script: &str, dir: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(dir);
        platform::add_script(&mut command, script);
        command
    }
}

pub(crate) async fn run(
    handler: &CommandHandler,
    kind: EventKind,
    event: &Event,
    shell: &Shell,
    dir: &Path,
    timeout: Duration,
) -> Verdict {
    let mut command = shell.command(&handler.command, dir);
    for (name, path) in &handler.env {
        if *name == "PLUGIN_DATA" {
            // Plugins expect this directory to exist. If it cannot be made, a plugin that uses it
            // reports the error itself.
            let _ = std::fs::create_dir_all(path);
        }
        command.env(name, path);
    }
    let bounds = Bounds {
        timeout,
        output_bytes: MAX_OUTPUT_BYTES,
        end_floods: true,
    };
    let ended = process::run(command, event.payload().as_bytes(), bounds).await;
    let mut verdict = protocol::process::judge(kind, &ended.process);
    if ended.left_child {
        verdict.host_warning.get_or_insert_with(|| {
            "left a child process that kept its output open, so hookbox ended the child. To keep \
             it running, start it with `>/dev/null 2>&1 &`"
                .into()
        });
    }
    verdict
}
