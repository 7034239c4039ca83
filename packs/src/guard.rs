//! What the packs that guard tool calls share: their settings, and the way from findings to a
//! verdict.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::{Script, UNKNOWN};
use hookbox_sdk::{Event, Verdict};

use crate::action::Action;
use crate::catalog::kebab_case;
use crate::glob;
use crate::named_tools::{self, NamedTools};
use crate::places::whole_directory;

/// Declares a guard's settings: the common ones, then its own. `#[serde(flatten)]` would do the
/// same, but hides misspelled keys.
macro_rules! guard {
    (
        $(#[$attribute:meta])*
        pub struct $pack:ident { $($(#[doc = $doc:literal])+ $setting:ident: $type:ty,)* }
    ) => {
        $crate::catalog::pack! {
            $(#[$attribute])*
            #[derive(Default)]
            pub struct $pack {
                /// What every rule does, in place of its own default.
                action: Option<$crate::action::Action>,
                /// Rules that are switched off.
                disable: Vec<Rule>,
                /// For each rule, the paths at and below which it does not apply.
                except: std::collections::BTreeMap<Rule, Vec<String>>,
                /// More programs that run their arguments as a command.
                wrappers: Vec<String>,
                /// For each MCP tool, its arguments that hold a `command`, or paths to `read` or `write`.
                tools: $crate::named_tools::NamedTools,
                $($(#[doc = $doc])+ $setting: $type,)*
            }
            rules = Rule::INFO;
        }

        impl $pack {
            fn guard<'a>(&'a self, event: &'a hookbox_sdk::Event) -> $crate::guard::Guard<'a, Rule> {
                let named_call = $crate::named_tools::read_call(event, &self.tools);
                let bash = named_call.as_ref().ok().and_then(|call| call.bash.as_ref());
                $crate::guard::Guard {
                    event,
                    script: bash.unwrap_or(event).shell_with_wrappers(&self.wrappers),
                    named_files: named_call.map(|call| call.files),
                    action: self.action,
                    disable: &self.disable,
                    except: &self.except,
                }
            }
        }
    };
}
pub(crate) use guard;

/// Declares a guard's `enum Rule`. Each rule has a doc comment, which `hookbox inspect` shows, its
/// default action, and advice on what the model should do instead.
///
/// It adds the rule `Unreadable`, which blocks unless the list ends with `unreadable = Ask`.
macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $rule:ident: $action:ident => $advice:expr,)+) => {
        $crate::guard::rules! {
            $($(#[doc = $doc])+ $rule: $action => $advice,)+
            unreadable = Block
        }
    };
    (
        $($(#[doc = $doc:literal])+ $rule:ident: $action:ident => $advice:expr,)+
        unreadable = $unreadable:ident
    ) => {
        $crate::catalog::rule_enum! {
            $($(#[doc = $doc])+ $rule: $action,)+
            /// Shell text that cannot be checked and mentions what this pack guards.
            Unreadable: $unreadable,
        }

        impl $crate::guard::Rule for Rule {
            const UNREADABLE: Self = Self::Unreadable;

            fn default_action(self) -> $crate::action::Action {
                match self {
                    $(Self::$rule => $crate::action::Action::$action,)+
                    Self::Unreadable => $crate::action::Action::$unreadable,
                }
            }

            fn advice(self) -> &'static str {
                match self {
                    $(Self::$rule => $advice,)+
                    Self::Unreadable => "Fix its syntax, or split it into simpler commands.",
                }
            }
        }
    };
}
pub(crate) use rules;

/// One of a guard's rules. Its name is that of its variant, in kebab case.
pub(crate) trait Rule: Copy + Debug + Ord {
    /// The rule against shell text that cannot be read and mentions the guard's subject.
    const UNREADABLE: Self;

    /// What it does unless the `action` setting says otherwise.
    fn default_action(self) -> Action;

    /// What the model should do instead.
    fn advice(self) -> &'static str;
}

/// A rule that applies to a call.
pub(crate) struct Finding<R> {
    pub rule: R,
    /// What `except` is compared with: the file concerned, or else the command's directory.
    pub path: Path,
    /// What the call would do.
    pub what: String,
}

/// One call, with the settings that all guards share.
pub(crate) struct Guard<'a, R> {
    pub event: &'a Event,
    pub script: Option<Script>,
    /// The files that the `tools` setting finds in the call, or why it cannot read the call.
    pub named_files: Result<Vec<File>, String>,
    pub action: Option<Action>,
    pub disable: &'a [R],
    pub except: &'a BTreeMap<R, Vec<String>>,
}

impl<R: Rule> Guard<'_, R> {
    pub fn commands(&self) -> &[hookbox_sdk::shell::Command] {
        self.script.as_ref().map_or(&[], Script::commands)
    }

    pub fn files(&self) -> Vec<File> {
        let mut files = match &self.script {
            Some(script) => script.files(),
            None => self.event.files(),
        };
        files.extend(self.named_files.iter().flatten().cloned());
        files
    }

    /// The verdict on the first finding that blocks, or else on the first that applies at all.
    ///
    /// Text that cannot be read is a finding too, if it mentions one of `subjects`. Each subject is
    /// a list of words, with spaces between them, that must all be there.
    pub fn verdict(
        &self,
        findings: impl Iterator<Item = Finding<R>>,
        subjects: &[&str],
    ) -> Verdict {
        if let Err(error) = &self.named_files {
            return Verdict::fail(error);
        }
        let unreadable = std::iter::once_with(|| self.unreadable(subjects)).flatten();
        let mut first = None;
        for finding in findings.chain(unreadable).filter(|it| self.applies(it)) {
            if self.action.is_some() || finding.rule.default_action() == Action::Block {
                return self.verdict_on(finding);
            }
            first.get_or_insert(finding);
        }
        first.map_or_else(Verdict::pass, |finding| self.verdict_on(finding))
    }

    fn verdict_on(&self, Finding { rule, what, .. }: Finding<R>) -> Verdict {
        let advice = rule.advice();
        let verdict = match self.action.unwrap_or(rule.default_action()) {
            Action::Block => Verdict::block(format!(
                "{what} {advice} Do not work around this block. If the call is really needed, stop \
                 and ask the user."
            )),
            // An agent that cannot ask refuses the call, and then the model needs the advice.
            Action::Ask => Verdict::ask(format!("{what} {advice}")),
            Action::Warn => Verdict::pass().warning(what),
        };
        verdict.rule(name(rule))
    }

    fn unreadable(&self, subjects: &[&str]) -> Option<Finding<R>> {
        let script = self.script.as_ref()?;
        let cause = script.unreadable()?;
        let is_mentioned = |word| script.unreadable_mention(word).is_some();
        let subject = subjects
            .iter()
            .find(|words| words.split(' ').all(is_mentioned))?;
        Some(Finding {
            rule: R::UNREADABLE,
            path: self.event.path("."),
            what: format!(
                "This command mentions `{subject}` and {cause}, so it cannot be checked."
            ),
        })
    }

    /// Whether the settings leave the finding's rule on, for its path.
    pub fn applies(&self, finding: &Finding<R>) -> bool {
        let mut exceptions = self.except.get(&finding.rule).into_iter().flatten();
        !self.disable.contains(&finding.rule)
            && !exceptions.any(|pattern| covers(self.event, pattern, &finding.path))
    }
}

/// Whether a guard reads arguments of this call that the audit log leaves out.
pub(crate) fn reads_content(event: &Event, tools: &NamedTools) -> bool {
    let name = event.tool_call().map_or("", |call| call.name());
    named_tools::find(event, tools).is_some()
        || matches!(name, "Grep" | "ExitWorktree")
        || has_unlogged_paths(event)
}

/// Whether the call has paths in arguments whose names the audit log does not take for paths.
pub(crate) fn has_unlogged_paths(event: &Event) -> bool {
    let name = event.tool_call().map_or("", |call| call.name());
    name.ends_with("_move_file") || name.ends_with("_copy_file")
}

/// Whether `path` is at or below a glob from the settings, which is relative to the project.
pub(crate) fn covers(event: &Event, pattern: &str, path: &Path) -> bool {
    setting_paths(event, pattern)
        .any(|start| path.is_within(&start) || path.matches(&start.join("**")))
}

/// Whether `file` is [covered](covers) by a glob from the settings, or takes in what that names:
/// as a pattern, or as a directory above it. Going through the whole project does not count, or
/// no search of it would pass.
pub(crate) fn reaches(event: &Event, pattern: &str, file: &File) -> bool {
    let is_whole_project =
        || file.is_recursive() && whole_directory(file) == Path::new(event.project());
    covers(event, pattern, file.path())
        || setting_paths(event, pattern).any(|it| file.may_reach(&it)) && !is_whole_project()
}

fn setting_paths(event: &Event, pattern: &str) -> impl Iterator<Item = Path> {
    let mut patterns = glob::alternatives(pattern);
    // A file's name may really have the braces.
    if patterns.len() > 1 {
        patterns.push(pattern.to_owned());
    }
    patterns.into_iter().map(|it| setting_path(event, &it))
}

fn setting_path(event: &Event, pattern: &str) -> Path {
    if let Some(in_home) = pattern.strip_prefix("$HOME/") {
        event.path(&format!("~/{in_home}"))
    } else if pattern.starts_with('~') {
        event.path(pattern)
    } else {
        Path::new(event.project()).join(pattern)
    }
}

/// A rule's name in settings and verdicts.
pub(crate) fn name(rule: impl Debug) -> String {
    kebab_case(&format!("{rule:?}"))
}

/// Text from the call, for use in a reason: in backquotes, on one line, and short.
pub(crate) fn quoted(text: impl Display) -> String {
    const MAX_LENGTH: usize = 200;
    let text = text.to_string();
    let shown = text.chars().take(MAX_LENGTH);
    let shown = shown.map(|it| {
        if it == UNKNOWN || it.is_control() {
            '…'
        } else {
            it
        }
    });
    let more = text.chars().nth(MAX_LENGTH).map(|_| '…');
    format!("`{}`", shown.chain(more).collect::<String>())
}
