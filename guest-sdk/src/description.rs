//! What a policy says about itself.

use crate::{EventKind, wit};

/// A policy's name, the events that it wants and the grants that it needs.
///
/// `hookbox add` turns this into a configuration entry. Listing a grant here does not give it: only
/// the entry does.
///
/// ```
/// use hookbox_sdk::{Description, EventKind};
///
/// const DESCRIPTION: Description = Description::new("use-pnpm", "Turns npm into pnpm")
///     .events(&[EventKind::PreToolUse])
///     .matcher("Bash")
///     .needs_rewrite();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Description {
    pub(crate) name: &'static str,
    summary: &'static str,
    pub(crate) events: &'static [EventKind],
    matcher: Option<&'static str>,
    approve: bool,
    rewrite: bool,
    clock: bool,
    read: &'static [&'static str],
    env: &'static [&'static str],
    pub(crate) facts: bool,
    pub(crate) state: bool,
}

impl Description {
    /// A policy for `PreToolUse` on every tool, which needs no grant. A configuration picks it by
    /// `name`; `summary` is one line.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            events: &[EventKind::PreToolUse],
            matcher: None,
            approve: false,
            rewrite: false,
            clock: false,
            read: &[],
            env: &[],
            facts: false,
            state: false,
        }
    }

    /// Judges these events instead of `PreToolUse`.
    pub const fn events(mut self, events: &'static [EventKind]) -> Self {
        self.events = events;
        self
    }

    /// Runs only where this matches: on tool events, names such as `Bash` or `Edit|Write`.
    /// [`tools`](crate::tools) has matchers for all shells and file tools.
    pub const fn matcher(mut self, matcher: &'static str) -> Self {
        self.matcher = Some(matcher);
        self
    }

    /// Answers [`Verdict::allow`](crate::Verdict::allow).
    pub const fn needs_approve(mut self) -> Self {
        self.approve = true;
        self
    }

    /// Answers [`Verdict::rewrite`](crate::Verdict::rewrite) or
    /// [`Verdict::replace_output`](crate::Verdict::replace_output).
    pub const fn needs_rewrite(mut self) -> Self {
        self.rewrite = true;
        self
    }

    /// Reads the real time, which is otherwise frozen.
    pub const fn needs_clock(mut self) -> Self {
        self.clock = true;
        self
    }

    /// Reads these files and directories, which are relative to the project or start with `~/`.
    pub const fn needs_read(mut self, paths: &'static [&'static str]) -> Self {
        self.read = paths;
        self
    }

    /// Reads these environment variables.
    pub const fn needs_env(mut self, names: &'static [&'static str]) -> Self {
        self.env = names;
        self
    }

    /// Asks for [facts](crate::facts), such as the git branch.
    pub const fn needs_facts(mut self) -> Self {
        self.facts = true;
        self
    }

    /// Keeps a value for the session, with [`Event::update_state`](crate::Event::update_state).
    pub const fn needs_state(mut self) -> Self {
        self.state = true;
        self
    }

    pub(crate) fn to_wit(self) -> wit::Description {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        wit::Description {
            name: self.name.to_owned(),
            summary: self.summary.to_owned(),
            events: self
                .events
                .iter()
                .map(|kind| kind.name().to_owned())
                .collect(),
            matcher: self.matcher.map(str::to_owned),
            needs: wit::Grants {
                approve: self.approve,
                rewrite: self.rewrite,
                clock: self.clock,
                read: owned(self.read),
                env: owned(self.env),
                facts: self.facts,
                state: self.state,
            },
        }
    }
}
