//! The view: what a call would do, as policies see it.
//!
//! Shell text is parsed only inside the sandbox, so this asks the built-in component.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::protocol::Grants;
use crate::sandbox::{Call, Guest, GuestReply};

/// The built-in component's policy that answers with the view. It is not listed among the packs.
const POLICY: &str = "view";

/// In any of its texts, U+FFFD stands for a part that is not known before the call runs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct View {
    pub commands: Vec<Command>,
    pub files: Vec<File>,
    /// Why the two lists may be incomplete.
    pub unreadable: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Command {
    pub program: String,
    pub args: Vec<String>,
    /// The variables that the call sets for it.
    pub env: BTreeMap<String, String>,
    pub dir: String,
    pub unknown: UnknownWords,
    /// It hands its arguments to commands that are listed too, as `sudo` does.
    pub wrapper: bool,
    /// It runs on another machine, or in a container.
    pub remote: bool,
}

/// Which words of a command have an unknown part.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct UnknownWords {
    pub program: bool,
    /// Positions in `args`, from 0.
    pub args: Vec<usize>,
    /// Names in `env`.
    pub env: Vec<String>,
    pub dir: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct File {
    pub path: String,
    /// `read`, `write`, `delete`, `move` or `permissions`.
    pub access: String,
    pub unknown: bool,
    pub glob: bool,
    pub recursive: bool,
    pub remote: bool,
}

impl View {
    /// The view of the event in `call`. `packs` is the built-in component. Of the call's settings
    /// only `wrappers` may be set, and its policy, grants and state are not used.
    ///
    /// The error says why there is no view at all.
    pub async fn of(packs: &Guest, call: Call<'_>) -> Result<Self, String> {
        let call = Call {
            policy: Some(POLICY),
            grants: &Grants::default(),
            state: None,
            ..call
        };
        match packs.judge(call).await.answer {
            Ok(GuestReply::Typed(reply)) => {
                serde_json::from_str(&reply.context.unwrap_or_default())
                    .map_err(|error| error.to_string())
            }
            Ok(GuestReply::Process(_)) => Err("this is not the built-in component".into()),
            Err(failure) => Err(failure.to_string()),
        }
    }

    /// What stands in for a view that could not be made.
    pub fn missing(cause: String) -> Self {
        Self {
            unreadable: Some(cause),
            ..Self::default()
        }
    }
}
