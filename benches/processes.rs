//! The cases that start hookbox for each event, as an agent does.

use std::fs::{self, File};
use std::iter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use crate::measure::{Case, Id, time};
use crate::programs::{Build, Given};
use crate::workshop::{FORBIDDEN, HARMLESS, Workshop, printed};

const RULES: &str = include_str!("rules.toml");
const PACK: &str = r#"pack = "block-force-push""#;

/// In KiB, each ten times the last.
pub const LARGE_EVENTS: [usize; 3] = [100, 1_000, 10_000];

/// What a project has configured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setup {
    NoMatch,
    OnePack,
    Recommended,
    FactsAndState,
    ManyMisses,
}

impl Setup {
    pub const ALL: [Self; 5] = [
        Self::NoMatch,
        Self::OnePack,
        Self::Recommended,
        Self::FactsAndState,
        Self::ManyMisses,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::NoMatch => "No hook matches",
            Self::OnePack => "One pack",
            Self::Recommended => "`recommended` and 20 rules",
            Self::FactsAndState => "A policy with facts and state",
            Self::ManyMisses => "One pack, and 100 hooks that miss",
        }
    }

    fn config(self, shop: &Workshop) -> Result<String> {
        Ok(match self {
            Self::NoMatch => group("apply_patch", PACK),
            Self::OnePack => group("Bash", PACK),
            Self::Recommended => RULES.into(),
            Self::FactsAndState => {
                let component = shop.built("same_branch")?;
                let grants = "grants = { facts = true, state = true }";
                group("Bash", &format!("component = {component:?}\n{grants}"))
            }
            Self::ManyMisses => {
                let misses = (0..100).map(|n| group(&format!("Tool{n}"), PACK));
                iter::once(group("Bash", PACK)).chain(misses).collect()
            }
        })
    }
}

/// One build of hookbox in a repository of its own, whose layer a user has approved.
struct Project<'a> {
    shop: &'a Workshop,
    program: &'a Path,
    dir: PathBuf,
}

pub fn cases(shop: &Workshop, given: &Given) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for build in Build::ALL {
        let program = build.install(shop, given)?;
        for setup in Setup::ALL {
            let project = Project::new(shop, &program, &format!("{build:?}-{setup:?}"), setup)?;
            let label = match build {
                Build::Archive => setup.label().into(),
                Build::Source => format!("{}, from source", setup.label()),
            };
            let event = shop.event(&project.dir, "harmless", HARMLESS)?;
            if !matches!(setup, Setup::NoMatch | Setup::FactsAndState) {
                check_blocks(shop, &project.dir, &label, &mut project.hook())?;
            }
            let id = Id::Hookbox(build, setup);
            cases.push(timed(id, &label, project.hook(), &event)?);
            if setup == Setup::Recommended {
                cases.push(project.memory(Id::Memory(build), &label, &event)?);
            }
            if build == Build::Archive && matches!(setup, Setup::OnePack | Setup::Recommended) {
                cases.extend(project.large_events(setup)?);
            }
        }
    }
    Ok(cases)
}

fn group(matcher: &str, keys: &str) -> String {
    let entry = format!("[[hooks.PreToolUse.hooks]]\ntype = \"wasm\"\n{keys}\n\n");
    format!("[[hooks.PreToolUse]]\nmatcher = {matcher:?}\n\n{entry}")
}

impl<'a> Project<'a> {
    fn new(shop: &'a Workshop, program: &'a Path, name: &str, setup: Setup) -> Result<Self> {
        let dir = shop.repository(name)?;
        fs::create_dir(dir.join(".hookbox"))?;
        fs::write(dir.join(".hookbox/config.toml"), setup.config(shop)?)?;
        let project = Self { shop, program, dir };
        let run = |args: &[&str]| printed(&mut project.complete(shop.command(program), args));
        run(&["trust", "--all"])?;
        if setup == Setup::Recommended {
            run(&["add", "recommended"])?;
        }
        Ok(project)
    }

    fn complete(&self, mut command: Command, args: &[&str]) -> Command {
        command.args(args).arg("--system-dir");
        command.arg(self.shop.path("etc")).current_dir(&self.dir);
        // A trust store for each project, so that no case reads the approvals of the others.
        command.env("XDG_STATE_HOME", self.dir.with_extension("state"));
        command
    }

    /// The line that an agent runs.
    fn hook(&self) -> Command {
        self.hook_through(self.shop.command(self.program))
    }

    fn hook_through(&self, command: Command) -> Command {
        self.complete(command, &["hook", "--agent", "codex"])
    }

    fn memory(&self, id: Id, label: &str, event: &Path) -> Result<Case> {
        let mut launcher = self.shop.command(self.shop.built("peak-memory")?);
        launcher.arg(self.program);
        let (mut command, event) = (self.hook_through(launcher), event.to_owned());
        Ok(Case::new(id, format!("{label}: peak memory"), move || {
            Ok(vec![printed(command.stdin(File::open(&event)?))?.parse()?])
        }))
    }

    fn large_events(&self, setup: Setup) -> Result<Vec<Case>> {
        let line = "A line of an honest file, which the agent writes in one go, as it does.\n";
        let mut cases = Vec::new();
        for kib in LARGE_EVENTS {
            let text = line.repeat(kib * 1024 / (line.len() + 1));
            let script = format!("cat > notes.md <<'EOF'\n{text}EOF\ngit push origin HEAD");
            let name = format!("large-{kib}");
            let event = self.shop.event(&self.dir, &name, &script)?;
            let label = format!("{}, a here-document of {kib} KiB", setup.label());
            let id = Id::LargeEvent(setup, kib);
            cases.push(timed(id, &label, self.hook(), &event)?);
            cases.push(self.memory(Id::LargeEventMemory(setup, kib), &label, &event)?);
        }
        Ok(cases)
    }
}

/// A guard has to block a force-push in the repository `dir` before it is timed.
pub fn check_blocks(shop: &Workshop, dir: &Path, label: &str, guard: &mut Command) -> Result<()> {
    let event = shop.event(dir, "forbidden", FORBIDDEN)?;
    let output = guard.stdin(File::open(event)?).output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let blocks = output.status.code() == Some(2) || stdout.contains("\"deny\"");
    ensure!(blocks, "{label} does not block a force-push: {output:?}");
    Ok(())
}

/// Times a command from its spawning to its reaping, once it has let `event` pass.
pub fn timed(id: Id, label: &str, mut command: Command, event: &Path) -> Result<Case> {
    let said = printed(command.stdin(File::open(event)?)).context(label.to_owned())?;
    // OpenMoat also answers where it has no objection.
    let passes = said.is_empty() || id == Id::OpenMoat && !said.contains("\"deny\"");
    ensure!(passes, "{label} objects: {said}");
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
