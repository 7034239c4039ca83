//! Checking a matcher, or a regular expression of a rule, while its file is read.
//!
//! That happens on every call, also for hooks that nobody has approved. Checking the syntax takes
//! time in proportion to the text, but expanding one Unicode class can take milliseconds. So a
//! mistake in a class may be found only when the hook is trusted or matched.

use regex_syntax::ast::parse::Parser;

use crate::config::model::matcher::{MAX_PATTERN_BYTES, regex_error};
use crate::config::{Matcher, ParsedHooks};

/// Only a matcher up to this length has its classes expanded.
const MAX_SHORT_BYTES: usize = 64;

/// What is wrong with the matcher, as far as that is quick to find out.
pub(super) fn quick_error(parsed: &mut ParsedHooks, matcher: &Matcher) -> Option<String> {
    let text = matcher.text().filter(|_| matcher.is_pattern())?;
    deserves_full_check(parsed, text).then(|| matcher.error())?
}

/// The same for one of a rule's regular expressions.
pub(super) fn quick_regex_error(parsed: &mut ParsedHooks, text: &str) -> Option<String> {
    deserves_full_check(parsed, text).then(|| regex_error(text))?
}

/// Whether the expression may be wrong, and that is quick to find out.
fn deserves_full_check(parsed: &mut ParsedHooks, text: &str) -> bool {
    if text.len() > MAX_PATTERN_BYTES {
        return true;
    }
    let Ok(syntax) = Parser::new().parse(text) else {
        return true;
    };
    if text.len() > MAX_SHORT_BYTES {
        return false;
    }
    // Printing drops the white space that `(?x)` allows, even inside a group's flags.
    let text = syntax.to_string();
    let has_class_or_flag = [r"\p", r"\P", "(?"].iter().any(|part| text.contains(part));
    has_class_or_flag && !ignores_case(&text) && parsed.count_class_check()
}

/// Ignoring case is what makes a large class slow to expand.
fn ignores_case(text: &str) -> bool {
    text.split("(?").skip(1).any(|group| {
        let mut flags = group.chars().take_while(|c| !matches!(c, ':' | ')' | '<'));
        flags.any(|flag| flag == 'i')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(text: &str) -> bool {
        quick_error(&mut ParsedHooks::default(), &Matcher::new(Some(text))).is_some()
    }

    #[test]
    fn only_what_is_slow_to_check_is_left_for_later() {
        for text in ["(", "(?i)(?!x)", r"\p{Unknown}", r"(?-u)\xFF"] {
            assert!(is_refused(text), "{text}");
        }
        for text in [r"(?i)\p{Unknown}", r"(?x)( ?i)\p{Unknown}", "*", "Bash"] {
            assert!(!is_refused(text), "{text}");
        }
    }
}
