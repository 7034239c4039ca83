//! The key `requires`: the oldest hookbox that can read a layer.

use semver::Version;

use crate::diagnostic::ConfigError;
use crate::document::{Document, Node, SpannedError};
use crate::text::excerpt;

pub(crate) const KEY: &str = "requires";

const THIS_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The error for a file that needs a newer hookbox. It explains whatever else seems wrong there.
pub(crate) fn unmet(document: &Document, root: &Node<'_>) -> Option<ConfigError> {
    let field = root.fields().iter().find(|field| field.name == KEY)?;
    let written = field.node.text()?;
    is_newer(&parse(written)?, THIS_VERSION).then(|| {
        let message = format!(
            "this layer requires hookbox {} or later, and this is hookbox {THIS_VERSION}: \
             upgrade hookbox",
            excerpt(written, 64)
        );
        document.error(SpannedError::new(field.at, message))
    })
}

/// Fails unless the value is a version.
pub(crate) fn check_value(node: &Node<'_>) -> Result<(), SpannedError> {
    // TOML would read 0.10 without quotes as the number 0.1.
    match node.text().and_then(parse) {
        Some(_) => Ok(()),
        None => Err(SpannedError::new(
            node.at,
            format!("`{KEY}` must be the oldest version that will do, in quotes, such as \"0.2\""),
        )),
    }
}

/// Reads `1`, `0.2` or `0.2.1`.
fn parse(text: &str) -> Option<Version> {
    ["", ".0", ".0.0"]
        .iter()
        .find_map(|rest| Version::parse(&format!("{text}{rest}")).ok())
}

/// A pre-release counts as the release that it leads to, whose keys it has.
fn is_newer(required: &Version, running: &str) -> bool {
    let numbers = |version: &Version| (version.major, version.minor, version.patch);
    Version::parse(running).is_ok_and(|running| numbers(required) > numbers(&running))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for (required, running, expected) in [
            ("0.2", "0.2.0", false),
            ("0.2", "1.0.0", false),
            ("0.2", "0.2.0-rc.1", false),
            ("0.9", "0.10.0", false),
            ("0.10", "0.9.0", true),
            ("0.2.1", "0.2.0", true),
            ("1", "0.2.0", true),
        ] {
            let found = is_newer(&parse(required).unwrap(), running);
            assert_eq!(found, expected, "{required} with {running}");
        }
    }
}
