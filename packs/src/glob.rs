//! The globs that people write, in rules and in settings: `*`, `?`, `[a-z]` and `{a,b}`.
//!
//! A stretch of the call that is [unknown](UNKNOWN) is matched only by a `*`, so a glob matches
//! only if it would whatever the stretch turns out to be.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::UNKNOWN;

/// How much a character that two globs share counts. A dot says less about a name than a letter.
const LETTER_WEIGHT: usize = 2;
const DOT_WEIGHT: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Star,
    AnyCharacter,
    /// What stands between the brackets.
    Class(&'a str),
    Literal(char),
}

pub(crate) fn has_wildcard(text: &str) -> bool {
    text.bytes().any(|it| matches!(it, b'*' | b'?' | b'['))
}

pub(crate) fn is_literal(glob: &str) -> bool {
    !has_wildcard(glob) && !glob.contains('{')
}

pub(crate) fn any_matches(globs: &[String], text: &str) -> bool {
    globs.iter().any(|glob| matches(glob, text))
}

pub(crate) fn any_matches_in_any_case(globs: &[String], text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut globs = globs.iter();
    globs.any(|glob| matches(&glob.to_ascii_lowercase(), &text))
}

pub(crate) fn matches(glob: &str, text: &str) -> bool {
    if !glob.contains('{') {
        return matches_without_braces(glob, text);
    }
    let alternatives = alternatives(glob);
    alternatives
        .iter()
        .any(|it| matches_without_braces(it, text))
}

/// Lets a leading `~` also match the home, which the shell puts in its place in a call.
pub(crate) fn with_home(glob: &str, home: Option<&str>) -> String {
    match (glob.strip_prefix('~'), home) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
            let home = Path::new(home)
                .as_str()
                .replace(['*', '[', '{', ',', '}'], "?");
            format!("{{~,{home}}}{rest}")
        }
        _ => glob.to_owned(),
    }
}

/// `*.{js,ts}` becomes `*.js` and `*.ts`. Braces without a comma stand for themselves.
pub(crate) fn alternatives(glob: &str) -> Vec<String> {
    let innermost = glob.match_indices('}').find_map(|(end, _)| {
        let (before, choices) = glob[..end].rsplit_once('{')?;
        let is_choice = choices.contains(',') && !choices.contains('}');
        is_choice.then(|| (before, choices, &glob[end + 1..]))
    });
    let Some((before, choices, after)) = innermost else {
        return vec![glob.to_owned()];
    };
    let expand = |choice| alternatives(&[before, choice, after].concat());
    choices.split(',').flat_map(expand).collect()
}

pub(crate) fn matches_without_braces(mut glob: &str, mut text: &str) -> bool {
    // Most texts differ at one end, and every rule is tried on every name of a call.
    let differs = |ours: Option<&u8>, theirs: Option<&u8>| {
        ours != theirs && !matches!(ours, Some(b'*' | b'?' | b'[' | b']'))
    };
    let (ours, theirs) = (glob.as_bytes(), text.as_bytes());
    if differs(ours.first(), theirs.first()) || differs(ours.last(), theirs.last()) {
        return false;
    }
    // So that `app/[id]` also stands for the directory of that name.
    if glob == text {
        return true;
    }
    // What follows the last `*`, and the text that it was tried on.
    let mut retry: Option<(&str, &str)> = None;
    loop {
        (glob, text) = match (split_token(glob), split_character(text)) {
            (None, None) | (Some((Token::Star, "")), _) => return true,
            (Some((Token::Star, after)), _) => *retry.insert((after, text)),
            (Some((token, glob)), Some((character, text))) if token.holds(character) => {
                (glob, text)
            }
            _ => match retry.and_then(|(after, tried)| Some((after, split_character(tried)?.1))) {
                Some(next) => *retry.insert(next),
                None => return false,
            },
        };
    }
}

/// Whether some name matches both a rule's glob and one in the call.
pub(crate) fn overlaps(glob: &str, in_call: &str) -> bool {
    // We do not follow extended globs, such as `!(a|b)`.
    let is_extended = ["!(", "@(", "+(", "?(", "*("]
        .iter()
        .any(|it| in_call.contains(it));
    is_extended || shared_weight(glob, in_call).is_some()
}

/// Whether a glob in the call overlaps a rule's, and spells a part of it. `id_*` spells a part of
/// `id_rsa`. `*.txt` spells no part of `id_*`, though `id_a.txt` matches both.
pub(crate) fn spells_part(glob: &str, in_call: &str) -> bool {
    let Some(weight) = shared_weight(glob, in_call) else {
        return false;
    };
    let starts_with_literal = |it| matches!(split_token(it), Some((Token::Literal(_), _)));
    // Next to a `*`, letters may be shared by chance, as by `*env` and `*token*`.
    let least = match glob.matches('*').count() {
        0 => LETTER_WEIGHT,
        1 => LETTER_WEIGHT + DOT_WEIGHT,
        _ => 2 * LETTER_WEIGHT + DOT_WEIGHT,
    };
    weight >= least
        || starts_with_literal(glob) && starts_with_literal(in_call)
        || matches_without_braces(glob, in_call)
}

