//! What the name of a variable, a flag or a field says about its value.

use super::text::is_one_of;

/// Only the end of a longer name is looked at.
pub(super) const MAX_NAME_BYTES: usize = 64;

/// How the names of secrets end, however their words are joined: `PGPASSWORD`, `api-key`.
const SECRET_ENDINGS: &[&str] = &[
    "accesskey",
    "accountkey",
    "apikey",
    "authkey",
    "encryptionkey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "token",
];

/// Short for a password, but only as a whole word: not in `BYPASS` or `PASSED`.
const ABBREVIATIONS: &[&str] = &["dbpass", "pass", "pw", "pwd", "sshpass"];

/// Last words that stand for a secret in some names, and for something else in many.
const AMBIGUOUS: &[&str] = &["auth", "credential", "credentials", "key", "pat", "sig"];

/// Last words of a name that describes a secret and does not hold it: `TOKEN_FILE`.
const DESCRIPTIONS: &[&str] = &[
    "algorithm",
    "arn",
    "backend",
    "cmd",
    "command",
    "count",
    "dir",
    "enabled",
    "endpoint",
    "env",
    "expiry",
    "field",
    "file",
    "format",
    "header",
    "helper",
    "id",
    "length",
    "limit",
    "method",
    "mode",
    "name",
    "path",
    "policy",
    "prefix",
    "program",
    "prompt",
    "provider",
    "ref",
    "region",
    "required",
    "script",
    "size",
    "source",
    "stdin",
    "store",
    "timeout",
    "ttl",
    "type",
    "uri",
    "url",
    "user",
    "username",
    "var",
    "version",
];

/// First words of a switch, which takes no value: `--no-password`.
const SWITCHES: &[&str] = &["ask", "no", "prompt", "show", "skip", "use", "with"];

/// How sure it is that a name's value is secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Secrecy {
    /// `password`, `GITHUB_TOKEN`.
    Certain,
    /// `DB_PASS`, `API_KEY_PROD`: unless the value is a small number.
    Likely,
    /// `STRIPE_KEY`, `token_github`: only if the value looks random.
    Possible,
}

/// Whether the whole value of a JSON field with this name is a secret.
pub(in crate::audit) fn is_secret_name(name: &[u8]) -> bool {
    let name = &name[name.len().saturating_sub(MAX_NAME_BYTES)..];
    is_one_of(name, &["authorization", "cookie"])
        || matches!(secrecy(name), Some(Secrecy::Certain | Secrecy::Likely))
}

pub(super) fn secrecy(name: &[u8]) -> Option<Secrecy> {
    let words = words(name);
    let (first, last) = (words.first()?, words.last()?);
    if is_one_of(last, DESCRIPTIONS) || name.starts_with(b"-") && is_one_of(first, SWITCHES) {
        return None;
    }
    if has_secret_ending(&words) {
        return Some(Secrecy::Certain);
    }
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    let names_secret =
        |end: usize| has_secret_ending(&words[..=end]) || is_one_of(words[end], ABBREVIATIONS);
    if (0..words.len()).any(names_secret) {
        return Some(if is_variable {
            Secrecy::Likely
        } else {
            Secrecy::Possible
        });
    }
    // `--key` and `"key"` mostly name a file or an entry.
    let is_ambiguous = is_one_of(last, AMBIGUOUS) && (is_variable || !is_one_of(last, &["key"]));
    is_ambiguous.then_some(Secrecy::Possible)
}

fn has_secret_ending(words: &[&[u8]]) -> bool {
    SECRET_ENDINGS.iter().any(|ending| {
        let mut letters = words.iter().copied().flatten().rev();
        let mut wanted = ending.bytes().rev();
        wanted.all(|wanted| letters.next().map(u8::to_ascii_lowercase) == Some(wanted))
    })
}

/// The runs of letters in `name`, also split where camel case starts a word.
fn words(name: &[u8]) -> Vec<&[u8]> {
    let same_word =
        |left: &u8, right: &u8| !(left.is_ascii_lowercase() && right.is_ascii_uppercase());
    name.split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|letters| letters.chunk_by(same_word))
        .collect()
}
