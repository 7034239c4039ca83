//! Finding the patterns that cannot match what their authors meant.
//!
//! Each error is the rest of a sentence that starts by quoting the pattern.

use crate::config::ParsedHooks;
use crate::config::parse::matcher_check::quick_regex_error;
use crate::protocol::tools;

const MAX_GLOB_BYTES: usize = 4096;

/// Each combination of the choices in a glob's braces is matched by itself.
const MAX_COMBINATIONS: usize = 1024;

pub(super) const USE_A_LIST: &str = r#"for several, write a list, as in ["a", "b"]"#;

pub(super) fn not_blank(text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        return Err("is empty: fill it in".into());
    }
    Ok(())
}

/// For text that must be exactly what it seems to be, such as a name.
pub(super) fn word(text: &str) -> Result<(), String> {
    not_blank(text)?;
    visible(text)?;
    if text.trim() != text {
        return Err("starts or ends with a space: remove it".into());
    }
    Ok(())
}

/// Refuses the characters that come from an unintended escape, or from pasting.
pub(super) fn visible(text: &str) -> Result<(), String> {
    for character in text.chars() {
        let what = match character {
            '\u{a0}' | '\u{2007}' | '\u{202f}' => "a no-break space",
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => {
                "an invisible character"
            }
            _ if character.is_control() => return Err(control_character(character)),
            _ => continue,
        };
        let code = u32::from(character);
        return Err(format!("has {what} (U+{code:04X}): type it again"));
    }
    Ok(())
}

fn control_character(character: char) -> String {
    format!(
        "has a control character (U+{:04X}), as a backslash between double quotes makes: in a path \
         write `/`, and elsewhere `\\\\`",
        u32::from(character)
    )
}

pub(super) fn is_curly_quote(character: char) -> bool {
    matches!(character, '“' | '”' | '„' | '‘' | '’')
}

/// Checks that brackets and braces are closed, and that the glob is quick to match.
pub(super) fn glob(text: &str) -> Result<(), String> {
    if text.len() > MAX_GLOB_BYTES {
        return Err(format!("is over the limit of {MAX_GLOB_BYTES} bytes"));
    }
    // For each brace that is open, its choices so far.
    let mut open_braces = Vec::new();
    let mut combinations = 1_usize;
    let mut rest = text;
    while let Some(at) = rest.find(['[', '{', ',', '}']) {
        let (mark, after) = rest[at..].split_at(1);
        rest = after;
        match (mark, open_braces.last_mut()) {
            ("[", _) => rest = after_class(rest)?,
            ("{", _) => open_braces.push(1),
            (",", Some(choices)) => *choices += 1,
            ("}", _) => combinations = combinations.saturating_mul(open_braces.pop().unwrap_or(1)),
            _ => {}
        }
    }
    if !open_braces.is_empty() {
        return Err("has a `{` that is not closed: close it, or write `[{]` for a brace".into());
    }
    if combinations > MAX_COMBINATIONS {
        return Err(format!(
            "has braces with over {MAX_COMBINATIONS} combinations: write `*` for some of them"
        ));
    }
    Ok(())
}

/// What follows the class that `text` starts inside of. Its first member may be a `]`.
fn after_class(text: &str) -> Result<&str, String> {
    let text = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut characters = text.char_indices().skip(1);
    let (end, _) = characters
        .find(|(_, character)| *character == ']')
        .ok_or("has a `[` that is not closed: close it, or write `[[]` for a bracket")?;
    let members: Vec<_> = text[..end].chars().collect();
    if let Some([from, _, to]) = members.windows(3).find(|it| it[1] == '-' && it[0] > it[2]) {
        return Err(format!("has a range that is empty: write `{to}-{from}`"));
    }
    Ok(&text[end + 1..])
}

/// For the value of a variable or an option.
pub(super) fn value(text: &str) -> Result<(), String> {
    word(text)?;
    if text.starts_with('^') || text.ends_with('$') {
        return Err(not_a_regex());
    }
    if text.replace("[|]", "").contains('|') {
        return Err(one_glob());
    }
    glob(text)
}

