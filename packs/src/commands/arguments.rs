//! A command's options and operands, in either of the two common syntaxes.

use hookbox_sdk::shell::{Options, Word};

pub(super) enum Arguments<'a> {
    /// `-rf` is two options, and long ones have two dashes.
    Getopt(Options<'a>),
    /// `-auto-approve` is one option, and the same as `--auto-approve`.
    SingleDash {
        /// Names without their dashes, and values.
        options: Vec<(&'a str, Option<&'a str>)>,
        operands: Vec<&'a Word>,
    },
}

impl<'a> Arguments<'a> {
    /// `valued` lists the options that take the next word as their value.
    pub fn single_dash(args: &'a [Word], valued: &str) -> Self {
        Self::without_clusters(args, |name, _| is_listed(name, valued))
    }

    /// Once there is an operand, every option but the common switches may take a value.
    pub fn operands_first(args: &'a [Word], valued: &str) -> Self {
        Self::without_clusters(args, |name, operands| {
            !operands.is_empty() && !is_common_switch(name) || is_listed(name, valued)
        })
    }

    /// `takes_value` is given an option's name and the operands before it.
    fn without_clusters(
        mut args: &'a [Word],
        takes_value: impl Fn(&str, &[&Word]) -> bool,
    ) -> Self {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        while let Some(word) = args.split_off_first() {
            let name = word.as_str().trim_start_matches('-');
            if !is_option(word) {
                operands.push(word);
            } else if let Some((name, value)) = name.split_once('=') {
                options.push((name, Some(value)));
            } else if let [value, rest @ ..] = args
                && !is_option(value)
                && takes_value(name, &operands)
            {
                options.push((name, Some(value.as_str())));
                args = rest;
            } else {
                options.push((name, None));
            }
        }
        Self::SingleDash { options, operands }
    }

    pub fn operands(&self) -> &[&'a Word] {
        match self {
            Self::Getopt(options) => options.operands(),
            Self::SingleDash { operands, .. } => operands,
        }
    }

    /// Whether an option is given, and not switched off as in `--force=false` or `--dry-run=none`.
    pub fn is_on(&self, name: &str) -> bool {
        let is_given = match self {
            Self::Getopt(options) => options.has(name),
            Self::SingleDash { options, .. } => options.iter().any(|(it, _)| is_listed(it, name)),
        };
        is_given && !matches!(self.values(name).last(), Some(&("false" | "none")))
    }

    /// The values of the options in `names`, which has spaces between them.
    pub fn values(&self, names: &str) -> Vec<&str> {
        match self {
            Self::Getopt(options) => options.values(names).map(Word::as_str).collect(),
            Self::SingleDash { options, .. } => options
                .iter()
                .filter(|(name, _)| is_listed(name, names))
                .filter_map(|(_, value)| *value)
                .collect(),
        }
    }
}

/// SQL that starts with a comment is no option.
fn is_option(word: &Word) -> bool {
    word.as_str().starts_with('-') && !word.as_str().starts_with("-- ")
}

/// `name` is without its dashes.
pub(super) fn is_common_switch(name: &str) -> bool {
    is_listed(name, "-q --quiet --debug") || name.starts_with("no-")
}

pub(super) fn is_listed(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|entry| entry.trim_start_matches('-') == name)
}
