//! AX Code's limits on what hooks tell the model after a tool. They count UTF-16 code units.

const PER_ENTRY: usize = 4_000;
const PER_CALL: usize = 8_000;
/// The blank line between two texts.
const SEPARATOR: usize = 2;

/// How much of the limit for one call has been used.
#[derive(Debug, Default)]
pub(super) struct FeedbackBudget {
    used: usize,
}

impl FeedbackBudget {
    /// As much of `text` as there is room for, if any.
    pub fn admit(&mut self, text: &str) -> Option<String> {
        let separator = if self.used == 0 { 0 } else { SEPARATOR };
        let room = PER_CALL.saturating_sub(self.used + separator);
        let text = cut(text.trim(), room.min(PER_ENTRY));
        if text.is_empty() {
            return None;
        }
        self.used += separator + length(&text);
        Some(text)
    }
}

#[cfg(feature = "cli")]
pub(super) fn cut_to_one_entry(text: &str) -> String {
    cut(text.trim(), PER_ENTRY)
}

fn cut(text: &str, limit: usize) -> String {
    if length(text) <= limit {
        return text.to_owned();
    }
    let marker = format!("\n[hook feedback truncated to {limit} characters]");
    match limit.checked_sub(marker.len()) {
        Some(room @ 1..) => format!("{}{marker}", start(text, room)),
        _ => start(text, limit).to_owned(),
    }
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn start(text: &str, units: usize) -> &str {
    let mut counted = 0;
    let end = text.find(|c: char| {
        counted += c.len_utf16();
        counted > units
    });
    &text[..end.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_code_units_and_keeps_characters_whole() {
        let text = cut_to_one_entry(&"😀".repeat(2_001));
        assert!(text.ends_with("😀\n[hook feedback truncated to 4000 characters]"));
        assert!((3_999..=4_000).contains(&length(&text)));
        assert_eq!(cut_to_one_entry(&"😀".repeat(2_000)).chars().count(), 2_000);
    }

    #[test]
    fn the_last_few_characters_get_no_marker_and_then_nothing_fits() {
        let mut feedback = FeedbackBudget::default();
        feedback.admit(&"a".repeat(4_000));
        feedback.admit(&"b".repeat(3_990));
        assert_eq!(feedback.admit(&"c".repeat(100)).unwrap(), "cccccc");
        assert_eq!(feedback.admit("d"), None);
    }
}
