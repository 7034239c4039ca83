//! Tiny components, and layers to put them in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{Finished, HOOKBOX, Scratch, bash, feed};

pub const PROJECT: &str = "project/.hookbox/config.toml";
pub const USER: &str = "home/.config/hookbox/config.toml";
pub const MANAGED: &str = "etc/hookbox/config.toml";
pub const STORE: &str = "home/.local/state/hookbox/trust";

/// A plain WASI command that fails, and so blocks a tool call.
pub fn blocker() -> Vec<u8> {
    command(1)
}

/// A plain WASI command with no objection.
pub fn passer() -> Vec<u8> {
    command(0)
}

fn command(status: u8) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(component
            (core module $m (func (export "run") (result i32) i32.const {status}))
            (core instance $i (instantiate $m))
            (func $run (result (result)) (canon lift (core func $i "run")))
            (instance $cli (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $cli)))"#
    ))
    .unwrap()
}

/// A `PreToolUse` group for Bash, with one handler that has these `keys`.
pub fn entry(keys: &str) -> String {
    format!("[[hooks.PreToolUse]]\nmatcher = \"Bash\"\n[[hooks.PreToolUse.hooks]]\n{keys}\n")
}

/// An [`entry`] for `NAME.wasm` beside the file.
pub fn component(name: &str, keys: &str) -> String {
    entry(&format!(
        "type = 'wasm'\ncomponent = './{name}.wasm'\n{keys}"
    ))
}

/// An [`entry`] for a command.
pub fn native(command: &str) -> String {
    entry(&format!("type = 'command'\ncommand = {command:?}"))
}

impl Scratch {
    /// A project with a trusted [`blocker`] called `guard`.
    pub fn guarded() -> Self {
        let scratch = Self::new();
        scratch.write("project/.hookbox/guard.wasm", blocker());
        scratch.write(PROJECT, component("guard", ""));
        scratch.run(&["trust", "--all"]).ok();
        scratch
    }

    /// The outcome of a harmless shell call.
    #[track_caller]
    pub fn call(&self) -> Value {
        self.dispatch(&bash("ls"))
    }

    /// As [`Self::call`], after adjusting the command.
    #[track_caller]
    pub fn call_with(&self, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Value {
        let mut command = self.command(&["dispatch", "--json"]);
        feed(adjust(&mut command), bash("ls").to_string()).json()
    }

    /// One field of every listed hook.
    #[track_caller]
    pub fn listed(&self, field: &str) -> Vec<Value> {
        let list = self.run(&["list", "--json"]).json();
        let hooks = list["hooks"].as_array().unwrap();
        hooks.iter().map(|hook| hook[field].clone()).collect()
    }

    /// Runs hookbox through `program`, which gets `before` and then hookbox's command line.
    pub fn wrapped(&self, program: &str, before: &[&str], args: &[&str], stdin: &str) -> Finished {
        let mut command = self.program(program);
        command.args(before).arg(HOOKBOX).args(args);
        feed(command.arg("--system-dir").arg(self.path("etc")), stdin)
    }

    /// Runs hookbox after a line of shell, such as a `ulimit`.
    pub fn run_after(&self, setup: &str, args: &[&str]) -> Finished {
        let script = format!("{setup}; exec \"$@\"");
        self.wrapped("sh", &["-c", &script, "sh"], args, "")
    }

    /// Runs hookbox on a terminal where `typed` is typed. `stdout` is all that the terminal showed.
    pub fn on_terminal(&self, args: &[&str], typed: &str) -> Finished {
        let script = "import os, pty, sys; sys.exit(os.WEXITSTATUS(pty.spawn(sys.argv[1:])))";
        self.wrapped("python3", &["-c", script], args, typed)
    }

    /// Every file below `dir`, with its bytes.
    pub fn files(&self, dir: &str) -> Vec<(PathBuf, Vec<u8>)> {
        fn walk(path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
            match std::fs::read_dir(path) {
                Ok(dir) => dir.flat_map(|entry| walk(&entry.unwrap().path())).collect(),
                Err(_) => Vec::from_iter(std::fs::read(path).map(|it| (path.to_owned(), it))),
            }
        }
        let mut files = walk(&self.path(dir));
        files.sort();
        files
    }
}
