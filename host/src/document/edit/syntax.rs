//! The forms of JSON that agents read.

use std::borrow::Cow;

use super::script::Script;
use crate::document::comments::{without_comments, without_comments_and_trailing_commas};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// TOML or plain JSON, as the file's name says.
    Standard,
    Comments,
    CommentsAndTrailingCommas,
    /// One JSON object in a script that hookbox has written.
    InScript,
}

impl Syntax {
    /// `text` with spaces in place of whatever plain JSON does not allow.
    pub(super) fn to_standard(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Standard | Self::InScript => text.into(),
            Self::Comments => without_comments(text).into(),
            Self::CommentsAndTrailingCommas => without_comments_and_trailing_commas(text).into(),
        }
    }

    /// The code in a file's `text`, and the part that holds its value.
    pub(super) fn split_off_script(self, text: String) -> Result<(Script, String), &'static str> {
        if self != Self::InScript || text.trim().is_empty() {
            return Ok((Script::default(), text));
        }
        let (script, json) = Script::split(&text)
            .ok_or("it is not the script that hookbox writes there: rename it or delete it")?;
        Ok((script, json.to_owned()))
    }
}
