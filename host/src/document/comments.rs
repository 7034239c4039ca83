//! JSON with comments, which some agents accept in their settings.

use std::ops::Range;

/// Where the comments are in `text`. One that starts with `//` leaves out its line's end.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut at = 0;
    while let Some(start) = next_outside_strings(text, at, b'/') {
        let rest = &text[start..];
        let length = if rest.starts_with("//") {
            Some(rest.find(['\r', '\n']).unwrap_or(rest.len()))
        } else if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map(|end| end + "/**/".len())
        } else {
            None
        };
        // The parser reports this slash.
        let Some(length) = length else {
            break;
        };
        at = start + length;
        comments.push(start..at);
    }
    comments
}

/// `text` with spaces in place of its comments, so that all else keeps its position.
pub(super) fn without_comments(text: &str) -> String {
    blank(text, find(text))
}

/// As [`without_comments`], and also without any comma before a closing bracket.
pub(crate) fn without_comments_and_trailing_commas(text: &str) -> String {
    let text = without_comments(text);
    let mut commas = Vec::new();
    let mut at = 0;
    while let Some(comma) = next_outside_strings(&text, at, b',') {
        at = comma + 1;
        if text[at..].trim_ascii_start().starts_with(['}', ']']) {
            commas.push(comma..at);
        }
    }
    blank(&text, commas)
}

/// The position of the next `wanted`. The search starts at `from`, which is outside any string.
fn next_outside_strings(text: &str, from: usize, wanted: u8) -> Option<usize> {
    let mut in_string = false;
    let mut bytes = text[from..].bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            _ if byte == wanted && !in_string => return Some(from + offset),
            _ => {}
        }
    }
    None
}

fn blank(text: &str, ranges: Vec<Range<usize>>) -> String {
    let mut result = String::with_capacity(text.len());
    for range in ranges {
        result += &text[result.len()..range.start];
        result.extend(text[range].bytes().map(|byte| match byte {
            b'\r' | b'\n' => char::from(byte),
            _ => ' ',
        }));
    }
    result += &text[result.len()..];
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_trailing_commas_become_spaces() {
        let text = "{\"a\\\"//\": [1, /* é\n\" */], // \"\r\n\"b\": \",}\",}";
        assert_eq!(
            without_comments_and_trailing_commas(text),
            "{\"a\\\"//\": [1       \n    ],     \r\n\"b\": \",}\" }"
        );
        assert_eq!(without_comments("[1,] /*/"), "[1,] /*/");
    }
}
