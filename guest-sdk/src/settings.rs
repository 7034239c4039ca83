//! Reads a policy from its `settings`, so strictly that a typo cannot weaken it.

use std::fmt;

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

/// What is wrong with a policy's settings. Its text names the setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsError(String);

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingsError {}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, SettingsError> {
    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path<'_>| {
        // `?` is how the path shows an `Option` or a newtype.
        unknown.get_or_insert_with(|| path.to_string().replace("?.", ""));
    };
    let mut json = serde_json::Deserializer::from_str(json);
    let json = serde_ignored::Deserializer::new(&mut json, &mut note_unknown);
    let (parsed, fields) = match T::deserialize(TypeProbe) {
        Ok(unit) => (read(json).map(|NoSettings {}| unit), Some(&[][..])),
        Err(Fields(fields)) => (read(json), fields),
    };
    // A misspelled setting is also a missing one, and the misspelling is the better clue.
    match unknown {
        Some(name) => Err(unknown_setting(&name, fields)),
        None => parsed,
    }
}

fn read<'de, T: DeserializeOwned>(
    json: impl Deserializer<'de, Error = serde_json::Error>,
) -> Result<T, SettingsError> {
    serde_path_to_error::deserialize(json).map_err(|error| invalid_setting(&error))
}

fn invalid_setting(error: &serde_path_to_error::Error<serde_json::Error>) -> SettingsError {
    // The position is in JSON that hookbox wrote, not in the user's file.
    let text = error.inner().to_string();
    let cause = text
        .rsplit_once(" at line ")
        .map_or(&*text, |(cause, _)| cause)
        .replace(
            "expected a sequence",
            r#"expected a list, as in ["a", "b"]"#,
        );
    SettingsError(match error.path().iter().next() {
        Some(_) => format!("setting `{}`: {cause}", error.path()),
        None => format!("settings: {cause}"),
    })
}

fn unknown_setting(name: &str, fields: Option<&[&str]>) -> SettingsError {
    SettingsError(match fields {
        Some([]) => format!("unknown setting `{name}`: this policy has no settings"),
        Some(fields) if !name.contains('.') => {
            format!(
                "unknown setting `{name}`: the settings are `{}`",
                fields.join("`, `")
            )
        }
        _ => format!("unknown setting `{name}`"),
    })
}

#[derive(serde::Deserialize)]
#[serde(expecting = "a table")]
struct NoSettings {}

/// A deserializer that finds out a type's shape. It succeeds only for a unit struct, which serde
/// would not read from `{}`. For any other struct it fails with the names of the fields.
struct TypeProbe;

#[derive(Debug)]
struct Fields(Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for TypeProbe {
    type Error = Fields;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fields> {
        Err(Fields(None))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fields> {
        visitor.visit_unit()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Fields> {
        Err(Fields(Some(fields)))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not a unit struct")
    }
}

impl std::error::Error for Fields {}

impl de::Error for Fields {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    struct Unit;

    #[derive(Debug, Deserialize, PartialEq)]
    struct Typed {
        hosts: Vec<String>,
        limits: Option<Limits>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    struct Limits {
        rows: Option<u32>,
    }

    fn error<T: DeserializeOwned + fmt::Debug>(json: &str) -> String {
        parse::<T>(json).unwrap_err().to_string()
    }

    #[test]
    fn a_unit_struct_takes_an_empty_table_and_nothing_else() {
        assert_eq!(parse("{}"), Ok(Unit));
        assert_eq!(
            error::<Unit>(r#"{"x":1}"#),
            "unknown setting `x`: this policy has no settings"
        );
    }

    #[test]
    fn settings_fill_the_fields() {
        assert_eq!(
            parse(r#"{"hosts":["a"]}"#),
            Ok(Typed {
                hosts: vec!["a".into()],
                limits: None
            })
        );
    }

    #[test]
    fn each_mistake_names_its_setting() {
        for (json, expected) in [
            (
                r#"{"host":["a"]}"#,
                "unknown setting `host`: the settings are `hosts`, `limits`",
            ),
            (
                r#"{"hosts":[],"limits":{"row":1}}"#,
                "unknown setting `limits.row`",
            ),
            (
                r#"{"hosts":["a",1]}"#,
                "setting `hosts[1]`: invalid type: integer `1`, expected a string",
            ),
            ("{}", "settings: missing field `hosts`"),
        ] {
            assert_eq!(error::<Typed>(json), expected);
        }
    }
}
