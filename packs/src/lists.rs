//! The packs write a long list of names as one text, with white space between the names.

pub(crate) fn has(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}
