//! TOML and JSON files, read into one kind of tree in which every value knows its position, and
//! edited in place.

mod comments;
pub(crate) mod decode;
#[cfg(feature = "cli")]
mod edit;
mod file;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use comments::without_comments_and_trailing_commas;
pub(crate) use decode::UnknownKey;
#[cfg(feature = "cli")]
pub(crate) use edit::{EditableFile, Encoding, Syntax};
pub(crate) use file::{Document, MAX_CONFIG_BYTES, is_absent};
pub(crate) use tree::{Field, Format, Node, Shape, SpannedError};
