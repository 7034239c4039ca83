//! Reading the values of a rule, where a list may stand for a single one.

use crate::document::decode::mismatch;
use crate::document::{Field, Node, Shape, SpannedError};
use crate::text::excerpt;

/// The items of a list that is not empty, or else the value itself.
pub(super) fn one_or_more<'n>(
    key: &str,
    node: &'n Node<'n>,
) -> Result<&'n [Node<'n>], SpannedError> {
    match &node.value {
        Shape::List(items) if items.is_empty() => Err(empty(key, node)),
        Shape::List(items) => Ok(items.as_slice()),
        _ => Ok(std::slice::from_ref(node)),
    }
}

/// One text or several. `check` says what is wrong with one, in words that follow its quotation.
pub(super) fn texts(
    key: &str,
    node: &Node<'_>,
    mut check: impl FnMut(&str) -> Result<(), String>,
) -> Result<Vec<String>, SpannedError> {
    let read = |item: &Node<'_>| {
        let expected = "text in quotes, or a list of such texts";
        let text = item.text().ok_or_else(|| mismatch(key, item, expected))?;
        check(text).map_err(|problem| {
            let message = format!("the `{key}` {:?} {problem}", excerpt(text, 80));
            SpannedError::new(item.at, message)
        })?;
        Ok(text.to_owned())
    };
    one_or_more(key, node)?.iter().map(read).collect()
}

/// As [`texts`], for a list that may well be empty.
pub(super) fn optional_texts(
    key: &str,
    node: &Node<'_>,
    check: impl FnMut(&str) -> Result<(), String>,
) -> Result<Vec<String>, SpannedError> {
    match &node.value {
        Shape::List(items) if items.is_empty() => Ok(Vec::new()),
        _ => texts(key, node, check),
    }
}

/// The fields of a table that is not empty. `example` shows how one is written.
pub(super) fn fields<'n>(
    key: &str,
    node: &'n Node<'n>,
    example: &str,
) -> Result<&'n [Field<'n>], SpannedError> {
    match &node.value {
        Shape::Table(fields) if fields.is_empty() => Err(empty(key, node)),
        Shape::Table(fields) => node.repeated_key().map_or(Ok(fields.as_slice()), Err),
        _ => Err(mismatch(key, node, &format!("a table such as {example}"))),
    }
}

fn empty(key: &str, node: &Node<'_>) -> SpannedError {
    let message = format!("`{key}` is empty: fill it in, or remove it");
    SpannedError::new(node.at, message)
}
