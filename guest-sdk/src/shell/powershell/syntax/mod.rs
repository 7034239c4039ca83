//! Reads PowerShell text into a tree.
//!
//! PowerShell has two ways to read the same characters: as an expression (`$a + 1`), and as a
//! command's arguments (`echo $a + 1`). Which one applies depends on the grammar, so the parser
//! reads characters directly and has no separate lexer. It accepts some text that PowerShell
//! refuses. `.ci/powershell` compares it with PowerShell's own parser.

mod commands;
mod cursor;
mod expressions;
mod statements;
mod strings;
mod tree;

pub(in crate::shell) use tree::*;

pub(in crate::shell) use self::cursor::MAX_NODES;
use self::cursor::Parser;
use crate::shell::Unreadable;

pub(in crate::shell) type Parsed<T = ()> = Result<T, Unreadable>;

/// Gives the statements before the first error, and that error. `depth` is how deeply the text
/// itself is nested.
pub(super) fn parse(text: &str, depth: usize) -> (ScriptBlock, Parsed) {
    let mut parser = Parser::new(text.trim_start_matches('\u{feff}'), depth);
    let mut script = ScriptBlock::default();
    let mut parsed = parser.script_body(&mut script);
    if parsed.is_ok() && !parser.rest.is_empty() {
        parsed = Err(Unreadable::Syntax);
    }
    (script, parsed)
}
