use serde::Deserialize;

use super::*;
use crate::diagnostic::{ConfigError, ConfigErrorKind};

#[derive(Debug, PartialEq, Deserialize)]
struct Example {
    timeout: u64,
    names: Option<Vec<String>>,
}

fn read(text: &str, format: Format) -> Result<Example, ConfigError> {
    let document = Document::new("file".into(), text.into(), format);
    let root = document.parse()?;
    decode::strict("file", &root).map_err(|error| document.error(error))
}

#[test]
fn both_formats_decode_alike() {
    let toml = read("timeout = 0x10\r\nnames = ['é']", Format::Toml).unwrap();
    let json = read(r#"{"timeout": 16, "names": ["\u00e9"]}"#, Format::Json).unwrap();
    assert_eq!(toml, json);
    assert_eq!(toml.timeout, 16);
}

#[test]
fn a_wrong_value_is_reported_on_its_own_line() {
    for (text, format) in [
        ("timeout = 1\nnames = [\n2]", Format::Toml),
        ("{\"timeout\": 1,\n\"names\": [\n2]}", Format::Json),
    ] {
        let error = read(text, format).unwrap_err();
        assert_eq!(error.kind(), ConfigErrorKind::Invalid);
        assert_eq!(
            error.to_string(),
            "file:3: `names` must be text in quotes, not 2"
        );
    }
}

#[test]
fn a_misspelled_key_is_reported_in_place_of_the_missing_one() {
    let error = read("\ntimout = 1", Format::Toml).unwrap_err();
    assert_eq!(
        error.to_string(),
        "file:2: unknown key `timout`: did you mean `timeout`?"
    );
}

#[test]
fn a_syntax_error_has_its_line_and_a_hint() {
    for (text, format, hint) in [
        ("{\n// why\n}", Format::Json, "JSON has no comments"),
        ("{\n'a': 1}", Format::Json, "double quotes"),
        ("a = 1\nb = “x”", Format::Toml, "curly quotes"),
    ] {
        let error = read(text, format).unwrap_err();
        assert_eq!(
            (error.kind(), error.line()),
            (ConfigErrorKind::Syntax, Some(2))
        );
        assert!(error.to_string().contains(hint), "{error}");
    }
}
