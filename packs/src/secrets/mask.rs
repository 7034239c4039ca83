//! What stands in place of a key.

use std::iter;

use super::Rule;
use super::keys::Key;
use crate::guard;

/// A mask is this, a rule's name and `]`. It has no space or quote, so that it stays one word.
const MASK_START: &str = "[hookbox-redacted:";

/// The text with a mask for each key. A key of several lines gets one on each, so that the lines
/// after it keep their numbers.
pub(super) fn apply(text: &str, mut keys: Vec<Key>) -> String {
    keys.sort_by_key(|key| key.place.start);
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for Key { place, rule } in keys {
        if place.end <= copied {
            continue;
        }
        let start = place.start.max(copied);
        masked.push_str(&text[copied..start]);
        let mask = format!("{MASK_START}{}]", guard::name(rule));
        let lines = text[start..place.end].split('\n').count();
        masked.push_str(&iter::repeat_n(mask, lines).collect::<Vec<_>>().join("\n"));
        copied = place.end;
    }
    masked + &text[copied..]
}

/// Whether the text holds a mask.
pub(super) fn is_in(text: &str) -> bool {
    text.split(MASK_START).skip(1).any(|rest| {
        let name = rest.split_once(']');
        name.is_some_and(|(name, _)| Rule::named(name).is_some())
    })
}
