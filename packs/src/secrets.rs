//! `block-secrets`

use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};

use crate::guard::{self, Action};

/// Stops a prompt that has a key in it before it reaches the model.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct BlockSecrets {
    /// What a rule does when it applies.
    action: Option<Action>,
    /// Rules that are switched off.
    disable: Vec<Rule>,
    /// The prefixes of your own keys, each of which at least 16 more characters follow.
    #[serde(deserialize_with = "prefixes")]
    prefixes: Vec<String>,
}

fn prefixes<'de, D: serde::Deserializer<'de>>(settings: D) -> Result<Vec<String>, D::Error> {
    let prefixes: Vec<String> = serde::Deserialize::deserialize(settings)?;
    if prefixes.iter().any(String::is_empty) {
        return Err(serde::de::Error::custom(
            "an empty prefix would block every long word",
        ));
    }
    Ok(prefixes)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    PrivateKey,
    Anthropic,
    Openai,
    Aws,
    Github,
    Gitlab,
    Google,
    Slack,
    Stripe,
    Npm,
    Pypi,
    HuggingFace,
    Jwt,
    Custom,
}

impl Rule {
    fn secret(self) -> &'static str {
        match self {
            Self::PrivateKey => "a private key",
            Self::Anthropic => "an Anthropic API key",
            Self::Openai => "an OpenAI API key",
            Self::Aws => "an AWS access key",
            Self::Github => "a GitHub token",
            Self::Gitlab => "a GitLab token",
            Self::Google => "a Google API key",
            Self::Slack => "a Slack token",
            Self::Stripe => "a Stripe secret key",
            Self::Npm => "an npm token",
            Self::Pypi => "a PyPI token",
            Self::HuggingFace => "a Hugging Face token",
            Self::Jwt => "a JSON Web Token",
            Self::Custom => "a key",
        }
    }
}

/// A prefix, and the shortest run of letters and digits that a key has after it. A run tells a key
/// from a name such as `sk-learn-compatible-estimator`.
const SHAPES: [(&str, usize, Rule); 21] = [
    ("sk-ant-", 14, Rule::Anthropic),
    ("sk-", 16, Rule::Openai),
    ("ghp_", 30, Rule::Github),
    ("gho_", 30, Rule::Github),
    ("ghu_", 30, Rule::Github),
    ("ghs_", 30, Rule::Github),
    ("ghr_", 30, Rule::Github),
    ("github_pat_", 20, Rule::Github),
    ("glpat-", 8, Rule::Gitlab),
    ("AIza", 10, Rule::Google),
    ("xoxb-", 10, Rule::Slack),
    ("xoxp-", 10, Rule::Slack),
    ("xoxa-", 10, Rule::Slack),
    ("xoxs-", 10, Rule::Slack),
    ("xapp-", 10, Rule::Slack),
    ("sk_live_", 16, Rule::Stripe),
    ("rk_live_", 16, Rule::Stripe),
    ("whsec_", 24, Rule::Stripe),
    ("npm_", 36, Rule::Npm),
    ("pypi-AgE", 10, Rule::Pypi),
    ("hf_", 30, Rule::HuggingFace),
];
const SHORTEST_KEY: usize = 17;

impl Policy for BlockSecrets {
    const DESCRIPTION: Description =
        Description::new("block-secrets", "Stops a prompt that has a key in it")
            .events(&[EventKind::UserPromptSubmit]);

    fn judge(&self, event: &Event) -> Verdict {
        let prompt = event.user_prompt().unwrap_or_default();
        let words =
            prompt.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '-'));
        let keys = words
            .filter(|word| word.len() >= SHORTEST_KEY)
            .filter_map(|word| {
                let start = word.as_ptr().addr() - prompt.as_ptr().addr();
                Some((start, self.rule_for(word, &prompt[start + word.len()..])?))
            });
        let mut secrets = keys.chain(private_keys(prompt));
        let Some((start, rule)) = secrets.find(|(_, rule)| !self.disable.contains(rule)) else {
            return Verdict::pass();
        };
        let line = prompt[..start].matches('\n').count() + 1;
        let what = format!("Line {line} of the prompt seems to hold {}.", rule.secret());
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
    fn rule_for(&self, word: &str, after: &str) -> Option<Rule> {
        let word = word.trim_start_matches(['_', '-']);
        let is_own = |prefix: &String| word.strip_prefix(prefix).is_some_and(|it| it.len() >= 16);
        let has_shape = |(prefix, run, _): &&(&str, usize, Rule)| {
            let rest = word.strip_prefix(prefix);
            rest.is_some_and(|rest| rest.split(['_', '-']).any(|it| it.len() >= *run))
        };
        if self.prefixes.iter().any(is_own) {
            Some(Rule::Custom)
        } else if is_aws_key(word.trim_end_matches(['_', '-'])) {
            Some(Rule::Aws)
        } else if word.starts_with("eyJ") && after.starts_with(".eyJ") {
            Some(Rule::Jwt)
        } else {
            SHAPES.iter().find(has_shape).map(|(.., rule)| *rule)
        }
    }
}

fn is_aws_key(word: &str) -> bool {
    (word.starts_with("AKIA") || word.starts_with("ASIA"))
        && word.len() == 20
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

/// Each PEM header of a private key that some of the key follows. A header alone is talk about keys.
fn private_keys(prompt: &str) -> impl Iterator<Item = (usize, Rule)> {
    prompt
        .match_indices("-----BEGIN ")
        .filter_map(|(start, begin)| {
            let (label, after) = prompt[start + begin.len()..].split_once("-----")?;
            let body = &after[..after.floor_char_boundary(300)];
            let mut runs =
                body.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '+' | '/'));
            let starts_as_key = |run: &str| run.starts_with("MII") || run.starts_with("b3Bl");
            (label.contains("PRIVATE KEY") && runs.any(|run| run.len() >= 20 || starts_as_key(run)))
                .then_some((start, Rule::PrivateKey))
        })
}
