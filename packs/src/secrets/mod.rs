//! The kinds of key, and the two packs that look for them.

mod block;
mod keys;
mod mask;
mod redact;

pub use block::BlockSecrets;
pub use redact::RedactSecrets;

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Deserializer};

use crate::catalog::rule_enum;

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
    /// A Slack token, or the secret in the URL of a webhook.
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
