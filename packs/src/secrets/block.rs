//! `block-secrets`

use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};

use super::keys::{self, Key};
use super::{Rule, non_empty_prefixes};
use crate::action::Action;
use crate::catalog::pack;
use crate::guard;

pack! {
    /// Stops a prompt that has a key in it before it reaches the model.
    #[derive(Default)]
    pub struct BlockSecrets {
        /// What every rule does. A prompt cannot be asked about, so "ask" blocks.
        action: Option<Action>,
        /// Rules that are switched off.
        disable: Vec<Rule>,
        /// The prefixes of your own keys. At least 16 characters must follow one.
        #[serde(deserialize_with = "non_empty_prefixes")]
        prefixes: Vec<String>,
    }
    rules = Rule::INFO;
}

impl Policy for BlockSecrets {
    const DESCRIPTION: Description =
        Description::new("block-secrets", "Stops a prompt that has a key in it")
            .events(&[EventKind::UserPromptSubmit]);

    fn judge(&self, event: &Event) -> Verdict {
        let prompt = event.user_prompt().unwrap_or_default();
        let mut secrets = keys::find(prompt, &self.prefixes);
        let Some(Key { place, rule }) = secrets.find(|key| !self.disable.contains(&key.rule))
        else {
            return Verdict::pass();
        };
        let line = prompt[..place.start].matches('\n').count() + 1;
        let what = format!("Line {line} of the prompt seems to hold {}.", rule.kind());
        let verdict = match self.action.unwrap_or(Action::Block) {
            Action::Block | Action::Ask => Verdict::block(format!(
                "{what} The prompt was not sent. Keep the secret in an environment variable or a \
                 file, and name that instead."
            )),
            Action::Warn => Verdict::pass().warning(format!("{what} If so, replace it.")),
        };
        verdict.rule(guard::name(rule))
    }
}
