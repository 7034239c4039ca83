//! What the cases need: a scratch home, events, and programs built from source.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

/// What every timed case judges. No policy objects to it.
pub const HARMLESS: &str = "cd services/api && cargo test --workspace 2>&1 | tail -n 20 && git add -A \
                        && git commit -m 'Fix the retry' && git push origin HEAD";

/// Every hook must block this before it is timed.
pub const FORBIDDEN: &str = "git push --force origin main";

pub struct Workshop {
    root: TempDir,
    built: HashMap<String, PathBuf>,
    pub harmless: PathBuf,
}

impl Workshop {
    pub fn prepare() -> Result<Self> {
        let mut built = build(
            "--profile guest --target wasm32-wasip2 --lib -p bench-peers -p hostile -p same-branch",
        )
        .context("cannot build the guests: is the target wasm32-wasip2 installed?")?;
        // The native pack is optimised as the component is.
        built.extend(build(if cfg!(debug_assertions) {
            "--bins -p bench-peers"
        } else {
            "--bins -p bench-peers --profile guest"
        })?);
        let root = tempfile::tempdir()?;
        fs::create_dir(root.path().join("home"))?;
        let mut workshop = Self {
            root,
            built,
            harmless: PathBuf::new(),
        };
        workshop.harmless = workshop.event(workshop.root.path(), "harmless", HARMLESS)?;
        Ok(workshop)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// A component or a program of `benches/peers/rust`, `tests/guests` or `examples`.
    pub fn built(&self, name: &str) -> Result<&Path> {
        Ok(self
            .built
            .get(name)
            .context(format!("{name} was not built"))?)
    }

    /// Makes a directory that counts as a git repository.
    pub fn repository(&self, name: &str) -> Result<PathBuf> {
        let dir = self.path(name);
        fs::create_dir_all(dir.join(".git"))?;
        fs::write(dir.join(".git/HEAD"), "ref: refs/heads/main\n")?;
        Ok(dir)
    }

    /// Writes into `dir` Codex's event for a shell command that runs there.
    pub fn event(&self, dir: &Path, name: &str, command: &str) -> Result<PathBuf> {
        let sample = fs::read(checkout("examples/quickstart/force-push.json"))?;
        let mut event: Value = serde_json::from_slice(&sample)?;
        event["cwd"] = json!(dir);
        event["transcript_path"] = json!(self.path("home/.codex/sessions/rollout.jsonl"));
        event["tool_input"]["command"] = command.into();
        let path = dir.join(format!("{name}.json"));
        fs::write(&path, event.to_string())?;
        Ok(path)
    }

    /// A program that sees only the scratch home.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root.path())
            .env_clear()
            .env("HOME", self.path("home"))
            .env("PATH", env::var_os("PATH").unwrap_or_default());
        command
    }
}

pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The trimmed stdout of a command that must succeed.
pub fn printed(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {name}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed: {stderr}");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

pub fn as_outside_cargo(mut command: Command) -> Command {
    // Cargo sets these for the benchmark, and a build script that watches them would run again.
    let describes_package = |name: &str| {
        name == "OUT_DIR" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
    };
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(describes_package) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs `cargo build`, and gives each program and component by its name.
fn build(args: &str) -> Result<HashMap<String, PathBuf>> {
    let mut cargo = as_outside_cargo(Command::new(env!("CARGO")));
    cargo
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(args.split(' '))
        .current_dir(checkout(""))
        .stderr(Stdio::inherit());
    let artifact = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str);
        let file = message["executable"]
            .as_str()
            .or(files.find(|it| it.ends_with(".wasm")))?;
        Some((message["target"]["name"].as_str()?.into(), file.into()))
    };
    Ok(printed(&mut cargo)?.lines().filter_map(artifact).collect())
}
