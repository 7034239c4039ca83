//! What a component says about itself.

use serde::Serialize;

#[cfg(feature = "cli")]
use crate::protocol::EventKind;
use crate::protocol::Grants;

/// What a component holds.
#[cfg(feature = "cli")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    Policies(Vec<Description>),
    /// A plain WASI command, which cannot describe itself.
    Command,
}

#[cfg(feature = "cli")]
impl Contents {
    /// What `policy` says of itself, or the only policy.
    pub fn description(&self, policy: Option<&str>) -> Option<&Description> {
        match (self, policy) {
            (Self::Policies(all), Some(name)) => all.iter().find(|it| it.name == name),
            (Self::Policies(all), None) if all.len() == 1 => all.first(),
            _ => None,
        }
    }

    /// A warning, if `policy` says that it is for other events than `event`.
    pub fn event_mismatch(&self, policy: Option<&str>, event: EventKind) -> Option<String> {
        let Description { name, events, .. } = self.description(policy)?;
        let mut described = events.iter().filter_map(|name| EventKind::from_name(name));
        (!events.is_empty() && !described.any(|it| it.runs_on(event) || event.runs_on(it)))
            .then(|| format!("{name} is made for {}, not for {event}", events.join(", ")))
    }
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
