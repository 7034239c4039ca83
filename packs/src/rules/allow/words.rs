//! The strict reading of a command pattern. Here every word that starts with `-` is a flag, even
//! where we take it for a value or an operand, since a mistake would approve it unseen.

use hookbox_sdk::shell::{Command, Word};

use crate::commands::{Reading, Role, Style, is_option};
use crate::glob;
use crate::lists;
use crate::rules::command_pattern::{CommandPattern, PatternWord, operand_matches};
use crate::rules::flags::{self, Flag};

/// No flag makes one of these write a file or run a program.
const HAVE_HARMLESS_FLAGS: &str = "ls cat head tail wc grep egrep fgrep echo stat du";

/// These take `NAME=value` among their operands as a variable.
const TAKE_VARIABLES: &str = "make gmake nmake just task rake xcodebuild";

/// How many arguments the pattern's words take up, if the arguments start with those words and
/// have nothing between them.
pub(super) fn end_of_pattern(pattern: &CommandPattern, reading: &Reading<'_>) -> Option<usize> {
    let mut position = 0;
    let are_flags = |a: &PatternWord, b: &PatternWord| flag_of(a).and(flag_of(b)).is_some();
    for group in pattern.words.chunk_by(are_flags) {
        position = match group {
            [PatternWord::Operand(glob)] => {
                let position = position + usize::from(is_implied(reading, position));
                let text = reading.args.get(position)?.text;
                let is_match = operand_matches(glob, text, reading.style);
                (is_match && (!is_option(text) || glob == text)).then_some(position + 1)?
            }
            flags => {
                let flags: Vec<_> = flags.iter().filter_map(flag_of).collect();
                end_of_flags(&flags, reading, position)?
            }
        };
    }
    Some(position)
}

/// Whether each flag among the first `count` arguments is in the pattern or in `listed`.
pub(super) fn has_only_listed_flags(
    pattern: &CommandPattern,
    listed: &[String],
    reading: &Reading<'_>,
    count: usize,
) -> bool {
    let mut flags: Vec<_> = pattern.words.iter().filter_map(flag_of).collect();
    flags.extend(listed.iter().map(|it| Flag::new(it)));
    (0..count).all(|index| {
        let text = reading.args[index].text;
        !is_option(text)
            || text == "--"
            || is_implied(reading, index)
            || is_made_of(&flags, reading, index)
    })
}

/// Whether one of `args` is more than an operand: a variable, as in `make test SHELL=./x`, or a
/// glob that would expand to a flag if a file had a name such as `--output=a`.
pub(super) fn hides_a_setting(command: &Command, args: &[Word]) -> bool {
    let is_among = |programs: &str| lists::has(programs, command.program());
    let is_variable = |word: &Word| !is_option(word.as_str()) && word.as_str().contains('=');
    let may_be_flag = |word: &Word| {
        word.is_glob() && glob::has_wildcard(word.as_str().get(..1).unwrap_or_default())
    };
    let mut before_dashes = args.iter().take_while(|it| *it != "--");
    is_among(TAKE_VARIABLES) && args.iter().any(is_variable)
        || !command.is_cmdlet() && !is_among(HAVE_HARMLESS_FLAGS) && before_dashes.any(may_be_flag)
}

/// Flags that stand side by side in a pattern may come in any order, or as a cluster.
fn end_of_flags(flags: &[Flag<'_>], reading: &Reading<'_>, start: usize) -> Option<usize> {
    let most_words: usize = flags.iter().map(|flag| flag.name.len()).sum();
    let mut end = start;
    for _ in 0..most_words {
        let argument = reading.args.get(end).filter(|it| it.role == Role::Option)?;
        let shares_letter = |flag: &Flag<'_>| {
            let mut letters = flag.letters(reading.style).chars();
            letters.any(|it| argument.letters.contains(it))
        };
        let flag = flags
            .iter()
            .find(|it| it.is_at(reading, end) || shares_letter(it))?;
        // `--context=dev` in the pattern, and `--context dev` in the call.
        let has_value_apart = flag.value.is_some() && argument.text == flag.name;
        end = reading
            .args
            .len()
            .min(end + 1 + usize::from(has_value_apart));
        if flags.iter().all(|it| it.is_among(reading, start..end)) {
            return Some(end);
        }
    }
    None
}

/// Whether the argument at `index` is one of `flags`, or a cluster of nothing but them.
fn is_made_of(flags: &[Flag<'_>], reading: &Reading<'_>, index: usize) -> bool {
    let argument = &reading.args[index];
    let is_whole = |flag: &Flag<'_>| {
        flags::is_named(reading.style, argument.text, flag.name) && flag.is_at(reading, index)
    };
    if flags.iter().any(is_whole) {
        return true;
    }
    let Some(last) = argument.letters.chars().next_back() else {
        return false;
    };
    let is_listed = |letter: char| {
        flags.iter().any(|flag| {
            flag.letters(reading.style).contains(letter)
                || flag.name == format!("-{letter}") && flag.is_at(reading, index)
        })
    };
    let has_only_letters = argument.text[1..] == *argument.letters;
    argument.letters.chars().all(is_listed)
        && (has_only_letters || reading.takes_value(&format!("-{last}")))
}

/// The SDK writes `-Path` before a cmdlet's path, whether or not the call does.
fn is_implied(reading: &Reading<'_>, index: usize) -> bool {
    reading.style == Style::Parameters
        && reading.args.get(index).is_some_and(|it| it.text == "-Path")
}

fn flag_of(word: &PatternWord) -> Option<Flag<'_>> {
    match word {
        PatternWord::Flag(text) => Some(Flag::new(text)),
        PatternWord::Operand(_) => None,
    }
}
