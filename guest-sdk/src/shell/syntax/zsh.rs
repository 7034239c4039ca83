//! The forms of zsh that agents write on macOS, and that bash lacks.

use super::cursor::ends_word;
use super::lexer::Lexer;
use super::{Part, name_length};
use crate::shell::UNKNOWN;

/// No list of glob qualifiers is longer.
const MAX_QUALIFIERS: usize = 64;

impl Lexer<'_> {
    /// At a `(` that follows `before`, takes glob qualifiers such as the `(N)` of `*.log(N)`. Returns what
    /// to add to the word: nothing, or an unknown part if they select by age, size or the like.
    pub fn glob_qualifiers(&mut self, before: &str) -> Option<Option<Part>> {
        let length = self
            .rest
            .bytes()
            .take(MAX_QUALIFIERS)
            .position(|it| it == b')')?;
        let (inside, after) = (self.rest.get(1..length)?, &self.rest[length + 1..]);
        let ends_here = after.bytes().next().is_none_or(ends_word);
        if before.is_empty()
            || inside.is_empty()
            || !ends_here
            || before.ends_with(['=', '!', '@', '+', '.'])
        {
            return None;
        }
        let only_kinds = inside.bytes().all(|it| b"ND./@-^".contains(&it));
        let selects = before.contains(['*', '?'])
            && inside.contains(|it: char| it.is_ascii_digit())
            && inside
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"./@-+^[],".contains(&it));
        if !only_kinds && !selects {
            return None;
        }
        self.rest = after;
        Some(selects.then(|| Part::Quoted(UNKNOWN.into())))
    }

    /// After `${`, skips the flags of `${(f)name}` or `${=name}`. Returns whether any of them may
    /// change the value.
    pub fn skip_expansion_flags(&mut self) -> bool {
        let flags = self
            .rest
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'));
        if let Some((_, rest)) = flags {
            self.rest = rest;
        }
        self.rest = self.rest.trim_start_matches(['=', '~', '^', '+']);
        flags.is_some()
    }

    /// After `$`, skips the flag of `$=name`, `$~name` or `$^name`.
    pub fn skip_unbraced_flag(&mut self) {
        let name = self.rest.strip_prefix(['=', '~', '^']);
        if let Some(name) = name.filter(|name| name_length(name) > 0) {
            self.rest = name;
        }
    }

    /// Takes the `repeat 3` before a block. Before a simple command, `repeat` is a wrapper.
    pub fn repeat_before_block(&mut self) -> Option<RepeatedBlock> {
        let count = self.rest.strip_prefix("repeat ")?;
        let after = count.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '$');
        let block = after.trim_start_matches([' ', '\t', ';', '\n']);
        let kind = match block.as_bytes() {
            [b'{', b' ' | b'\n', ..] | [b'(', ..] => RepeatedBlock::Group,
            [b'd', b'o', b' ' | b'\n', ..] => RepeatedBlock::DoDone,
            _ => return None,
        };
        self.rest = block;
        Some(kind)
    }
}

pub(super) enum RepeatedBlock {
    /// `{ ... }` or `( ... )`
    Group,
    DoDone,
}

/// Whether a `(` after `text` starts alternatives, as in `*.(js|ts)` or `app/(a|b)/x`.
pub(super) fn starts_alternatives(text: &str) -> bool {
    text.contains('*') || text.ends_with('/')
}
