//! Telling the audit log what a person has decided about hooks.

use super::loaded::LoadedHooks;
use crate::audit::{Action, ActionName, AffectedHook, HookChange};
use crate::trust::{Change, ReviewedHook};

impl LoadedHooks {
    /// Logs an action that has taken effect. A failure to do so is reported to the user.
    pub(in crate::manage) fn log(&self, action: Action) {
        self.host.log_action(&self.config, action);
    }

    /// Logs committed `changes`, if there are any. Enabling a hook that was not disabled is none.
    pub(in crate::manage) fn log_changes(
        &self,
        name: ActionName,
        changes: &[(&ReviewedHook, Change)],
    ) {
        let mut action = Action::new(name);
        for (reviewed, change) in changes {
            let (change, digest) = match change {
                Change::Enable if reviewed.pause.is_none() => continue,
                Change::Approve(bytes) => {
                    (HookChange::Approved, bytes.as_ref().map(|it| it.digest))
                }
                Change::Retire => (HookChange::Removed, None),
                Change::Enable => (HookChange::Enabled, None),
                Change::Disable(None) => (HookChange::Disabled, None),
                Change::Disable(Some(end)) => {
                    action = action.with_end(*end);
                    (HookChange::Disabled, None)
                }
            };
            action.hooks.push(AffectedHook {
                digest,
                ..AffectedHook::new(&reviewed.hook, change)
            });
        }
        if !action.hooks.is_empty() {
            self.log(action);
        }
    }
}
