//! Finding a rule's flags among a command's arguments, in whichever form they are written.

use std::ops::Range;

use crate::commands::{Reading, Role, Style, is_option};
use crate::glob;

/// A flag in a rule: `-f`, `-rf`, `--force`, `--force*` or `--context=prod*`.
#[derive(Clone, Copy)]
pub(super) struct Flag<'a> {
    pub name: &'a str,
    /// A glob for its value.
    pub value: Option<&'a str>,
}

impl<'a> Flag<'a> {
    pub fn new(text: &'a str) -> Self {
        let (name, value) = split_value(text);
        Self { name, value }
    }

    pub fn is_given(self, reading: &Reading<'_>) -> bool {
        self.is_among(reading, 0..reading.args.len())
    }

    /// Whether the arguments in `range` have it, or all of its letters.
    pub fn is_among(self, reading: &Reading<'_>, range: Range<usize>) -> bool {
        let options = range.filter(|index| reading.args[*index].role == Role::Option);
        let has = |flag: Flag<'_>| options.clone().any(|index| flag.is_at(reading, index));
        let has_letter = |letter| has(Flag::new(&format!("-{letter}")));
        let letters = self.letters(reading.style);
        has(self) || letters.len() > 1 && letters.chars().all(has_letter)
    }

    /// Whether the argument at `index` is this flag, or a cluster with it.
    pub fn is_at(self, reading: &Reading<'_>, index: usize) -> bool {
        value_at(reading, index, self.name)
            .is_some_and(|value| self.value.is_none_or(|glob| glob::matches(glob, value)))
    }

    /// The short options that it stands for: `rf` for `-rf`.
    pub fn letters(self, style: Style) -> &'a str {
        let letters = self.name.get(1..).unwrap_or_default();
        let is_cluster = match style {
            Style::Clusters => letters.bytes().all(|it| it.is_ascii_alphanumeric()),
            // So that `rm -rf` matches `Remove-Item -Recurse -Force`.
            Style::Parameters => matches!(letters, "rf" | "fr"),
            Style::Words => false,
        };
        if is_cluster && self.value.is_none() {
            letters
        } else {
            ""
        }
    }
}

/// The value of the option `name`, each time that it is given. Without a value it is empty.
pub(super) fn values<'a>(reading: &Reading<'a>, name: &str) -> Vec<&'a str> {
    let options = (0..reading.args.len()).filter(|it| reading.args[*it].role == Role::Option);
    options
        .filter_map(|index| value_at(reading, index, name))
        .collect()
}

/// Whether `argument`, as a whole, is the option `name`.
pub(super) fn is_named(style: Style, argument: &str, name: &str) -> bool {
    let (given, _) = split_value(argument);
    match style {
        Style::Clusters => glob::matches(name, given),
        Style::Words => glob::matches(name.trim_start_matches('-'), given.trim_start_matches('-')),
        // PowerShell lets a name be shortened.
        Style::Parameters => {
            glob::matches(&format!("{}*", name.to_lowercase()), &given.to_lowercase())
        }
    }
}

fn value_at<'a>(reading: &Reading<'a>, index: usize, name: &str) -> Option<&'a str> {
    let argument = &reading.args[index];
    let attached = match name.as_bytes() {
        _ if is_named(reading.style, argument.text, name) => split_value(argument.text).1,
        [b'-', letter] => {
            let position = argument.letters.bytes().position(|it| it == *letter)?;
            let rest = &argument.text["-".len() + position + 1..];
            Some(rest.strip_prefix('=').unwrap_or(rest)).filter(|_| !rest.is_empty())
        }
        _ => return None,
    };
    // A rule that asks for the value knows that there is one, even if we do not.
    let next = reading.args.get(index + 1);
    let next = next.filter(|it| it.role == Role::Value || !is_option(it.text));
    Some(attached.or(next.map(|it| it.text)).unwrap_or_default())
}

fn split_value(option: &str) -> (&str, Option<&str>) {
    match option.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    }
}
