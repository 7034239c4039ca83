//! A rule as it is written, with every pattern in a list. The JSON Schema for editors is generated
//! from these types, so their comments are addressed to users.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::definition::is_default;
#[cfg(test)]
use crate::config::schema::OneOrMore;
use crate::config::{Definition, HandlerEntry, Mode};
use crate::protocol::EventKind;

/// The policy of the built-in component that judges rules. It is not listed among the packs.
pub(crate) const RULES_POLICY: &str = "rules";

/// Stands for a rule where the trust store expects a component's file. No entry may name it.
pub(crate) const RULE_AS_COMPONENT: &str = "(a rule, which needs hookbox 0.2)";

/// A guard that needs no code. It has one subject: `command`, `read`, `write`, `tool` or `prompt`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Rule"))]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleEntry {
    /// What it is listed, trusted, disabled and logged under. It is unique within its layer.
    pub name: String,
    /// A command that the call would run, such as `git push` or `rm -rf`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub command: Vec<String>,
    /// A path that the call would read, as a glob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub read: Vec<String>,
    /// A path that the call would create, change, move or delete, as a glob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub write: Vec<String>,
    /// The tool's name, as a glob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub tool: Vec<String>,
    /// The user's prompt, as a regular expression.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub prompt: Vec<String>,
    /// What must hold: a table, or a list of tables of which one must.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<Conditions>"))]
    pub when: Vec<Conditions>,
    /// What must not hold: a table, or a list of tables of which none may.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<Conditions>"))]
    pub unless: Vec<Conditions>,
    /// What a match does. The default is "block".
    #[serde(default)]
    pub action: Action,
    /// What the model or the user is told. Only "log" and "allow" need none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The further flags that a command may have, for "allow".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub flags: Vec<String>,
    /// Commands, tool names or prompts that the rule must match.
    #[serde(default, rename = "match", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub should_match: Vec<String>,
    /// Commands, tool names or prompts that the rule must not match.
    #[serde(default, rename = "no_match", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub should_not_match: Vec<String>,
    /// Whether a match is acted on. The default is "enforce".
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// In the managed layer, lets a user pass this rule with `hookbox allow`. Elsewhere a user
    /// always can.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overridable: bool,
}

/// For each name, the patterns of which its value must match one.
pub(crate) type NamedPatterns = BTreeMap<String, Vec<String>>;

/// Conditions that must all hold, for the command or path that matched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Conditions {
    /// The git branch, as a glob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub branch: Vec<String>,
    /// The command's directory is at or below this path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub dir: Vec<String>,
    /// The call sets each of these variables for the command, to a value that matches its glob.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, OneOrMore<String>>"))]
    pub env: NamedPatterns,
    /// The command has each of these options, with a value that matches its glob.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, OneOrMore<String>>"))]
    pub option: NamedPatterns,
    /// Whether the path exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    /// The text being written, as a regular expression.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub content: Vec<String>,
    /// Each of these fields of the tool's input (`a.b` for a nested one) matches its regular
    /// expression.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(test, schemars(with = "crate::config::schema::InputFields"))]
    pub input: NamedPatterns,
    /// The agent that makes the call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<crate::config::schema::AgentName>"))]
    pub agent: Vec<String>,
    /// This rule of the same layer has matched earlier in the session.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "OneOrMore<String>"))]
    pub after: Vec<String>,
}

/// What a rule's match does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    /// Refuse the call or the prompt.
    #[default]
    Block,
    /// Have a person decide.
    Ask,
    /// Show the reason to the user.
    Warn,
    /// Give the reason to the model.
    Context,
    /// Only record the match.
    Log,
    /// Skip the approval prompt. Only for `command` and `tool`.
    Allow,
}

/// What a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Command,
    Read,
    Write,
    Tool,
    Prompt,
}

impl Subject {
    pub const ALL: [Self; 5] = [
        Self::Command,
        Self::Read,
        Self::Write,
        Self::Tool,
        Self::Prompt,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Read => "read",
            Self::Write => "write",
            Self::Tool => "tool",
            Self::Prompt => "prompt",
        }
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Ask => "ask",
            Self::Warn => "warn",
            Self::Context => "context",
            Self::Log => "log",
            Self::Allow => "allow",
        }
    }

    /// Whether it stands in a call's way. Such a rule also blocks if it cannot be judged.
    pub fn guards(self) -> bool {
        matches!(self, Self::Block | Self::Ask)
    }
}

impl RuleEntry {
    /// The names in all its `after` conditions.
    pub fn awaited_rules(&self) -> impl Iterator<Item = &str> {
        let after = self.conditions().flat_map(|conditions| &conditions.after);
        after.map(String::as_str)
    }

    /// Whether it looks at text that the audit log leaves out by default.
    pub fn reads_content(&self) -> bool {
        let reads = |it: &Conditions| !(it.content.is_empty() && it.input.is_empty());
        !self.prompt.is_empty() || self.conditions().any(reads)
    }

    /// Whether its `agent` conditions let it match a call of `agent`.
    #[cfg(feature = "cli")]
    pub fn applies_in(&self, agent: crate::protocol::Agent) -> bool {
        let admits = |it: &Conditions| {
            it.agent.is_empty() || it.agent.iter().any(|name| name == agent.name())
        };
        let exempts = |it: &Conditions| {
            let others = Conditions {
                agent: Vec::new(),
                ..it.clone()
            };
            admits(it) && others == Conditions::default()
        };
        (self.when.is_empty() || self.when.iter().any(admits)) && !self.unless.iter().any(exempts)
    }

    fn conditions(&self) -> impl Iterator<Item = &Conditions> {
        self.when.iter().chain(&self.unless)
    }
}

impl From<RuleEntry> for Definition {
    fn from(rule: RuleEntry) -> Self {
        Self {
            event: if rule.prompt.is_empty() {
                EventKind::PreToolUse
            } else {
                EventKind::UserPromptSubmit
            },
            matcher: None,
            handler: HandlerEntry::Rule(rule.into()),
        }
    }
}
