//! How several commands write times and hooks' runs.

use std::time::Duration;

use crate::text::excerpt;

/// A duration in the unit that suits it, such as `250 µs` or `1.5 ms`.
pub(super) fn short_duration(duration: Duration) -> String {
    match duration.as_micros() {
        micros @ ..1_000 => format!("{micros} µs"),
        1_000..1_000_000 => format!("{:.1} ms", duration.as_secs_f64() * 1e3),
        _ => format!("{:.2} s", duration.as_secs_f64()),
    }
}

/// The start of `text` with its line breaks escaped, so that it cannot forge a line of output.
pub(super) fn one_line(text: &str) -> String {
    excerpt(text, 400).replace('\n', "\\n")
}

/// The fuel that a run used, to append to its line. Only components use fuel.
pub(super) fn fuel_suffix(fuel: Option<u64>) -> String {
    match fuel {
        Some(fuel) => format!("  {fuel} fuel"),
        None => String::new(),
    }
}

/// `label` in parentheses, to append to a line if `applies`.
pub(super) fn label_if(applies: bool, label: &str) -> String {
    if applies {
        format!("  ({label})")
    } else {
        String::new()
    }
}

/// What a policy printed, with a mark before each line so that none can pass for hookbox's own.
pub(super) fn printed_lines(prints: &str) -> impl Iterator<Item = String> {
    prints.lines().map(|line| format!("printed: {line}"))
}
