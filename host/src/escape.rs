//! Escaping text before it is printed.
//!
//! Hooks, events and files can contain escape sequences, which a terminal would obey.

use serde::Serialize;

/// `text` with each character that a terminal would act on written as an escape, such as `\u{1b}`.
pub(crate) fn printable(text: &str) -> String {
    escape_with(text.to_owned(), |c| c.escape_default().to_string())
}

/// `value` as one line of JSON, in which the same characters are written as JSON escapes.
pub(crate) fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    Ok(escape_with(json, |c| format!("\\u{:04x}", u32::from(c))))
}

fn escape_with(text: String, escape: impl Fn(char) -> String) -> String {
    if !text.contains(needs_escape) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.push_str(&escape(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn needs_escape(c: char) -> bool {
    let is_control = c.is_control() && !matches!(c, '\n' | '\t');
    let reorders_or_breaks_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_control || reorders_or_breaks_text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_shown_and_other_scripts_kept() {
        let text = "\u{1b}[2J\r\u{9b}\u{202e}日本語\n";
        assert_eq!(printable(text), "\\u{1b}[2J\\r\\u{9b}\\u{202e}日本語\n");
        let json = json_line(&text).unwrap();
        assert!(!json.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
