//! The shell's patterns for paths.

pub(crate) fn matches(glob: &str, path: &str) -> bool {
    let (glob, path): (Vec<_>, Vec<_>) = (glob.split('/').collect(), path.split('/').collect());
    let step = |glob: &[&str], name: &&str| matches_name(glob[0], name).then_some(1);
    with_stars(&glob, &path, &"**", step)
}

fn matches_name(glob: &str, name: &str) -> bool {
    if name.starts_with('.') && !glob.starts_with('.') {
        return false;
    }
    let step = |glob: &[u8], byte: &u8| match glob {
        [b'?', ..] => Some(1),
        [b'[', rest @ ..] => match class(rest, *byte) {
            Some((holds, length)) => holds.then_some(1 + length),
            None => (*byte == b'[').then_some(1),
        },
        _ => (glob[0] == *byte).then_some(1),
    };
    with_stars(glob.as_bytes(), name.as_bytes(), &b'*', step)
}

/// Matches a pattern in which `star` stands for any number of items. `step` says how much of the
/// pattern's start one item matches. Retrying only the last star is enough, and avoids backtracking
/// that would take exponential time.
fn with_stars<T: PartialEq>(
    mut pattern: &[T],
    mut items: &[T],
    star: &T,
    step: impl Fn(&[T], &T) -> Option<usize>,
) -> bool {
    let mut retry = None;
    while let Some(item) = items.first() {
        if pattern.first() == Some(star) {
            pattern = &pattern[1..];
            retry = Some((pattern, items));
        } else if !pattern.is_empty()
            && let Some(length) = step(pattern, item)
        {
            (pattern, items) = (&pattern[length..], &items[1..]);
        } else if let Some((after_star, [_, rest @ ..])) = retry {
            (pattern, items) = (after_star, rest);
            retry = Some((pattern, items));
        } else {
            return false;
        }
    }
    pattern.iter().all(|rest| rest == star)
}

/// Whether the class that follows a `[` holds `byte`, and its length with the `]`.
fn class(glob: &[u8], byte: u8) -> Option<(bool, usize)> {
    let is_negated = matches!(glob.first(), Some(b'!' | b'^'));
    let start = if is_negated { 1 } else { 0 };
    let end = start + 1 + glob.get(start + 1..)?.iter().position(|it| *it == b']')?;
    let members = &glob[start..end];
    let in_range = |range: &[u8]| range[1] == b'-' && (range[0]..=range[2]).contains(&byte);
    let holds = members.contains(&byte) || members.windows(3).any(in_range);
    Some((holds != is_negated, end + 1))
}
