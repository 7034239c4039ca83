//! JSON and TOML as one kind of tree, in which everything knows its position in the text.

use std::borrow::Cow;
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Toml,
}

#[derive(Debug)]
pub(crate) struct Node<'a> {
    /// An offset into the text.
    pub at: usize,
    pub value: Shape<'a>,
}

#[derive(Debug)]
pub(crate) enum Shape<'a> {
    Null,
    Bool(bool),
    /// As the JSON has it, or for TOML in its shortest form.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// In the order written, with any repeated key.
    Table(Vec<Field<'a>>),
}

#[derive(Debug)]
pub(crate) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub at: usize,
    pub node: Node<'a>,
}

/// An error at a byte offset of the text. [`Document::error`](super::Document::error) adds the file.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct SpannedError {
    pub at: Option<usize>,
    pub message: String,
}

impl SpannedError {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self {
            at: Some(at),
            message: message.into(),
        }
    }
}

impl<'a> Node<'a> {
    /// Empty unless this is a table.
    pub fn fields(&self) -> &[Field<'a>] {
        match &self.value {
            Shape::Table(fields) => fields,
            _ => &[],
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node<'a>] {
        match &self.value {
            Shape::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node<'a>> {
        let field = self.fields().iter().find(|field| field.name == name);
        field.map(|field| &field.node)
    }

    /// The first `Some` that `test` returns, for this node or one inside it.
    pub fn find<'n, T>(&'n self, test: &impl Fn(&'n Self) -> Option<T>) -> Option<T> {
        let values = self.fields().iter().map(|field| &field.node);
        test(self).or_else(|| values.chain(self.items()).find_map(|node| node.find(test)))
    }

    /// A key that this table has twice, which only JSON allows.
    pub fn repeated_key(&self) -> Option<SpannedError> {
        let mut seen = HashSet::new();
        let mut fields = self.fields().iter();
        fields
            .find(|field| !seen.insert(&field.name))
            .map(Field::repeated)
    }
}

impl Field<'_> {
    pub fn repeated(&self) -> SpannedError {
        SpannedError::new(self.at, format!("`{}` is given twice", self.name))
    }
}
