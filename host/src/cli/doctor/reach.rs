//! Whether an agent's settings lead to hookbox: for every event, once, and with approval.

use std::fs;
use std::path::Path;

use super::report::{Level, Section, grouped, names};
use crate::agents::settings::{Document, Entry, Obstacle, Scope, Settings, events};
use crate::cli::options::GlobalArgs;
use crate::config::{self, Config};
use crate::{Agent, ConfigError, EventKind, Hook, Hooks, Trust, trust};

pub(super) struct Reach<'a> {
    pub settings: Settings<'a>,
    pub files: Vec<(Scope, Document)>,
    unreadable: Vec<ConfigError>,
    pub lines: Vec<Line>,
    /// The agent's layers as it would load them, where hookbox's loader knows its rules.
    pub loaded: Option<Result<Config, ConfigError>>,
}

/// An entry for hookbox, and what stands in its way.
pub(super) struct Line {
    pub scope: Scope,
    pub file: Box<Path>,
    pub entry: Entry,
    pub obstacles: Vec<Obstacle>,
}

/// Whether a guard depends on any of `events`.
pub(super) fn is_serious(events: &[EventKind], own: &Hooks) -> bool {
    let is_used = |event: &EventKind| own.iter().any(|hook| hook.event.hears(*event));
    (events.iter()).any(|event| event.rules().guards || is_used(event))
}

impl<'a> Reach<'a> {
    pub fn read(settings: Settings<'a>, own: &Hooks, global: &GlobalArgs) -> Self {
        let mut reach = Self {
            settings,
            files: Vec::new(),
            unreadable: Vec::new(),
            lines: Vec::new(),
            loaded: load(&settings, own, global),
        };
        for (scope, document) in settings.read_all() {
            match document {
                Ok(document) => reach.files.push((scope, document)),
                Err(error) => reach.unreadable.push(error),
            }
        }
        for (scope, file) in &reach.files {
            for entry in settings.entries(file) {
                let mut obstacles = settings.obstacles((*scope, file), &reach.files);
                obstacles.extend(reach.obstacle_in_loader(*scope, &file.path, &entry));
                obstacles.extend(entry.weakness(settings.agent).map(|weakness| {
                    let first = if entry.by_hand { "delete it, and " } else { "" };
                    Obstacle::new(
                        format!("{}: hookbox's entry {weakness}", file.path.display()),
                        format!("{first}{}", reach.reinstall(*scope)),
                    )
                }));
                reach.lines.push(Line {
                    scope: *scope,
                    file: file.path.as_path().into(),
                    entry,
                    obstacles,
                });
            }
        }
        reach
    }

    pub fn agent(&self) -> Agent {
        self.settings.agent
    }

    pub fn is_installed(&self) -> bool {
        !self.lines.is_empty() || self.unreadable.iter().any(mentions_hookbox)
    }

    pub fn reinstall(&self, scope: Scope) -> String {
        match scope {
            Scope::Managed => format!("run `sudo hookbox install {} --managed`", self.agent()),
            _ => format!("run `hookbox install {}`", self.agent()),
        }
    }

    /// `required`: no agent has hookbox, so nothing is guarded.
    pub fn report_absence(&self, required: bool, section: &mut Section) {
        let level = if required {
            Level::Problem
        } else {
            Level::Note
        };
        section.advise(
            level,
            "hookbox is not installed",
            self.reinstall(Scope::User),
        );
    }

    fn obstacle_in_loader(&self, scope: Scope, file: &Path, entry: &Entry) -> Option<Obstacle> {
        let (agent, path) = (self.agent(), file.display());
        let config = match self.loaded.as_ref()? {
            Ok(config) => config,
            Err(error) => {
                let what = format!("{agent} would not start: {error}");
                return Some(Obstacle::new(what, "mend that file"));
            }
        };
        if let Some(refusal) = &config.refusal {
            return Some(Obstacle::new(refusal.to_string(), "mend that hook"));
        }
        let is_it = |hook: &&Hook| {
            let same_file =
                fs::canonicalize(hook.origin.file()).ok() == fs::canonicalize(file).ok();
            hook.event == entry.event && hook.command() == Some(&entry.line) && same_file
        };
        let review = "start Codex, enter /hooks, and approve hookbox's entries";
        let (what, fix) = match config.own_entries.iter().find(is_it) {
            None => {
                let name = file.file_name()?.to_string_lossy();
                let why = config
                    .diagnostics
                    .iter()
                    .map(ToString::to_string)
                    .filter(|it| it.contains(&*name));
                let why: String = why.map(|it| format!("\n{it}")).collect();
                let mut fix = "do as that says".to_owned();
                if (agent, scope) == (Agent::Codex, Scope::User) && why.contains("hooks off") {
                    let managed = self.reinstall(Scope::Managed);
                    fix += &format!(", or {managed}, which a project cannot switch off");
                }
                let what = format!("{agent} would not load hookbox from {path}{why}");
                return Some(Obstacle::new(what, fix));
            }
            Some(hook) if agent == Agent::AxCode && hook.trust == Trust::Untrusted => (
                "is ignored, as AX Code is not set to trust projects",
                "review the file, then `export AX_CODE_TRUST_PROJECT_CONFIG=1`",
            ),
            Some(hook) if !hook.enabled => (
                "is disabled in Codex",
                "start Codex, enter /hooks, and enable it",
            ),
            Some(hook) if hook.trust == Trust::Untrusted => ("is not trusted by Codex yet", review),
            Some(hook) if hook.trust == Trust::Modified => {
                ("has changed or moved since Codex trusted it", review)
            }
            Some(_) => return None,
        };
        Some(Obstacle::new(
            format!("{path}: hookbox's entry {what}"),
            fix,
        ))
    }

