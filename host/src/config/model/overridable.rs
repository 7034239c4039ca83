//! Which hooks `hookbox allow` can pass, and the built-in guard that keeps it for people.

use std::sync::LazyLock;

use serde_json::{Map, json};

use crate::config::parse::resolve::resolve;
use crate::config::{Definition, HandlerEntry, Hook, Matcher, Owner, Source, Trust, WasmEntry};
use crate::diagnostic::Origin;
use crate::protocol::EventKind;

/// The commands of hookbox that no agent may run, whichever packs are on.
pub(crate) const PERSON_ONLY_COMMANDS: [&str; 2] = ["allow", "sign"];

const PERSON_ONLY_KEY: &str = "built-in:person-only";

impl Hook {
    /// The guard that refuses [`PERSON_ONLY_COMMANDS`]: `protect-hooks`, with nothing else to do.
    pub(crate) fn person_only() -> &'static Self {
        static HOOK: LazyLock<Hook> = LazyLock::new(|| {
            let other_rules = json!(["hookbox-config", "hookbox-state", "agent-config"]);
            let definition = Definition {
                event: EventKind::PreToolUse,
                matcher: None,
                handler: HandlerEntry::Wasm(WasmEntry {
                    pack: Some("protect-hooks".into()),
                    settings: Map::from_iter([
                        ("commands".into(), json!(PERSON_ONLY_COMMANDS)),
                        ("disable".into(), other_rules),
                    ]),
                    ..WasmEntry::default()
                }),
            };
            let (matcher, origin) = (Matcher::default(), Origin::new("built into hookbox"));
            let resolved = resolve(definition, matcher, origin, Source::Managed, Owner::Other);
            Hook {
                key: PERSON_ONLY_KEY.into(),
                ..resolved.expect("the entry above is valid").hook
            }
        });
        &HOOK
    }

    /// Why `hookbox allow` cannot pass this hook. `None` if it can.
    pub(crate) fn why_not_overridable(&self) -> Option<String> {
        if self.key == PERSON_ONLY_KEY {
            return Some(
                "an agent may never run `hookbox allow` or `hookbox sign`: run it yourself".into(),
            );
        }
        let is_overridable = match self.definition.as_ref().map(|it| &it.handler) {
            Some(HandlerEntry::Command(entry)) => entry.overridable,
            Some(HandlerEntry::McpTool(entry)) => entry.overridable,
            Some(HandlerEntry::Wasm(entry)) => entry.overridable,
            Some(HandlerEntry::Rule(entry)) => entry.overridable,
            None => false,
        };
        (self.trust == Trust::Managed && !is_overridable).then(|| {
            format!(
                "it cannot pass the managed guard `{}` ({}), which does not have \
                 `overridable = true`: ask your administrator",
                self.name(),
                self.origin
            )
        })
    }
}
