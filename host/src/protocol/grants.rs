//! The table of grants: what a component may do beyond blocking, asking, stopping, warning and
//! adding context.
//!
//! The configuration, the trust store, the trust prompt, `add --grant`, `list` and `inspect` all
//! work from this table. After a row is added, the compiler points to the two places that remain:
//! giving the grant in `sandbox::wasi`, and reading it in each version of `sandbox::contract`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Makes the struct [`Grants`] and the list [`KINDS`] from the same rows.
macro_rules! grants {
    ($(
        $(#[$attribute:meta])*
        $name:ident: $type:ty {
            argument: $argument:expr,
            allows: $allows:literal,
            repeatable: $repeatable:literal,
        }
    )+) => {
        /// Authority beyond blocking, asking, stopping, warning and adding context.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Grants {
            $($(#[$attribute])* pub $name: $type,)+
        }

        const KINDS: &[Kind] = &[$(
            Kind {
                name: stringify!($name),
                argument: $argument,
                allows: $allows,
                repeatable: $repeatable,
                field: |grants| &grants.$name,
                field_mut: |grants| &mut grants.$name,
            },
        )+];
    };
}

// Grants after the first five are written only when given, so that an entry without them has the
// JSON that programs already know.
grants! {
    /// Approve a call, so that the user is not asked.
    approve: bool {
        argument: None,
        allows: "approve calls, so that you are not asked",
        repeatable: true,
    }
    /// Change a call's input, or replace its result.
    rewrite: bool {
        argument: None,
        allows: "rewrite the input of calls, and replace their results",
        repeatable: true,
    }
    /// See the real time.
    clock: bool {
        argument: None,
        allows: "read the real clock",
        repeatable: false,
    }
    /// Read these files and directories, which are relative to the project or start with `~/`.
    read: Vec<String> {
        argument: Some("PATH"),
        allows: "read the file or directory",
        repeatable: false,
    }
    /// See these environment variables.
    env: Vec<String> {
        argument: Some("NAME"),
        allows: "read the variable",
        repeatable: false,
    }
    /// Ask for git branches, what is at a path, where a link leads, and exit codes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    facts: bool {
        argument: None,
        allows: "look up git branches, exit codes, and what is at any path, but not its contents",
        repeatable: true,
    }
    /// Keep one JSON value for the session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    state: bool {
        argument: None,
        allows: "remember what it has seen, for the rest of a session",
        repeatable: true,
    }
}

/// One row of the table.
struct Kind {
    /// Its key in a configuration, and its name in `--grant`.
    name: &'static str,
    /// For a grant that is a list, what each item is, as `--help` shows it.
    argument: Option<&'static str>,
    /// Completes the sentence "It may ...". The argument follows it.
    allows: &'static str,
    /// Whether a policy with this grant still gives the same verdict for the same event, facts and
    /// state.
    repeatable: bool,
    field: fn(&Grants) -> &dyn Field,
    field_mut: fn(&mut Grants) -> &mut dyn Field,
}

/// A field of [`Grants`], which is a switch or a list.
trait Field {
    /// The argument of each grant that the field gives. A switch that is on gives one `None`.
    fn arguments(&self) -> Vec<Option<String>>;

    fn add(&mut self, argument: Option<String>);
}

impl Field for bool {
    fn arguments(&self) -> Vec<Option<String>> {
        if *self { vec![None] } else { Vec::new() }
    }

    fn add(&mut self, _: Option<String>) {
        *self = true;
    }
}

impl Field for Vec<String> {
    fn arguments(&self) -> Vec<Option<String>> {
        self.iter().cloned().map(Some).collect()
    }

    fn add(&mut self, argument: Option<String>) {
        if let Some(argument) = argument
            && !self.contains(&argument)
        {
            self.push(argument);
        }
    }
}

/// A single grant, such as `approve` or `read=docs`.
#[derive(Clone)]
pub(crate) struct Grant {
    kind: &'static Kind,
    argument: Option<String>,
}

impl Grants {
    /// Each grant that is given, in the order of the table.
    pub fn iter(&self) -> impl Iterator<Item = Grant> {
        KINDS.iter().flat_map(|kind| {
            let arguments = (kind.field)(self).arguments();
            arguments
                .into_iter()
                .map(move |argument| Grant { kind, argument })
        })
    }

