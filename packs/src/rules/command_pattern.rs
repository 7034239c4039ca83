//! The patterns of `command`: a program, flags that must be there, and the leading operands.

use super::flags::Flag;
use crate::commands::{Reading, Role, Style, is_option};
use crate::glob;

/// The words of a pattern that follow its program.
pub(super) struct CommandPattern {
    pub words: Vec<PatternWord>,
}

pub(super) enum PatternWord {
    Flag(String),
    Operand(String),
}

/// A glob for the pattern's program, in the form in which the SDK names programs.
pub(super) fn program(pattern: &str) -> String {
    let first = split_words(pattern).next().unwrap_or_default();
    let name = first.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat")) => stem.to_owned(),
        _ => name,
    }
}

impl CommandPattern {
    pub fn new(pattern: &str, home: Option<&str>) -> Self {
        let mut has_flags = true;
        let words = split_words(pattern).skip(1).map(|word| {
            if has_flags && is_option(&word) {
                has_flags = word != "--";
                PatternWord::Flag(match word.split_once('=') {
                    Some((name, value)) => format!("{name}={}", glob::with_home(value, home)),
                    None => word,
                })
            } else {
                PatternWord::Operand(glob::with_home(&word, home))
            }
        });
        Self {
            words: words.collect(),
        }
    }

    pub fn matches(&self, reading: &Reading<'_>) -> bool {
        // In `kubectl -n prod delete`, the author means `prod` as the value of `-n`.
        self.matches_with(reading, |_| false)
            || self.matches_with(reading, |flag| {
                reading.takes_value(flag) || reading.takes_value_first(flag)
            })
    }

    /// `takes_value` picks the flags whose value is the pattern's next word.
    fn matches_with(&self, reading: &Reading<'_>, takes_value: impl Fn(&str) -> bool) -> bool {
        let mut operands = Vec::new();
        let mut words = self.words.iter().peekable();
        while let Some(word) = words.next() {
            match word {
                PatternWord::Operand(glob) => operands.push(glob.as_str()),
                PatternWord::Flag(text) => {
                    let mut flag = Flag::new(text);
                    if let Some(PatternWord::Operand(value)) = words.peek()
                        && flag.value.is_none()
                        && takes_value(text)
                    {
                        flag.value = Some(value);
                        words.next();
                    }
                    if !flag.is_given(reading) {
                        return false;
                    }
                }
            }
        }
        leading_operands_match(&operands, reading)
    }
}

pub(super) fn operand_matches(glob: &str, operand: &str, style: Style) -> bool {
    match style {
        Style::Parameters => glob::matches(&glob.to_lowercase(), &operand.to_lowercase()),
        Style::Clusters | Style::Words => glob::matches(glob, operand),
    }
}

/// Whether the first operands match `globs`, in any reading of the arguments.
fn leading_operands_match(globs: &[&str], reading: &Reading<'_>) -> bool {
    // For each number of globs, whether some reading has matched that many so far.
    let mut reached = vec![false; globs.len() + 1];
    reached[0] = true;
    for argument in &reading.args {
        if reached[globs.len()] || !reached.contains(&true) {
            break;
        }
        if matches!(argument.role, Role::Option | Role::Value) {
            continue;
        }
        for (index, glob) in globs.iter().enumerate().rev() {
            reached[index + 1] |=
                reached[index] && operand_matches(glob, argument.text, reading.style);
            reached[index] &= argument.role == Role::Either;
        }
    }
    reached[globs.len()]
}

/// Splits at white space outside quotes, and drops the quotes.
fn split_words(pattern: &str) -> impl Iterator<Item = String> {
    let mut characters = pattern.chars().peekable();
    std::iter::from_fn(move || {
        while characters.next_if(|it| it.is_whitespace()).is_some() {}
        characters.peek()?;
        let (mut word, mut quote) = (String::new(), None);
        for character in characters.by_ref() {
            match quote {
                Some(open) if character == open => quote = None,
                None if matches!(character, '\'' | '"') => quote = Some(character),
                None if character.is_whitespace() => break,
                _ => word.push(character),
            }
        }
        Some(word)
    })
}
