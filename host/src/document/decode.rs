//! From a tree to typed values, with errors that name the key, its line and what belongs there.

use std::cell::RefCell;
use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};

use super::tree::{Field, Node, Shape, SpannedError};
use crate::text;
use crate::text::excerpt;

/// A key that its table does not have. The caller decides whether that is an error.
pub(crate) struct UnknownKey<'n> {
    pub field: &'n Field<'n>,
    pub valid: &'static [&'static str],
}

impl UnknownKey<'_> {
    /// The valid key that this one is probably a misspelling of.
    pub fn suggestion(&self) -> Option<&'static str> {
        text::did_you_mean(&self.field.name, self.valid.iter().copied())
    }

    pub fn error(&self) -> SpannedError {
        let message = text::unknown_name("key", &self.field.name, self.valid);
        SpannedError::new(self.field.at, message)
    }
}

/// Reads `node`, which is the value of `key`. Unknown keys go to `unknown_keys`.
pub(crate) fn decode<'n, T: DeserializeOwned>(
    key: &'n str,
    node: &'n Node<'n>,
    unknown_keys: &mut Vec<UnknownKey<'n>>,
) -> Result<T, SpannedError> {
    decode_only(None, key, node, unknown_keys)
}

/// As [`decode`], for a table that may have only some of `T`'s keys. The others count as unknown.
pub(crate) fn decode_only<'n, T: DeserializeOwned>(
    only_keys: Option<&'static [&'static str]>,
    key: &'n str,
    node: &'n Node<'n>,
    unknown_keys: &mut Vec<UnknownKey<'n>>,
) -> Result<T, SpannedError> {
    let unknown_keys = RefCell::new(unknown_keys);
    let decoder = Decoder {
        key,
        node,
        only_keys,
        unknown_keys: &unknown_keys,
    };
    decoder.with_position(T::deserialize(decoder))
}

/// Reads `node` and ignores unknown keys, as Codex does.
pub(crate) fn lenient<T: DeserializeOwned>(key: &str, node: &Node<'_>) -> Result<T, SpannedError> {
    decode(key, node, &mut Vec::new())
}

/// Reads `node` and refuses unknown keys.
pub(crate) fn strict<T: DeserializeOwned>(key: &str, node: &Node<'_>) -> Result<T, SpannedError> {
    let mut unknown_keys = Vec::new();
    let value = decode(key, node, &mut unknown_keys);
    // A misspelled key explains a missing one.
    unknown_keys
        .first()
        .map_or(value, |unknown| Err(unknown.error()))
}

/// Says that the value of `key` is not what `expected` describes.
pub(crate) fn mismatch(key: &str, node: &Node<'_>, expected: &str) -> SpannedError {
    let found = match &node.value {
        Shape::Null => "null".into(),
        Shape::Bool(flag) => flag.to_string(),
        Shape::Number(number) => excerpt(number, 32),
        Shape::Text(text) => format!("the text {:?}", excerpt(text, 32)),
        Shape::List(_) => "a list".into(),
        Shape::Table(_) => "a table".into(),
    };
    SpannedError::new(node.at, format!("`{key}` must be {expected}, not {found}"))
}

#[derive(Clone, Copy)]
struct Decoder<'n, 's, 'v> {
    key: &'n str,
    node: &'n Node<'n>,
    only_keys: Option<&'static [&'static str]>,
    unknown_keys: &'s RefCell<&'v mut Vec<UnknownKey<'n>>>,
}

impl<'n> Decoder<'n, '_, '_> {
    /// Gives this node's position to an error that has none yet.
    fn with_position<T>(self, result: Result<T, SpannedError>) -> Result<T, SpannedError> {
        result.map_err(|error| SpannedError {
            at: error.at.or(Some(self.node.at)),
            ..error
        })
    }

    fn mismatch(self, expected: &str) -> SpannedError {
        mismatch(self.key, self.node, expected)
    }

    fn number<T: std::str::FromStr>(self) -> Option<T> {
        match &self.node.value {
            Shape::Number(number) => number.parse().ok(),
            _ => None,
        }
    }

    fn table<'de, V: Visitor<'de>>(
        self,
        mut wanted: impl FnMut(&'n Field<'n>) -> bool,
        visitor: V,
    ) -> Result<V::Value, SpannedError> {
        let Shape::Table(fields) = &self.node.value else {
            return Err(self.mismatch("a table"));
        };
        let fields = fields.iter().filter(|field| wanted(field)).map(|field| {
            let (key, node) = (&*field.name, &field.node);
            (
                key,
                Self {
                    key,
                    node,
                    only_keys: None,
                    ..self
                },
            )
        });
        self.with_position(visitor.visit_map(MapDeserializer::new(fields)))
    }
}

impl<'de> de::Deserializer<'de> for Decoder<'_, '_, '_> {
    type Error = SpannedError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        self.with_position(match &self.node.value {
            Shape::Null => visitor.visit_unit(),
            Shape::Bool(flag) => visitor.visit_bool(*flag),
            Shape::Text(text) => visitor.visit_str(text),
            Shape::List(_) => self.deserialize_seq(visitor),
            Shape::Table(_) => self.deserialize_map(visitor),
            Shape::Number(_) => match (self.number(), self.number()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                (None, Some(signed)) => visitor.visit_i64(signed),
                (None, None) => self.deserialize_f64(visitor),
            },
        })
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        match self.node.value {
            Shape::Bool(flag) => visitor.visit_bool(flag),
            _ => Err(self.mismatch("true or false")),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        let number = self.number();
        let number = number.ok_or_else(|| self.mismatch("a whole number from 0 up"))?;
        self.with_position(visitor.visit_u64(number))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        let number = self.number().filter(|number: &f64| number.is_finite());
        visitor.visit_f64(number.ok_or_else(|| self.mismatch("a number"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        let text = self.node.text();
        visitor.visit_str(text.ok_or_else(|| self.mismatch("text in quotes"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        self.with_position(match self.node.value {
            Shape::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        let Shape::List(items) = &self.node.value else {
            return Err(self.mismatch("a list"));
        };
        let items = items.iter().map(|node| Self { node, ..self });
        self.with_position(visitor.visit_seq(SeqDeserializer::new(items)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SpannedError> {
        self.table(|_| true, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        valid: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, SpannedError> {
        let valid = self.only_keys.unwrap_or(valid);
        let known = |field: &Field<'_>| valid.contains(&&*field.name);
        let unknown_keys = self.node.fields().iter().filter(|field| !known(field));
        self.unknown_keys
            .borrow_mut()
            .extend(unknown_keys.map(|field| UnknownKey { field, valid }));
        self.table(known, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, SpannedError> {
        match self.node.text().filter(|text| variants.contains(text)) {
            Some(variant) => visitor.visit_enum(variant.into_deserializer()),
            None => Err(self.mismatch(&format!("\"{}\"", variants.join("\" or \"")))),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, SpannedError> for Decoder<'_, '_, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl de::Error for SpannedError {
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        Self { at: None, message }
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("`{key}` is missing"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::custom(format_args!("`{key}` is given twice"))
    }
}
