//! The cases that start a process for each event, as an agent does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, iter};

use anyhow::{Context as _, Result, ensure};

use crate::measure::{Case, Id, time};
use crate::workshop::{Workshop, checkout, printed};

const SAFETY_NET_VERSION: &str = "2.4.5";
const SHELL_PACKS: [&str; 4] = [
    "block-force-push",
    "protect-env-files",
    "block-destructive",
    "block-pipe-to-shell",
];

/// In KiB, each ten times the last.
pub const LARGE_EVENTS: [usize; 3] = [100, 1_000, 10_000];

/// Makes a peer's command, and says which version it is.
type Peer = fn(&Workshop) -> Result<(Command, String)>;

pub fn cases(shop: &Workshop) -> Result<Vec<Case>> {
    let one_pack = project(shop, "one", [group("Bash", &SHELL_PACKS[..1])])?;
    let four_packs = project(shop, "four", [group("Bash", &SHELL_PACKS)])?;
    let no_match = project(shop, "none", [group("apply_patch", &SHELL_PACKS[..1])])?;
    let misses = (0..100).map(|n| group(&format!("Tool{n}"), &SHELL_PACKS[..1]));
    let groups = iter::once(group("Bash", &SHELL_PACKS[..1])).chain(misses);
    let many_misses = project(shop, "misses", groups)?;

    let program = shop.built("hookbox")?;
    let hookbox = |project: &Path| hook(shop, shop.command(program), project);
    let timed_guard = |id, label: &str, command| guard(shop, id, label, command);
    let memory = |id, label: String, event: &Path| -> Result<Case> {
        let mut launcher = shop.command(shop.built("peak-memory")?);
        launcher.arg(program);
        let (mut command, event) = (hook(shop, launcher, &one_pack), event.to_owned());
        Ok(Case::new(id, label, move || {
            Ok(vec![printed(command.stdin(File::open(&event)?))?.parse()?])
        }))
    };
    let event = &shop.harmless;
    let mut cases = vec![
        timed(Id::True, "`true`", shop.command(which("true")?), event)?,
        timed(
            Id::NoMatch,
            "hookbox, no hook matches",
            hookbox(&no_match),
            event,
        )?,
        timed_guard(Id::OnePack, "hookbox, one pack", hookbox(&one_pack))?,
        timed_guard(Id::FourPacks, "hookbox, four packs", hookbox(&four_packs))?,
        timed_guard(
            Id::ManyMisses,
            "hookbox, one pack and 100 misses",
            hookbox(&many_misses),
        )?,
        memory(Id::Memory, "Peak memory, one pack".into(), event)?,
    ];
    for kib in LARGE_EVENTS {
        let line = "A line of an honest file, which the agent writes in one go, as it does.\n";
        let text = line.repeat(kib * 1024 / (line.len() + 1));
        let script = format!("cat > notes.md <<'EOF'\n{text}EOF\ngit push origin HEAD");
        let event = shop.event(&format!("large-{kib}"), &script)?;
        let label = format!("hookbox, one pack, a here-document of {kib} KiB");
        cases.push(timed(
            Id::LargeEvent(kib),
            &label,
            hookbox(&one_pack),
            &event,
        )?);
        let label = format!("Peak memory, a here-document of {kib} KiB");
        cases.push(memory(Id::LargeEventMemory(kib), label, &event)?);
    }
    let peers: [(Id, &str, Peer); 5] = [
        (Id::NativeHook, "Native Rust", native),
        (Id::Jq, "sh with", jq),
        (Id::Python, "Python", python),
        (Id::Node, "Node", node),
        (Id::SafetyNet, "cc-safety-net", safety_net),
    ];
    for (id, name, peer) in peers {
        cases.push(match peer(shop) {
            Ok((command, version)) => timed_guard(id, &format!("{name} {version}"), command)?,
            Err(error) => Case::skipped(id, name, error.to_string().lines().next().unwrap_or("")),
        });
    }
    Ok(cases)
}

fn group(matcher: &str, packs: &[&str]) -> String {
    let entry = |pack| format!("[[hooks.PreToolUse.hooks]]\ntype = \"wasm\"\npack = {pack:?}\n\n");
    let entries: String = packs.iter().map(entry).collect();
    format!("[[hooks.PreToolUse]]\nmatcher = {matcher:?}\n\n{entries}")
}

/// A repository with a layer of hookbox's, approved as a user would.
fn project(
    shop: &Workshop,
    name: &str,
    groups: impl IntoIterator<Item = String>,
) -> Result<PathBuf> {
    let dir = shop.path(name);
    fs::create_dir_all(dir.join(".git"))?;
    fs::write(dir.join(".git/HEAD"), "ref: refs/heads/main\n")?;
    fs::create_dir(dir.join(".hookbox"))?;
    fs::write(dir.join(".hookbox/config.toml"), String::from_iter(groups))?;
    let mut trust = shop.command(shop.built("hookbox")?);
    trust
        .args(["trust", "--all", "--system-dir"])
        .arg(shop.path("etc"));
    printed(trust.current_dir(&dir))?;
    Ok(dir)
}

/// Completes `program` to the line that an agent runs in `project`.
fn hook(shop: &Workshop, mut program: Command, project: &Path) -> Command {
    program.args(["hook", "--agent", "codex", "--system-dir"]);
    program.arg(shop.path("etc")).current_dir(project);
    program
}

/// Times a hook, once it has shown that it blocks.
fn guard(shop: &Workshop, id: Id, label: &str, mut command: Command) -> Result<Case> {
    let output = command.stdin(File::open(&shop.forbidden)?).output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let blocks = output.status.code() == Some(2) || stdout.contains("\"deny\"");
    ensure!(blocks, "{label} does not block a force-push: {output:?}");
    timed(id, label, command, &shop.harmless)
}

/// Times a command from its spawning to its reaping, once it has passed `event` in silence.
fn timed(id: Id, label: &str, mut command: Command, event: &Path) -> Result<Case> {
    let said = printed(command.stdin(File::open(event)?)).context(label.to_owned())?;
    ensure!(said.is_empty(), "{label} objects: {said}");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let event = event.to_owned();
    Ok(Case::new(id, label, move || {
        command.stdin(File::open(&event)?);
        let run = || {
            ensure!(command.status()?.success(), "it failed");
            Ok(())
        };
        Ok(vec![time(run)?])
    }))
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

fn ask_node(expression: &str) -> Result<String> {
    printed(Command::new(which("node")?).args(["--print", expression]))
}
