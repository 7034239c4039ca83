//! Testing a `Bash(...)` rule against each command of a shell script.

use regex::Regex;

use super::{Match, whole_text, wildcard_expression};

/// Words that may stand ahead of a command's program.
const KEYWORDS: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time",
];
/// Words after which a command may follow, behind options or a name.
const WRAPPERS: &[&str] = &[
    "builtin", "command", "coproc", "env", "exec", "function", "nice", "noglob", "nohup", "stdbuf",
    "timeout", "xargs",
];
const MAX_WRAPPER_WORDS: usize = 16;

/// Whether any command of `script` matches. A final ` *` or `:*` also matches no arguments.
pub(super) fn script_matches(pattern: &str, script: &str) -> Match {
    let prefix = pattern.strip_suffix(" *").or(pattern.strip_suffix(":*"));
    let expression = match prefix {
        Some(prefix) => format!("{}( .*)?", wildcard_expression(prefix)),
        None => wildcard_expression(pattern),
    };
    let Some(regex) = whole_text(&expression) else {
        return Match::Maybe;
    };
    let commands = split_commands(script);
    let answers = commands
        .iter()
        .map(|command| command_matches(&regex, command));
    let answer = answers.max().unwrap_or(Match::No);

    // An expansion may turn into any argument, or hold a command of its own.
    let is_expanded = script.contains(['$', '`']) || script.contains("<<");
    let may_hide_it = prefix.is_none_or(|name| name.contains([' ', '*']) || script.contains(name));
    if is_expanded && may_hide_it {
        return answer.max(Match::Maybe);
    }
    answer
}

fn command_matches(regex: &Regex, command: &str) -> Match {
    let Some(words) = shlex::split(command) else {
        return Match::Maybe;
    };
    // A rule may spell out quotes or an assignment, which are gone from the words.
    let matches_as_written = regex.is_match(command.trim());
    let is_prefix = |word: &&String| word.contains('=') || KEYWORDS.contains(&word.as_str());
    let start = words.iter().take_while(is_prefix).count();
    let words = &words[start..];
    let matches = |words: &[String]| !words.is_empty() && regex.is_match(&words.join(" "));
    if matches(words) || (matches_as_written && start == 0 && !words.is_empty()) {
        return Match::Yes;
    }

    let arguments = without_redirections(words);
    if matches(&arguments) {
        // A quoted `>` is an argument, and not a redirection.
        let has_quotes = command.contains(['"', '\'', '\\']);
        return if has_quotes { Match::Maybe } else { Match::Yes };
    }
    let program = arguments.first().map_or("", String::as_str);
    // An option comes first where `time` had one.
    let is_wrapper = WRAPPERS.contains(&program) || program.starts_with('-');
    let mut inner_starts = (1..arguments.len()).take(MAX_WRAPPER_WORDS);
    let is_wrapped = is_wrapper && inner_starts.any(|index| matches(&arguments[index..]));
    let is_unclear = words
        .first()
        .is_some_and(|word| word.contains(['$', '`', '<', '>']));
    if is_wrapped || is_unclear || (matches_as_written && start > 0) {
        return Match::Maybe;
    }
    Match::No
}

fn without_redirections(words: &[String]) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some((before, target)) = word.split_once(['<', '>']) else {
            arguments.push(word.clone());
            continue;
        };
        let is_descriptor = before.chars().all(|c| c.is_ascii_digit());
        if !is_descriptor {
            arguments.push(before.to_owned());
        }
        let target_is_next_word = target.chars().all(|c| "<>&|".contains(c));
        if target_is_next_word {
            words.next();
        }
    }
    arguments
}

/// Cuts `script` at each operator that is outside quotes. Comments are dropped, and continued
/// lines are joined.
fn split_commands(script: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut command = String::new();
    let mut quote = None;
    let mut previous = '\n';
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => {
                if chars.next_if_eq(&'\n').is_some() {
                    continue;
                }
                command.push(c);
                command.extend(chars.next());
            }
            (None, '#') if " \t\n;&|(".contains(previous) => {
                while chars.next_if(|&next| next != '\n').is_some() {}
            }
            // These are parts of a redirection: `2>&1`, `>|` and `&>`.
            (None, '&' | '|') if "<>".contains(previous) => command.push(c),
            (None, '&') if chars.peek() == Some(&'>') => command.push(' '),
            (None, ';' | '&' | '|' | '(' | ')' | '\n') => {
                commands.push(std::mem::take(&mut command))
            }
            (None, '"' | '\'') => {
                quote = Some(c);
                command.push(c);
            }
            _ => {
                quote = quote.filter(|&open| open != c);
                command.push(c);
            }
        }
        previous = c;
    }
    commands.push(command);
    commands
}
