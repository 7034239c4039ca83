//! Finding hookbox's entries in one settings file.

use std::time::Duration;

use serde_json::Value;

use super::SHELL_NAME;
use crate::config::{calls_hookbox, is_installed_line};
use crate::document::EditableFile;
use crate::protocol::EventKind;
use crate::text::shell_word;

/// How a settings file lists its hooks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    /// `hooks` has a list of groups for each event, and a group has a matcher and handlers.
    Grouped(EventName),
    /// `hooks` has a list of handlers for each event, and a handler has its own matcher.
    Listed(EventName),
    /// `hooks` is one list, in which each handler names its own event and matcher.
    Flat,
}

/// What an agent calls an event in its settings.
type EventName = fn(EventKind) -> &'static str;

/// A handler that calls `hookbox hook`.
#[derive(Clone, Debug)]
pub(crate) struct InstalledHook {
    pub event: EventKind,
    pub handler: Value,
    /// A person wrote it, so `install` and `uninstall` leave it alone.
    pub by_hand: bool,
    /// Its command and arguments, as one line.
    pub line: String,
    /// Its matcher, unless that matches everything.
    pub(super) matcher: Option<String>,
    /// The index of its group. In a layout without groups, a handler is its own.
    pub(super) group: usize,
    /// Its index among the group's handlers.
    pub(super) index: usize,
    /// The number of handlers in its group.
    pub(super) group_size: usize,
}

/// What a handler runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CommandLine {
    /// Text for a shell.
    Shell(String),
    /// A program that is started without a shell.
    Exec { program: String, args: Vec<String> },
}

impl Layout {
    /// The JSON pointer to the list that holds the groups for `event`.
    pub(super) fn list(self, event: EventKind) -> String {
        match self {
            Self::Grouped(name) | Self::Listed(name) => format!("/hooks/{}", name(event)),
            Self::Flat => "/hooks".into(),
        }
    }

    /// hookbox's entries for `event`.
    pub(super) fn find(self, file: &EditableFile, event: EventKind) -> Vec<InstalledHook> {
        let list = self.list(event);
        let mut found = Vec::new();
        for (position, group) in file.list(&list).iter().enumerate() {
            let handlers = match self {
                Self::Grouped(_) => file.list(&format!("{list}/{position}/hooks")),
                Self::Flat if group["event"] != event.name() => continue,
                Self::Flat | Self::Listed(_) => std::slice::from_ref(group),
            };
            let matcher = group["matcher"]
                .as_str()
                .filter(|text| !matches!(*text, "" | "*"));
            for (index, handler) in handlers.iter().enumerate() {
                let line = CommandLine::of(handler).map(|command| command.to_line());
                let Some(line) = line.filter(|line| calls_hookbox(line)) else {
                    continue;
                };
                found.push(InstalledHook {
                    event,
                    handler: handler.clone(),
                    by_hand: !(is_installed_line(&line)
                        && line.contains(&format!(" --event {event}"))),
                    line,
                    matcher: matcher.map(str::to_owned),
                    group: position,
                    index,
                    group_size: handlers.len(),
                });
            }
        }
        found
    }
}

impl InstalledHook {
    pub(super) fn shares_group(&self) -> bool {
        self.group_size > 1
    }

    /// Whether the handler has `key`, with any value but `false`.
    pub fn has(&self, key: &str) -> bool {
        self.handler.get(key).is_some_and(|value| *value != false)
    }

    /// Describes the matcher that keeps some events from it, if it has one.
    pub fn narrowing_matcher(&self) -> Option<String> {
        let matcher = self.matcher.as_ref()?;
        Some(format!(
            "sees only what its matcher {matcher:?} lets through"
        ))
    }

    /// Its weakness in the grouped layout: a matcher on an event that uses it, or one of `keys`.
    pub fn weakness_in_group(&self, keys: &[&str]) -> Option<String> {
        if self.event.rules().matcher_field.is_some() && self.matcher.is_some() {
            return self.narrowing_matcher();
        }
        let key = keys.iter().find(|key| self.has(key))?;
        Some(format!("is weakened by `{key}`"))
    }

    /// For an agent that lets a call run when its hook times out: describes a `timeout` that is no
    /// longer than hookbox's own deadline. Without `--deadline`, that is just short of `default`.
    pub fn early_timeout(&self, timeout: Option<f64>, default: Duration) -> Option<String> {
        let timeout = timeout.unwrap_or(default.as_secs_f64());
        let mut words = self.line.split([' ', '=']);
        let deadline = words
            .find(|word| *word == "--deadline")
            .and_then(|_| words.next());
        let is_early = match deadline.and_then(|seconds| seconds.parse::<f64>().ok()) {
            Some(deadline) => timeout <= deadline,
            None => timeout < default.as_secs_f64(),
        };
        (is_early && self.event.rules().guards).then(|| {
            format!("times out after {timeout} s, before hookbox gives up, and the call then runs")
        })
    }
}

impl CommandLine {
    /// Reads a handler's command, and its `args` if it has a list of them.
    pub fn of(handler: &Value) -> Option<Self> {
        let keys = ["command", "exec", SHELL_NAME];
        let command = keys
            .iter()
            .find_map(|key| handler[key].as_str())?
            .to_owned();
        let args = handler["args"].as_array().and_then(|args| {
            args.iter()
                .map(|arg| arg.as_str().map(str::to_owned))
                .collect()
        });
        Some(match args {
            Some(args) => Self::Exec {
                program: command,
                args,
            },
            None => Self::Shell(command),
        })
    }

    pub fn calls_hookbox(&self) -> bool {
        calls_hookbox(&self.to_line())
    }

    /// As it would be typed into a shell.
    pub fn to_line(&self) -> String {
        match self {
            Self::Shell(line) => line.clone(),
            Self::Exec { program, args } => {
                let words: Vec<_> = [program]
                    .into_iter()
                    .chain(args)
                    .map(|word| shell_word(word))
                    .collect();
                words.join(" ")
            }
        }
    }
}