/// The longest stretch of a glob that has no wildcard, with a `*` at each end where more may
/// follow: the form in which unreadable text is searched for it.
pub(crate) fn longest_literal(glob: &str) -> String {
    let tokens: Vec<_> = tokens(glob).collect();
    let is_literal = |token: &Token<'_>| matches!(token, Token::Literal(_));
    let runs = tokens.split(|it| !is_literal(it));
    let longest = runs.max_by_key(|run| run.len()).unwrap_or_default();
    let text = longest.iter().filter_map(|token| match token {
        Token::Literal(character) => Some(character),
        _ => None,
    });
    let star_unless = |is_at_end: bool| if is_at_end { "" } else { "*" };
    format!(
        "{}{}{}",
        star_unless(tokens.starts_with(longest)),
        text.collect::<String>(),
        star_unless(tokens.ends_with(longest))
    )
}

/// Of the names that match both globs, the most that both spell of one. `None` if there is none.
fn shared_weight(glob: &str, in_call: &str) -> Option<usize> {
    let ours: Vec<_> = tokens(glob).collect();
    // For each start of `ours`, the best that it does with the call's tokens so far.
    let mut best = vec![None; ours.len() + 1];
    best[0] = Some(0);
    let skip_stars = |best: &mut [Option<usize>], skips_all: bool| {
        for (index, token) in ours.iter().enumerate() {
            if skips_all || *token == Token::Star {
                best[index + 1] = best[index + 1].max(best[index]);
            }
        }
    };
    skip_stars(&mut best, false);
    for theirs in tokens(in_call) {
        if theirs != Token::Star {
            for index in (0..=ours.len()).rev() {
                let stays = best[index].filter(|_| ours.get(index) == Some(&Token::Star));
                let advances = index
                    .checked_sub(1)
                    .and_then(|before| Some(best[before]? + ours[before].shares(theirs)?));
                best[index] = stays.max(advances);
            }
        }
        skip_stars(&mut best, theirs == Token::Star);
    }
    best[ours.len()]
}

fn tokens(mut glob: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let (token, rest) = split_token(glob)?;
        glob = rest;
        Some(token)
    })
}

fn split_token(glob: &str) -> Option<(Token<'_>, &str)> {
    let (first, rest) = split_character(glob)?;
    Some(match first {
        '*' => (Token::Star, rest),
        '?' => (Token::AnyCharacter, rest),
        '[' => split_class(rest).unwrap_or((Token::Literal(first), rest)),
        _ => (Token::Literal(first), rest),
    })
}

/// Reads what follows a `[`. A `]` that comes first is a member.
fn split_class(text: &str) -> Option<(Token<'_>, &str)> {
    // The search for the end is short, so that many `[` do not take quadratic time.
    const MAX_LENGTH: usize = 128;
    let start = 1 + usize::from(text.starts_with(['!', '^']));
    let mut following = text.bytes().skip(start).take(MAX_LENGTH);
    let end = start + following.position(|it| it == b']')?;
    let (members, rest) = (&text[..end], &text[end + 1..]);
    Some(match rest.strip_prefix(']') {
        // A named class, such as `[[:digit:]]`.
        Some(rest) if members.ends_with(':') => (Token::AnyCharacter, rest),
        _ => (Token::Class(members), rest),
    })
}

fn split_character(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    Some((characters.next()?, characters.as_str()))
}

impl Token<'_> {
    fn holds(self, character: char) -> bool {
        match self {
            Self::Literal(literal) => literal == character,
            _ if character == UNKNOWN => false,
            Self::Star | Self::AnyCharacter => true,
            Self::Class(class) => match class.strip_prefix(['!', '^']) {
                Some(members) => !is_member(character, members),
                None => is_member(character, class),
            },
        }
    }

    /// The weight of what both spell, if some character fits both.
    fn shares(self, other: Self) -> Option<usize> {
        match (self, other) {
            (Self::Literal('.'), Self::Literal('.')) => Some(DOT_WEIGHT),
            (Self::Literal(ours), Self::Literal(theirs)) => {
                (ours == theirs).then_some(LETTER_WEIGHT)
            }
            (token, Self::Literal(it)) | (Self::Literal(it), token) => token.holds(it).then_some(0),
            _ => Some(0),
        }
    }
}

fn is_member(character: char, mut members: &str) -> bool {
    while let Some((first, rest)) = split_character(members) {
        let last;
        (last, members) = rest
            .strip_prefix('-')
            .and_then(split_character)
            .unwrap_or((first, rest));
        if (first..=last).contains(&character) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wildcard_matches_what_it_should() {
        for (glob, matching, other) in [
            ("a*c", "a/b/c", "a/b/cd"),
            ("?", "é", ""),
            ("v[0-9a]", "v7", "v-"),
            ("[!a-c]x", "dx", "bx"),
            ("[]*]", "*", "a"),
            ("{a,b{c,d}}.rs", "bd.rs", "b.rs"),
            ("{}", "{}", ""),
            ("[", "[", "a"),
            ("a*", "a\u{fffd}", "\u{fffd}"),
            ("a?", "ab", "a\u{fffd}"),
        ] {
            assert!(matches(glob, matching), "{glob} {matching}");
            assert!(!matches(glob, other), "{glob} {other}");
        }
    }

    #[test]
    fn the_longest_literal_says_where_more_may_follow() {
        for (glob, literal) in [
            ("git", "git"),
            ("*.pem", "*.pem"),
            ("id_?s*", "id_*"),
            ("*", ""),
        ] {
            assert_eq!(longest_literal(glob), literal);
        }
    }
}
