//! A rule as hookbox sends it: checked on loading, and with every pattern in a list.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Patterns, of which any one suffices.
pub(super) type Patterns = Vec<String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    pub name: String,
    pub command: Patterns,
    pub read: Patterns,
    pub write: Patterns,
    pub tool: Patterns,
    pub prompt: Patterns,
    pub when: Vec<Conditions>,
    pub unless: Vec<Conditions>,
    pub action: Action,
    /// More flags that an `allow` rule lets a command have.
    pub flags: Patterns,
    #[serde(rename = "match")]
    pub should_match: Vec<String>,
    #[serde(rename = "no_match")]
    pub should_not_match: Vec<String>,
    /// Another rule's `after` names it, though that rule may not be among these.
    remember: bool,
    /// Its match is only recorded.
    pub observe: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    #[default]
    Block,
    Ask,
    Warn,
    Context,
    Log,
    Allow,
}

/// One table of `when` or `unless`. All that it names must hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Conditions {
    pub branch: Patterns,
    pub dir: Patterns,
    pub env: BTreeMap<String, Patterns>,
    pub option: BTreeMap<String, Patterns>,
    pub exists: Option<bool>,
    pub content: Patterns,
    pub input: BTreeMap<String, Patterns>,
    pub agent: Patterns,
    pub after: Patterns,
}

impl Rule {
    /// Whether a match keeps the call from running as it is.
    pub fn refuses(&self) -> bool {
        matches!(self.action, Action::Block | Action::Ask)
    }

    pub fn has_paths(&self) -> bool {
        !self.read.is_empty() || !self.write.is_empty()
    }

    /// The rules whose matches it needs to be remembered.
    pub fn awaited(&self) -> impl Iterator<Item = &str> {
        let named = self.conditions().flat_map(|it| it.after.iter());
        named
            .chain(self.remember.then_some(&self.name))
            .map(String::as_str)
    }

    pub fn regexes(&self) -> impl Iterator<Item = &String> {
        let content = self.conditions().flat_map(|it| &it.content);
        let input = self.conditions().flat_map(|it| it.input.values().flatten());
        self.prompt.iter().chain(content).chain(input)
    }

    fn conditions(&self) -> impl Iterator<Item = &Conditions> {
        self.when.iter().chain(self.unless.iter())
    }
}
