//! TOML and JSON files, read into one kind of tree in which every value knows its position.

pub(crate) mod decode;
mod file;
mod syntax;
mod tree;

pub(crate) use decode::UnknownKey;
pub(crate) use file::{Document, MAX_CONFIG_BYTES, is_absent};
pub(crate) use tree::{Field, Format, Node, Shape, SpannedError};