/// For a glob over names, in which these marks are a mistake and not part of a name.
fn name_glob(text: &str) -> Result<(), String> {
    value(text)?;
    if text.starts_with(is_curly_quote) {
        Err("has curly quotes: remove them".into())
    } else if text.starts_with('!') {
        Err("starts with `!`, which does not negate: narrow the pattern, or use `unless`".into())
    } else if text.contains(", ") || text.contains(" *.") {
        Err(one_glob())
    } else {
        Ok(())
    }
}

fn one_glob() -> String {
    format!("is read as one glob: {USE_A_LIST}")
}

pub(super) fn not_a_regex() -> String {
    "is read as a glob, not as a regular expression: write `*` for any text, and no `^` or `$`"
        .into()
}

pub(crate) fn path(text: &str) -> Result<(), String> {
    if text.contains('\\') {
        return Err("has a backslash: a path is a glob, with `/` on every system".into());
    }
    name_glob(text)?;
    let first_name = text.split('/').next().unwrap_or_default();
    let is_variable = text.starts_with('$') || (text.starts_with('%') && first_name.ends_with('%'));
    if is_variable {
        Err(
            "starts with a variable, which is not expanded: write `~/` for the home, and \
             start a path in the project with its first directory"
                .into(),
        )
    } else if text.starts_with('~') && first_name != "~" && first_name != text {
        Err("names another user's home: write `~/`, or the whole path".into())
    } else if ["Read(", "Edit(", "Write("]
        .iter()
        .any(|it| text.starts_with(it))
    {
        Err("is a permission of Claude Code's: write the path alone".into())
    } else if text.contains("://") {
        Err("is an address, not a path: use `tool`, with an `input` condition".into())
    } else {
        Ok(())
    }
}

pub(crate) fn branch(text: &str) -> Result<(), String> {
    name_glob(text)?;
    if let Some(name) = text.strip_prefix("refs/heads/") {
        Err(format!("is a ref, not a branch: write {name:?}"))
    } else if text.contains([' ', '~', ':', '\\']) {
        Err(format!("cannot be a branch's name: {USE_A_LIST}"))
    } else {
        Ok(())
    }
}

pub(crate) fn tool(text: &str) -> Result<(), String> {
    name_glob(text)?;
    let is_glob = text.contains(['*', '?', '[', '{']);
    let is_mcp = text
        .get(..5)
        .is_some_and(|it| it.eq_ignore_ascii_case("mcp__"));
    if text.contains('(') {
        Err("is more than a tool's name: use `command`, `read` or `write` for its arguments".into())
    } else if text.contains(".*") {
        Err(not_a_regex())
    } else if text.contains(' ') || (text.contains(',') && !text.contains('{')) {
        Err(format!("is read as one name: {USE_A_LIST}"))
    } else if !text.is_ascii() {
        Err("is not ASCII, as the agents' tool names are: type it again".into())
    } else if is_mcp && !text.starts_with("mcp__") {
        Err("must start with `mcp__`, because case matters".into())
    } else if !is_mcp && text.starts_with("mcp_") && !text.starts_with("mcp_*") {
        Err("is not how hookbox names an MCP tool: write `mcp__SERVER__TOOL`".into())
    } else if is_glob {
        Ok(())
    } else if is_mcp && text.split("__").filter(|part| !part.is_empty()).count() < 3 {
        let prefix = text.trim_end_matches('_');
        Err(format!("is not a whole name: write \"{prefix}__*\""))
    } else if !is_mcp && let Some(meant) = tools::probably_meant(text) {
        Err(format!("is no tool's exact name: did you mean `{meant}`?"))
    } else {
        Ok(())
    }
}

/// For an item of `flags`.
pub(super) fn flag(text: &str) -> Result<(), String> {
    word(text)?;
    if !text.starts_with('-') {
        return Err("is not a flag: start it with a hyphen".into());
    }
    if text.contains(' ') {
        return Err(format!("is read as one flag: {USE_A_LIST}"));
    }
    glob(text)
}

pub(super) fn regex(text: &str, parsed: &mut ParsedHooks) -> Result<(), String> {
    // Between double quotes `\b` is a backspace, and not the boundary of a word.
    let is_unintended = |c: &char| c.is_control() && !matches!(c, '\n' | '\r' | '\t');
    if let Some(character) = text.chars().find(is_unintended) {
        return Err(control_character(character));
    }
    match quick_regex_error(parsed, text) {
        Some(cause) => Err(format!("is not a valid regular expression: {cause}")),
        None => Ok(()),
    }
}
