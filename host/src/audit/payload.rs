//! A payload on one line, and back.
//!
//! The log holds a payload as an object, so that `jq` can reach into it. A guest's fuel depends on
//! every byte, so the white space that a line cannot hold is listed beside it.

use serde_json::value::RawValue;

/// Runs of white space, each with its offset in the one-line text.
pub(super) type Spacing = Vec<(usize, String)>;

pub(super) fn fold(json: &str) -> serde_json::Result<(Box<RawValue>, Spacing)> {
    let (mut line, mut spacing) = (String::with_capacity(json.len()), Spacing::new());
    let mut rest = json;
    while !rest.is_empty() {
        // JSON has line breaks only between its tokens.
        let (space, text) = rest.split_at(rest.len() - rest.trim_ascii_start().len());
        if !space.is_empty() {
            spacing.push((line.len(), space.to_owned()));
        }
        let end = text.find(['\n', '\r']).unwrap_or(text.len());
        let (text, after) = text.split_at(text[..end].trim_ascii_end().len());
        line += text;
        rest = after;
    }
    Ok((RawValue::from_string(line)?, spacing))
}

/// `None` if an offset does not fit the text.
#[cfg(feature = "cli")]
pub(super) fn unfold(line: &RawValue, spacing: &Spacing) -> Option<String> {
    let line = line.get();
    let (mut json, mut copied) = (String::with_capacity(line.len()), 0);
    for (offset, space) in spacing {
        json += line.get(copied..*offset)?;
        json += space;
        copied = *offset;
    }
    Some(json + &line[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back() {
        for json in [
            "{}",
            "{}\n",
            " \t{ \"é\": \"a \\n\" , \r\n\n  \"b\":\r[ ] } ",
        ] {
            let (line, spacing) = fold(json).unwrap();
            assert!(!line.get().contains(['\n', '\r']));
            assert_eq!(unfold(&line, &spacing).unwrap(), json);
        }
    }
}
