//! Which hooks a signature can approve: those that can do no more than refuse and advise.

use crate::config::{Action, Hook};
use crate::protocol::Grants;
use crate::trust::format::ApprovedVersion;

/// Why only a person can approve `hook`. `None` if a signature can.
pub(crate) fn needs_person(hook: &Hook) -> Option<String> {
    let Some(wasm) = hook.wasm() else {
        return Some("it has no sandbox".into());
    };
    if hook.is_allow_rule() {
        return Some("it is an `allow` rule".into());
    }
    let grant = beyond_signatures(&wasm.grants).iter().next()?;
    Some(format!("it has the grant `{}`", grant.to_flag()))
}

/// As [`needs_person`], for an entry in the store. What this release does not know counts.
pub(super) fn needed_person(version: &ApprovedVersion) -> bool {
    if version.definition.is_rule() {
        let rule = version.definition.rule();
        return rule.is_none_or(|rule| rule.action == Action::Allow);
    }
    let Some(grants) = version.definition.handler.get("grants") else {
        return !version.is_component();
    };
    let grants = serde_json::from_value::<Grants>(grants.clone());
    !grants.is_ok_and(|grants| beyond_signatures(&grants) == Grants::default())
}

/// Names what a signature may give, so that a new grant needs a person until it is listed here.
fn beyond_signatures(grants: &Grants) -> Grants {
    Grants {
        clock: false,
        facts: false,
        state: false,
        ..grants.clone()
    }
}
