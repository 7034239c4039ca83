//! Serves a list of policies through the guest contract.

use std::marker::PhantomData;

use crate::__private::bindings::exports::hookbox::hook::policies::Guest;
use crate::argument_check::check_arguments;
use crate::parsed_call::ParsedCall;
use crate::{Description, Event, EventKind, Policy, SettingsError, Verdict, settings, wit};

/// Makes these policies the crate's component: `hookbox_sdk::export!(NoProdDb, UsePnpm);`.
///
/// Use it once, in a crate whose `crate-type` has `cdylib`. It exports nothing unless the target is
/// WebAssembly, so the crate's tests run natively.
#[macro_export]
macro_rules! export {
    ($($policy:ty),+ $(,)?) => {
        #[doc(hidden)]
        pub struct HookboxPolicies;

        const _: () = {
            impl $crate::__private::Exports for HookboxPolicies {
                const ENTRIES: &[$crate::__private::Entry] =
                    &[$($crate::__private::Entry::of::<$policy>()),+];
            }

            // Keeps the policies from counting as dead code in a native build.
            let _ = <HookboxPolicies as $crate::__private::Exports>::ENTRIES;

            #[cfg(target_arch = "wasm32")]
            type HookboxComponent = $crate::__private::Component<HookboxPolicies>;

            #[cfg(target_arch = "wasm32")]
            $crate::__private::bindings::export_component!(
                HookboxComponent with_types_in $crate::__private::bindings
            );
        };
    };
}

/// One policy, with its type erased.
pub struct Entry {
    description: Description,
    is_internal: bool,
    warm_up: fn(),
    check: fn(&str) -> Result<(), String>,
    judge: fn(&str, &Event) -> Result<Judgement, SettingsError>,
}

struct Judgement {
    verdict: Verdict,
    reads_content: bool,
}

impl Entry {
    /// The entry for `P`.
    pub const fn of<P: Policy>() -> Self {
        Self {
            description: P::DESCRIPTION,
            is_internal: P::IS_INTERNAL,
            warm_up: P::warm_up,
            check: |json| {
                let policy = settings::parse::<P>(json).map_err(|error| error.to_string())?;
                policy.check_settings()
            },
            judge: |json, event| {
                let policy = settings::parse::<P>(json)?;
                Ok(Judgement {
                    verdict: policy.judge(event),
                    reads_content: policy.reads_content(event),
                })
            },
        }
    }

    fn answer(&self, settings: &str, event: &Event) -> Result<wit::Output, String> {
        let Judgement {
            verdict,
            reads_content,
        } = (self.judge)(settings, event).map_err(|error| error.to_string())?;
        let is_before_call = matches!(
            event.kind(),
            EventKind::PreToolUse | EventKind::PermissionRequest
        );
        // A policy that raises no objection may only have been unable to see the call.
        if is_before_call && verdict.reason().is_none() {
            match &event.parsed {
                Some(parsed) => parsed.argument_check.clone()?,
                None => check_arguments(event)?,
            }
        }
        verdict.into_wit(event, reads_content)
    }
}

/// The policies that a crate exports.
pub trait Exports {
    /// In the order in which [`export!`] names them.
    const ENTRIES: &[Entry];
}

/// The contract's functions, for the policies of `E`.
pub struct Component<E>(PhantomData<E>);

impl<E: Exports> Guest for Component<E> {
    fn describe() -> Vec<wit::Description> {
        E::ENTRIES
            .iter()
            .filter(|entry| !entry.is_internal)
            .map(|entry| entry.description.to_wit())
            .collect()
    }

    fn warm_up() {
        for entry in E::ENTRIES {
            (entry.warm_up)();
        }
    }

    fn check(policy: Option<String>, settings: String) -> Result<(), String> {
        let entry = select(E::ENTRIES, policy.as_deref())?;
        (entry.check)(&settings)
    }

    fn judge(
        policy: Option<String>,
        settings: String,
        input: wit::Input,
    ) -> Result<wit::Output, String> {
        select(E::ENTRIES, policy.as_deref())?.answer(&settings, &event_of(input))
    }
}

/// An event whose tool call is parsed once, for several policies.
pub struct SharedCall(Event);

