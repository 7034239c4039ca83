//! A rule as hookbox sends it. hookbox has checked it on loading.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// Patterns, of which any one suffices.
pub(super) type Patterns = OneOrMany<String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Rule {
    pub name: String,
    pub command: Patterns,
    pub read: Patterns,
    pub write: Patterns,
    pub tool: Patterns,
    pub prompt: Patterns,
    pub when: OneOrMany<Conditions>,
    pub unless: OneOrMany<Conditions>,
    pub action: Action,
    /// More flags that an `allow` rule lets a command have.
    pub flags: Patterns,
    #[serde(rename = "match")]
    pub must_match: OneOrMany<String>,
    #[serde(rename = "no_match")]
    pub must_not_match: OneOrMany<String>,
    /// Another rule's `after` names it, though that rule may not be among these.
    remember: bool,
    observe: bool,
    mode: Option<String>,
    /// The keys that only concern the host, such as `reason`.
    #[serde(flatten)]
    _others: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    #[default]
    Block,
    Ask,
    Warn,
    Context,
    Log,
    Allow,
}

/// One table of `when` or `unless`. All that it names must hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Conditions {
    pub branch: Patterns,
    pub dir: Patterns,
    pub env: BTreeMap<String, Patterns>,
    pub option: BTreeMap<String, Patterns>,
    pub exists: Option<bool>,
    pub content: Patterns,
    pub input: BTreeMap<String, Field>,
    pub agent: Patterns,
    pub after: Patterns,
}

/// What `input` asks of a field. TOML reads an unquoted `a.b` as one table inside another.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Field {
    Text(Patterns),
    Table(BTreeMap<String, Field>),
}

impl Rule {
    pub fn observes(&self) -> bool {
        self.observe || self.mode.as_deref() == Some("observe")
    }

    /// Whether a match keeps the call from running as it is.
    pub fn refuses(&self) -> bool {
        matches!(self.action, Action::Block | Action::Ask)
    }

    pub fn has_paths(&self) -> bool {
        !self.read.is_empty() || !self.write.is_empty()
    }

    /// The rules whose matches it needs to be remembered.
    pub fn awaited(&self) -> impl Iterator<Item = &str> {
        let named = self.conditions().flat_map(|it| it.after.iter());
        named
            .chain(self.remember.then_some(&self.name))
            .map(String::as_str)
    }

    pub fn regexes(&self) -> Vec<&String> {
        let mut regexes: Vec<_> = self.prompt.iter().collect();
        let mut fields = Vec::new();
        for table in self.conditions() {
            regexes.extend(table.content.iter());
            fields.extend(table.input.values());
        }
        while let Some(field) = fields.pop() {
            match field {
                Field::Text(patterns) => regexes.extend(patterns.iter()),
                Field::Table(inner) => fields.extend(inner.values()),
            }
        }
        regexes
    }

    fn conditions(&self) -> impl Iterator<Item = &Conditions> {
        self.when.iter().chain(self.unless.iter())
    }
}

/// A list, which may be written as its only item.
#[derive(Debug, Default)]
pub(super) struct OneOrMany<T>(Vec<T>);

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

// `#[serde(untagged)]` would copy each value first, and this is read for every call.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Items(PhantomData)).map(Self)
    }
}

struct Items<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a table or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(table))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}
