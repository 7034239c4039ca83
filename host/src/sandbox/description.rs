//! What a component says about itself.

use serde::Serialize;

use crate::protocol::Grants;

/// What a component holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    Policies(Vec<Description>),
    /// A plain WASI command, which cannot describe itself.
    Command,
}

/// One policy. Every text is the component's own, so none can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Description {
    pub name: String,
    pub summary: String,
    /// Names as in a configuration. This version may not know them all.
    pub events: Vec<String>,
    pub matcher: Option<String>,
    pub needs: Grants,
}
