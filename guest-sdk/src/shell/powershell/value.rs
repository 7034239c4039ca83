//! What an expression or a pipeline gives.

use std::rc::Rc;

use super::syntax::ScriptBlock;
use crate::shell::{UNKNOWN, Word};

#[derive(Clone)]
pub(super) enum Value {
    /// A string, or with [`UNKNOWN`] in it anything that cannot be known.
    Text(Word),
    /// A file or a directory, as `Get-Item` gives it, or a glob for what a listing gives.
    File(Word),
    Boolean(bool),
    Block(Rc<ScriptBlock>),
    /// It holds no tables.
    Table(Rc<[(String, Value)]>),
    /// It holds no lists. An empty one stands for `$null` too.
    List(Rc<[Value]>),
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(Word::new(text))
    }

    pub fn unknown() -> Self {
        Self::Text(Word::unknown())
    }

    pub fn null() -> Self {
        Self::List([].into())
    }

    pub fn list(values: impl IntoIterator<Item = Self>) -> Self {
        let mut items = Vec::new();
        for value in values {
            items.extend_from_slice(value.items());
        }
        Self::List(items.into())
    }

    /// What a pipeline gives: a list, unless it has only one item.
    pub fn output(values: impl IntoIterator<Item = Self>) -> Self {
        let list = Self::list(values);
        match list.items() {
            [only] => only.clone(),
            _ => list,
        }
    }

    /// What a pipeline would take from it, one by one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    pub fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::output(self.items().iter().map(change))
    }

    pub fn words(&self) -> Vec<Word> {
        self.items().iter().map(Self::word).collect()
    }

    /// The value as a string.
    pub fn word(&self) -> Word {
        match self {
            Self::Text(word) | Self::File(word) => word.clone(),
            Self::Boolean(true) => Word::new("True"),
            Self::Boolean(false) => Word::new("False"),
            Self::Block(block) => Word::new(&block.text),
            Self::Table(entries) => {
                let values: Vec<_> = entries.iter().map(|(_, value)| value.word()).collect();
                obscured(&Word::join(&values, ""))
            }
            Self::List(_) => Word::join(&self.words(), " "),
        }
    }

    /// The value as a program reads it from a pipe.
    pub fn lines(&self) -> Word {
        let mut lines = self.words();
        lines.push(Word::default());
        Word::join(&lines, "\n")
    }

    /// Something that is made from this value, and cannot be known.
    pub fn obscured(&self) -> Self {
        Self::Text(obscured(&self.word()))
    }

    /// The same value, as the output of the command at `index`.
    pub fn written_by(&self, index: usize) -> Self {
        self.map(|item| {
            let mut item = item.clone();
            if let Self::Text(word) | Self::File(word) = &mut item {
                word.sources = vec![index];
            }
            item
        })
    }

    /// What a copy costs, in bytes.
    pub fn weight(&self) -> usize {
        let parts = match self {
            Self::Text(word) | Self::File(word) => return word.weight(),
            Self::Boolean(_) => 0,
            Self::Block(block) => block.text.len(),
            Self::Table(entries) => entries.iter().map(|it| it.0.len() + it.1.weight()).sum(),
            Self::List(items) => items.iter().map(Self::weight).sum(),
        };
        size_of::<Self>() + parts
    }
}

fn obscured(word: &Word) -> Word {
    let mut unknown = word.with_text(UNKNOWN.encode_utf8(&mut [0; 4]));
    unknown.glob = false;
    unknown
}