    /// The grants in `self` that `given` does not have.
    pub fn missing_from(&self, given: &Self) -> impl Iterator<Item = Grant> {
        let given: Vec<_> = given.iter().collect();
        self.iter().filter(move |grant| !given.contains(grant))
    }

    /// Whether the verdict depends only on what a replay can supply.
    pub fn repeatable(&self) -> bool {
        self.iter().all(|grant| grant.kind.repeatable)
    }
}

impl Extend<Grant> for Grants {
    fn extend<I: IntoIterator<Item = Grant>>(&mut self, grants: I) {
        for grant in grants {
            (grant.kind.field_mut)(self).add(grant.argument);
        }
    }
}

impl Grant {
    /// What it lets a component do. It completes the sentence "It may ...".
    pub fn describe(&self) -> String {
        match &self.argument {
            Some(argument) => format!("{} {argument:?}", self.kind.allows),
            None => self.kind.allows.to_owned(),
        }
    }

    /// The grant as `--grant` takes it, such as `read=docs`.
    pub fn to_flag(&self) -> String {
        match &self.argument {
            Some(argument) => format!("{}={argument}", self.kind.name),
            None => self.kind.name.to_owned(),
        }
    }

    /// Every way to write a grant on the command line, as a list in a sentence.
    pub fn syntax() -> String {
        let written = |kind: &Kind| match kind.argument {
            Some(argument) => format!("{}={argument}", kind.name),
            None => kind.name.to_owned(),
        };
        let mut forms: Vec<_> = KINDS.iter().map(written).collect();
        let last = forms.pop().unwrap_or_default();
        format!("{} or {last}", forms.join(", "))
    }
}

impl FromStr for Grant {
    type Err = String;

    /// Reads `NAME`, or `NAME=ARGUMENT` for a grant that is a list.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, argument) = match text.split_once('=') {
            Some((name, "")) => (name, None),
            Some((name, argument)) => (name, Some(argument.to_owned())),
            None => (text, None),
        };
        match KINDS.iter().find(|kind| kind.name == name) {
            Some(kind) if kind.argument.is_some() == argument.is_some() => {
                Ok(Self { kind, argument })
            }
            _ => Err(format!("a grant is one of {}", Self::syntax())),
        }
    }
}

impl PartialEq for Grant {
    fn eq(&self, other: &Self) -> bool {
        self.kind.name == other.kind.name && self.argument == other.argument
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.argument {
            Some(argument) => write!(f, "{} {argument}", self.kind.name),
            None => f.write_str(self.kind.name),
        }
    }
}

impl fmt::Debug for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grants(flags: &[&str]) -> Grants {
        let mut grants = Grants::default();
        grants.extend(flags.iter().map(|flag| flag.parse::<Grant>().unwrap()));
        grants
    }

    #[test]
    fn every_row_can_be_given_as_a_flag_and_is_then_shown() {
        for kind in KINDS {
            let flag = match kind.argument {
                Some(_) => format!("{}=x", kind.name),
                None => kind.name.to_owned(),
            };
            let given: Vec<_> = grants(&[&flag, &flag]).iter().collect();
            assert_eq!(given, [flag.parse().unwrap()]);
            assert!(given[0].describe().starts_with(kind.allows));
            assert_eq!(grants(&[&flag]).repeatable(), kind.repeatable);
        }
    }

    #[test]
    fn a_list_needs_an_argument_and_a_switch_takes_none() {
        for flag in ["read", "read=", "approve=false", "root", ""] {
            let error = flag.parse::<Grant>().unwrap_err();
            assert!(error.ends_with(&Grant::syntax()), "{flag}: {error}");
        }
    }

    #[test]
    fn each_item_of_a_list_is_a_grant_of_its_own() {
        let needs = grants(&["approve", "read=docs", "read=src", "env=docs"]);
        let given = grants(&["approve", "read=docs"]);
        let missing: Vec<_> = needs
            .missing_from(&given)
            .map(|it| it.to_string())
            .collect();
        assert_eq!(missing, ["read src", "env docs"]);
    }
}