impl SharedCall {
    /// Parses the call.
    pub fn read(input: wit::Input) -> Self {
        let mut event = event_of(input);
        event.parsed = Some(Box::new(ParsedCall::of(&event)));
        Self(event)
    }

    /// Answers as the contract's `judge` would, with this `state` in the input.
    pub fn judge<E: Exports>(
        &mut self,
        policy: Option<&str>,
        settings: &str,
        state: Option<String>,
    ) -> Result<wit::Output, String> {
        let entry = select(E::ENTRIES, policy)?;
        self.0.input.state = state;
        let answer = entry.answer(settings, &self.0);
        self.0.input.state = None;
        answer
    }
}

fn event_of(input: wit::Input) -> Event {
    Event {
        input,
        // Outside the sandbox there is no hookbox to ask.
        sample_facts: cfg!(not(target_arch = "wasm32")).then(Box::default),
        parsed: None,
    }
}

fn select<'a>(entries: &'a [Entry], name: Option<&str>) -> Result<&'a Entry, String> {
    let names = || {
        let listed = entries.iter().filter(|entry| !entry.is_internal);
        let names: Vec<_> = listed.map(|entry| entry.description.name).collect();
        names.join(", ")
    };
    match (name, entries) {
        (None, [only]) => Ok(only),
        (None, _) => Err(format!(
            "set `policy` to one of this component's policies: {}",
            names()
        )),
        (Some(name), _) => entries
            .iter()
            .find(|entry| entry.description.name == name)
            .ok_or_else(|| format!("no policy is named `{name}`; there are: {}", names())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(serde::Deserialize)]
    struct Quiet;

    impl Policy for Quiet {
        const DESCRIPTION: Description = Description::new("quiet", "Passes");

        fn judge(&self, _: &Event) -> Verdict {
            Verdict::pass()
        }
    }

    #[derive(serde::Deserialize)]
    struct Refuse {
        reason: String,
    }

    impl Policy for Refuse {
        const DESCRIPTION: Description = Description::new("refuse", "Blocks")
            .events(&[EventKind::Stop])
            .needs_env(&["CI"]);

        fn judge(&self, _: &Event) -> Verdict {
            Verdict::block(&self.reason).rule("always")
        }
    }

    struct Both;

    impl Exports for Both {
        const ENTRIES: &[Entry] = &[Entry::of::<Quiet>(), Entry::of::<Refuse>()];
    }

    #[test]
    fn the_named_policy_judges_with_its_settings() {
        let (name, settings) = (Some("refuse".into()), r#"{"reason":"no"}"#.into());
        let output = Component::<Both>::judge(name, settings, Event::bash("ls").input).unwrap();
        assert!(matches!(output.decision, wit::Decision::Block(reason) if reason == "no"));
        assert_eq!(output.rule.as_deref(), Some("always"));
    }

    #[test]
    fn a_call_that_cannot_be_read_fails_instead_of_passing() {
        let call = Event::tool("Bash", json!({"command": ["git", "push", "--force"]}));
        let judge =
            |event: Event| Component::<Both>::judge(Some("quiet".into()), "{}".into(), event.input);
        assert_eq!(
            judge(call.clone()).unwrap_err(),
            "cannot read this call of `Bash`: `command` is not a string"
        );
        assert!(judge(call.with_kind(EventKind::PostToolUse)).is_ok());
    }

    #[test]
    fn a_missing_or_unknown_name_lists_the_policies() {
        for name in [None, Some("quit".to_owned())] {
            let error = Component::<Both>::check(name, "{}".into()).unwrap_err();
            assert!(error.ends_with(": quiet, refuse"), "{error}");
        }
    }

    #[test]
    fn a_lone_policy_needs_no_name() {
        assert!(select(&[Entry::of::<Quiet>()], None).is_ok());
    }

    #[test]
    fn descriptions_use_the_names_of_a_configuration() {
        let described = Component::<Both>::describe();
        assert_eq!(described[0].events, ["PreToolUse"]);
        assert_eq!(described[1].events, ["Stop"]);
        assert_eq!(described[1].needs.env, ["CI"]);
    }
}
