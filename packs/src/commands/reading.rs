//! The part that each argument plays in a command of any program.
//!
//! The options of a [known tool](super::tools) are read exactly. For another program, the word
//! after an option may be its value or an operand, and this keeps both readings.

use hookbox_sdk::shell::{Command, UNKNOWN, Word};

use super::arguments::{is_common_switch, is_listed};
use super::tools::{self, Syntax, Tool};

/// A command's arguments, each with its role.
pub(crate) struct Reading<'a> {
    pub args: Vec<Argument<'a>>,
    pub style: Style,
    tool: Option<&'static Tool>,
    subcommand: Option<&'a str>,
}

/// How a program spells its options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// `-rf` is two options, and long ones have two dashes.
    Clusters,
    /// `-delete` is one option, and the same as `--delete`.
    Words,
    /// A cmdlet's parameters, whose case does not matter.
    Parameters,
}

pub(crate) struct Argument<'a> {
    pub text: &'a str,
    pub role: Role,
    /// The short options in it, if it looks like a cluster: `am` for `-amtext` in `git commit`.
    pub letters: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Option,
    Value,
    Operand,
    /// It may be an operand, or belong to the options.
    Either,
}

impl<'a> Reading<'a> {
    /// Reads `args` as `program` would. They are the command's own, or those that it hands to a
    /// script.
    pub fn of(command: &Command, program: &str, args: &'a [Word]) -> Self {
        let tool = tools::find(program);
        let style = match tool.map(|it| it.syntax) {
            _ if command.is_cmdlet() => Style::Parameters,
            Some(Syntax::SingleDash | Syntax::Cmdlet) => Style::Words,
            None if tools::has_words_for_options(program) => Style::Words,
            _ => Style::Clusters,
        };
        let mut reading = Self {
            args: Vec::with_capacity(args.len()),
            style,
            tool: tool.filter(|_| style != Style::Parameters),
            subcommand: None,
        };
        reading.read(args);
        reading
    }

    /// Whether the program is known to take the word after `option` as its value.
    pub fn takes_value(&self, option: &str) -> bool {
        let Some(tool) = self.tool else {
            return false;
        };
        let mut valued = tool.valued_options(self.subcommand);
        match tool.syntax {
            Syntax::Getopt => valued.any(|it| it == option),
            Syntax::OperandsFirst if self.subcommand.is_some() => {
                !is_common_switch(option.trim_start_matches('-'))
            }
            _ => valued.any(|it| is_listed(option.trim_start_matches('-'), it)),
        }
    }

    /// The same, for an option that comes before the subcommand.
    pub fn takes_value_first(&self, option: &str) -> bool {
        let mut valued = self.tool.into_iter().flat_map(|it| it.valued_options(None));
        valued.any(|it| it == option)
    }

    fn read(&mut self, args: &'a [Word]) {
        let mut has_options = true;
        // The role of the next word, if the last one has settled it.
        let mut expected = None;
        for text in args.iter().map(Word::as_str) {
            let letters = self.letters(text);
            let role = match expected.take() {
                Some(Role::Value) => Role::Value,
                _ if has_options && is_option(text) => {
                    has_options = text != "--";
                    expected = self.role_after(text, letters);
                    Role::Option
                }
                Some(role) => role,
                // PowerShell has given names to the arguments that went by position.
                None if self.style == Style::Parameters => Role::Either,
                None if self.subcommand.is_none() && may_be_options(text) => Role::Either,
                None => {
                    self.subcommand.get_or_insert(text);
                    Role::Operand
                }
            };
            self.args.push(Argument {
                text,
                role,
                letters,
            });
        }
    }

    fn letters(&self, text: &'a str) -> &'a str {
        let cluster = text.strip_prefix('-');
        let Some(cluster) = cluster.filter(|_| self.style == Style::Clusters) else {
            return "";
        };
        let count = cluster
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .count();
        let letters = &cluster[..count];
        let valued = self.tool.into_iter();
        let valued = valued.flat_map(|tool| tool.valued_options(self.subcommand));
        let first_valued = valued
            .filter_map(|option| match option.trim_end_matches('?').as_bytes() {
                [b'-', letter] => letters.bytes().position(|it| it == *letter),
                _ => None,
            })
            .min();
        first_valued.map_or(letters, |index| &letters[..=index])
    }

    /// The role of the word after an option, unless it is that of any other word.
    fn role_after(&self, option: &str, letters: &str) -> Option<Role> {
        let has_value = option.contains('=') || !letters.is_empty() && option[1..] != *letters;
        if has_value || option == "--" {
            return None;
        }
        let Some(tool) = self.tool else {
            return Some(Role::Either);
        };
        let takes_value = match letters.chars().next_back() {
            Some(last) => self.takes_value(&format!("-{last}")),
            None => self.takes_value(option),
        };
        // Here we only guess that the option takes a value.
        let is_guess = matches!(tool.syntax, Syntax::OperandsFirst) && self.subcommand.is_some();
        takes_value.then_some(if is_guess { Role::Either } else { Role::Value })
    }
}

/// Whether a word looks like an option. A lone `-` is an operand.
pub(crate) fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-')
}

/// Before the subcommand: `kubectl $FLAGS delete`, and `cargo +nightly publish`.
fn may_be_options(text: &str) -> bool {
    text.starts_with('+') || text.strip_prefix(UNKNOWN) == Some("")
}
