//! `block-secrets`

use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Deserializer};

use crate::catalog::{pack, rule_enum};
use crate::guard::{self, Action};

const KEY_PREFIXES: &[(&str, usize, usize, &str)] = include!("../../host/assets/key_prefixes.rs");

/// No shorter word is taken for a key.
const MIN_KEY_LENGTH: usize = 17;

/// How many characters must follow a prefix from the settings.
const MIN_CUSTOM_LENGTH: usize = 16;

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

// The reason for a block repeats the rule's doc comment.
rule_enum! {
    /// A private key.
    PrivateKey: Block,
    /// An Anthropic API key.
    Anthropic: Block,
    /// An OpenAI API key.
    Openai: Block,
    /// An xAI API key.
    Xai: Block,
    /// A Groq API key.
    Groq: Block,
    /// An AWS access key.
    Aws: Block,
    /// A GitHub token.
    Github: Block,
    /// A GitLab token.
    Gitlab: Block,
    /// A Google API key or access token.
    Google: Block,
    /// A DigitalOcean token.
    DigitalOcean: Block,
    /// A Docker Hub token.
    Docker: Block,
    /// A SendGrid API key.
    Sendgrid: Block,
    /// A Shopify token.
    Shopify: Block,
    /// A Slack token.
    Slack: Block,
    /// A Stripe secret key.
    Stripe: Block,
    /// A HashiCorp Vault token.
    Vault: Block,
    /// An npm token.
    Npm: Block,
    /// A PyPI token.
    Pypi: Block,
    /// A Hugging Face token.
    HuggingFace: Block,
    /// A JSON Web Token.
    Jwt: Block,
    /// A key with one of your own prefixes.
    Custom: Block,
}

impl Rule {
    fn named(name: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<Error>::new(name)).ok()
    }

    /// The kind of secret, for the middle of a sentence.
    fn kind(self) -> String {
        let summary = Self::INFO[self as usize].summary();
        summary.trim_end_matches('.').replacen('A', "a", 1)
    }
}

fn non_empty_prefixes<'de, D: Deserializer<'de>>(settings: D) -> Result<Vec<String>, D::Error> {
    let prefixes = Vec::<String>::deserialize(settings)?;
    if prefixes.iter().any(String::is_empty) {
        return Err(serde::de::Error::custom(
            "an empty prefix would block every long word",
        ));
    }
    Ok(prefixes)
}

impl Policy for BlockSecrets {
    const DESCRIPTION: Description =
        Description::new("block-secrets", "Stops a prompt that has a key in it")
            .events(&[EventKind::UserPromptSubmit]);

    fn judge(&self, event: &Event) -> Verdict {
        let prompt = event.user_prompt().unwrap_or_default();
        let words = prompt.split(|it: char| !is_key_character(it));
        let keys = words
            .filter(|word| word.len() >= MIN_KEY_LENGTH)
            .filter_map(|word| {
                let start = word.as_ptr().addr() - prompt.as_ptr().addr();
                let (before, after) = (&prompt[..start], &prompt[start + word.len()..]);
                Some((start, self.rule_for(before, word, after)?))
            });
        let mut secrets = keys.chain(private_keys(prompt));
        let Some((start, rule)) = secrets.find(|(_, rule)| !self.disable.contains(rule)) else {
            return Verdict::pass();
        };
        let line = prompt[..start].matches('\n').count() + 1;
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

impl BlockSecrets {
    /// The rule against one word of the prompt, given the text before and after it.
    fn rule_for(&self, before: &str, word: &str, after: &str) -> Option<Rule> {
        let word = word.trim_start_matches(['_', '-']);
        let is_custom = |prefix: &String| {
            let rest = word.strip_prefix(prefix);
            rest.is_some_and(|rest| rest.len() >= MIN_CUSTOM_LENGTH)
        };
        if self.prefixes.iter().any(is_custom) {
            return Some(Rule::Custom);
        }
        if word.starts_with("eyJ") && after.starts_with(".eyJ") {
            return Some(Rule::Jwt);
        }
        match well_known_key(before, word)? {
            Rule::Aws if !is_aws_key(word.trim_end_matches(['_', '-'])) => None,
            rule => Some(rule),
        }
    }
}

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn well_known_key(before: &str, word: &str) -> Option<Rule> {
    KEY_PREFIXES.iter().find_map(|&(prefix, _, run, rule)| {
        // A dot ends a word, so a prefix such as `ya29.` stands before it. A name in code can stand
        // there too, but seldom has digits.
        let rest = if prefix.ends_with('.') {
            let is_key = before.ends_with(prefix) && word.contains(|it: char| it.is_ascii_digit());
            is_key.then_some(word)?
        } else {
            word.strip_prefix(prefix)?
        };
        let has_run = rest.split(['_', '-']).any(|it| it.len() >= run);
        has_run.then(|| Rule::named(rule))?
    })
}

fn is_aws_key(word: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    word.len() == 20 && word.bytes().all(is_allowed)
}

/// Each PEM header of a private key that some of the key follows. A header alone is no secret.
fn private_keys(prompt: &str) -> impl Iterator<Item = (usize, Rule)> {
    prompt
        .match_indices("-----BEGIN ")
        .filter_map(|(start, begin)| {
            let (label, after) = prompt[start + begin.len()..].split_once("-----")?;
            let body = &after[..after.floor_char_boundary(300)];
            let mut runs =
                body.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '+' | '/'));
            let is_key =
                |run: &str| run.len() >= 20 || run.starts_with("MII") || run.starts_with("b3Bl");
            (label.contains("PRIVATE KEY") && runs.any(is_key)).then_some((start, Rule::PrivateKey))
        })
}
