//! What one would use instead of hookbox, and the process that does nothing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result};

use crate::measure::{Case, Id};
use crate::processes::{check_blocks, timed};
use crate::workshop::{HARMLESS, Workshop, checkout, printed};

const SAFETY_NET_VERSION: &str = "2.4.5";

/// Makes a peer's command, and says which version it is.
type Peer = fn(&Workshop) -> Result<(Command, String)>;

pub fn cases(shop: &Workshop) -> Result<Vec<Case>> {
    let dir = shop.repository("peers")?;
    let event = shop.event(&dir, "harmless", HARMLESS)?;
    let nothing = shop.command(which("true")?);
    let mut cases = vec![timed(Id::True, "`true`", nothing, &event)?];
    let peers: [(Id, &str, Peer); 6] = [
        (Id::NativeHook, "Native Rust", native),
        (Id::Jq, "sh with", jq),
        (Id::Python, "Python", python),
        (Id::Node, "Node", node),
        (Id::SafetyNet, "cc-safety-net", safety_net),
        (Id::OpenMoat, "OpenMoat", open_moat),
    ];
    for (id, name, peer) in peers {
        cases.push(match peer(shop) {
            Ok((mut command, version)) => {
                let label = format!("{name} {version}");
                check_blocks(shop, &dir, &label, command.current_dir(&dir))?;
                timed(id, &label, command, &event)?
            }
            Err(error) => Case::skipped(id, name, error.to_string().lines().next().unwrap_or("")),
        });
    }
    Ok(cases)
}

/// Searching `PATH` is not part of any figure.
fn which(name: &str) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|dir| dir.join(name));
    let program = candidates.find(|file| file.is_file());
    program.context(format!("{name} is not on PATH"))
}

fn native(shop: &Workshop) -> Result<(Command, String)> {
    let command = shop.command(shop.built("native-hook")?);
    Ok((command, "hook, the same pack".into()))
}

fn jq(shop: &Workshop) -> Result<(Command, String)> {
    let version = printed(Command::new(which("jq")?).arg("--version"))?;
    let mut command = shop.command("/bin/sh");
    command.arg(checkout("benches/peers/hook.sh"));
    Ok((command, version.replace('-', " ")))
}

/// The interpreter itself, and no version manager's wrapper around it.
fn python(shop: &Workshop) -> Result<(Command, String)> {
    let ask = |code| printed(Command::new(which("python3")?).args(["-c", code]));
    let mut command = shop.command(ask("import sys; print(sys.executable)")?);
    command.arg(checkout("benches/peers/hook.py"));
    Ok((command, ask("import sys; print(sys.version.split()[0])")?))
}

fn node(shop: &Workshop) -> Result<(Command, String)> {
    let mut command = shop.command(ask_node("process.execPath")?);
    command.arg(checkout("benches/peers/hook.js"));
    Ok((command, ask_node("process.versions.node")?))
}

fn safety_net(shop: &Workshop) -> Result<(Command, String)> {
    let package = format!("cc-safety-net@{SAFETY_NET_VERSION}");
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&package);
    let script = dir.join("node_modules/cc-safety-net/dist/bin/cc-safety-net.js");
    if !script.exists() {
        fs::create_dir_all(&dir)?;
        let mut npm = Command::new(which("npm")?);
        npm.args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            &package,
            "--prefix",
        ]);
        printed(npm.arg(dir))?;
    }
    let mut command = shop.command(ask_node("process.execPath")?);
    command.arg(script).args(["hook", "--codex"]);
    Ok((command, SAFETY_NET_VERSION.into()))
}

/// With its default policy, which it sets up in a home of its own.
fn open_moat(shop: &Workshop) -> Result<(Command, String)> {
    let (program, home) = (which("openmoat")?, shop.path("openmoat-home"));
    fs::create_dir_all(home.join(".claude"))?;
    let command = |args: &[&str]| {
        let mut command = shop.command(&program);
        command.args(args).env("HOME", &home).current_dir(&home);
        command
    };
    printed(&mut command(&["init", "--hosts", "claude-code"]))?;
    let version = printed(&mut command(&["--version"]))?;
    let version = version.split(' ').nth(1).unwrap_or_default().to_owned();
    Ok((command(&["guard", "--host", "claude-code"]), version))
}

fn ask_node(expression: &str) -> Result<String> {
    printed(Command::new(which("node")?).args(["--print", expression]))
}