    /// The lines for `event` that the agent would run and heed.
    fn working(&self, event: EventKind) -> impl Iterator<Item = &Line> {
        let lines = self.lines.iter();
        lines.filter(move |line| line.entry.event == event && line.obstacles.is_empty())
    }

    pub fn check_settings(&self, own: &Hooks, section: &mut Section) {
        for error in &self.unreadable {
            let level = Level::problem_if(mentions_hookbox(error));
            section.advise(level, error, "mend that file");
        }
        for line in &self.lines {
            let (scope, file) = (line.scope, line.file.display());
            section.state(Level::Ok, format_args!("installed in {file} ({scope})"));
        }

        let is_lost = |line: &&Line| self.working(line.entry.event).next().is_none();
        let lost = (self.lines.iter().filter(is_lost))
            .flat_map(|line| line.obstacles.iter().map(|it| (it, line.entry.event)));
        for (Obstacle { what, fix }, events) in grouped(lost) {
            let level = Level::problem_if(is_serious(&events, own));
            let message = format!("{what}\nThat affects {}.", names(&events));
            section.advise(level, message, fix);
        }

        let Some(first) = self.lines.first() else {
            return;
        };
        let is_absent = |event: &EventKind| self.lines.iter().all(|it| it.entry.event != *event);
        let absent = Vec::from_iter(events(self.agent()).filter(is_absent));
        if !absent.is_empty() {
            section.advise(
                Level::problem_if(is_serious(&absent, own)),
                format_args!("hookbox has no entry for {}", names(&absent)),
                self.reinstall(first.scope),
            );
        }
        let twice = Vec::from_iter(events(self.agent()).filter(|event| self.runs_twice(*event)));
        if !twice.is_empty() {
            section.advise(
                Level::Warning,
                format_args!("hookbox would run twice for {}", names(&twice)),
                self.reinstall(Scope::User) + ", and delete any entry that you wrote by hand",
            );
        }
    }

    fn runs_twice(&self, event: EventKind) -> bool {
        let is_managed = self.working(event).any(|it| it.scope == Scope::Managed);
        let mut entries = (self.working(event).map(|line| &line.entry))
            .filter(|entry| !(is_managed && entry.line.contains("--unless-managed")));
        // Claude Code runs identical handlers once.
        let first = entries.next().filter(|_| self.agent() == Agent::ClaudeCode);
        entries.any(|entry| first.is_none_or(|first| first.handler != entry.handler))
    }
}

/// The agent's own layers, with only the trust that the agent itself has recorded.
fn load(
    settings: &Settings<'_>,
    own: &Hooks,
    global: &GlobalArgs,
) -> Option<Result<Config, ConfigError>> {
    let start = match settings.agent {
        Agent::ClaudeCode => return None,
        Agent::Codex => &own.dir,
        Agent::AxCode => settings.project,
    };
    let host = global.builder().agent(settings.agent).build();
    Some(config::load(host.search(), start).map(|mut config| {
        config.hooks.append(&mut config.own_entries);
        trust::codex::apply(&mut config);
        let is_own = |hook: &mut Hook| hook.command().is_some_and(config::calls_hookbox);
        config.own_entries = config.hooks.extract_if(.., is_own).collect();
        config
            .diagnostics
            .retain(|new| own.diagnostics().all(|known| known != new));
        config
    }))
}

fn mentions_hookbox(error: &ConfigError) -> bool {
    let bytes = crate::files::read(error.file(), config::MAX_CONFIG_BYTES);
    // A file that cannot be read at all may well hold it.
    bytes.map_or(true, |it| String::from_utf8_lossy(&it).contains("hookbox"))
}
