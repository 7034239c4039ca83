//! The JSON that `list --json` prints and `v1/hooks.list` returns.

use serde::Serialize;
use serde_json::Number;

use crate::config::{ComponentSource, Hook, Mode, RuleEntry, Source, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::protocol::{EventKind, Grants, HandlerKind, OnFailure};
use crate::session::Hooks;
use crate::signature::Signer;
use crate::trust::hash;

#[derive(Serialize)]
struct Listing<'a> {
    hooks: Vec<Listed<'a>>,
    /// The diagnostics as text.
    warnings: Vec<&'a str>,
    diagnostics: Vec<ListedDiagnostic<'a>>,
}

#[derive(Serialize)]
struct ListedDiagnostic<'a> {
    code: DiagnosticCode,
    effect: Effect,
    file: Option<String>,
    line: Option<usize>,
    hook: Option<&'a str>,
    message: &'a str,
    fix: Option<&'a str>,
}

#[derive(Serialize)]
struct Listed<'a> {
    key: &'a str,
    name: String,
    event: EventKind,
    #[serde(rename = "type")]
    kind: HandlerKind,
    matcher: Option<&'a str>,
    command: Option<&'a str>,
    timeout: Option<Number>,
    #[serde(rename = "async")]
    background: bool,
    on_failure: OnFailure,
    source: Source,
    file: String,
    managed: bool,
    enabled: bool,
    trust: Trust,
    hash: Option<String>,
    /// The fingerprint of the key whose signature approves what runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    signer: Option<&'a str>,
    #[serde(flatten)]
    component: Option<Component<'a>>,
}

#[derive(Serialize)]
struct Component<'a> {
    /// `None` for a pack.
    component: Option<String>,
    policy: Option<&'a str>,
    /// Of the approved copy.
    digest: Option<Digest>,
    grants: &'a Grants,
    mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a RuleEntry>,
}

pub(crate) fn listing(hooks: &Hooks) -> impl Serialize {
    Listing {
        hooks: hooks.iter().map(|hook| Listed::new(hook, hooks)).collect(),
        warnings: hooks.warnings().collect(),
        diagnostics: hooks.diagnostics().map(ListedDiagnostic::new).collect(),
    }
}

impl<'a> ListedDiagnostic<'a> {
    fn new(diagnostic: &'a Diagnostic) -> Self {
        Self {
            code: diagnostic.code(),
            effect: diagnostic.effect(),
            file: diagnostic.file().map(|file| file.display().to_string()),
            line: diagnostic.line(),
            hook: diagnostic.hook(),
            message: diagnostic.message(),
            fix: diagnostic.fix(),
        }
    }
}

impl<'a> Listed<'a> {
    fn new(hook: &'a Hook, hooks: &'a Hooks) -> Self {
        let component = hook.wasm().map(|wasm| Component {
            component: match &wasm.source {
                ComponentSource::Pack(_) => None,
                ComponentSource::File(path) => Some(path.display().to_string()),
                ComponentSource::Oci(reference) => Some(reference.clone()),
            },
            policy: wasm.policy(),
            digest: wasm.approved.as_ref().map(|approved| approved.digest),
            grants: &wasm.grants,
            mode: wasm.mode,
            rule: hook.rule(),
        });
        Self {
            key: hook.key(),
            name: hook.name(),
            event: hook.event(),
            kind: hook.kind(),
            matcher: hook.matcher.text(),
            command: hook.command(),
            timeout: match hook.timeout.subsec_nanos() {
                0 => Some(hook.timeout.as_secs().into()),
                _ => Number::from_f64(hook.timeout.as_secs_f64()),
            },
            background: hook.runs_in_background(),
            on_failure: hook.on_failure,
            source: hook.source(),
            file: hook.origin.file().display().to_string(),
            managed: hook.trust() == Trust::Managed,
            enabled: hook.enabled,
            trust: hook.trust(),
            hash: hash::of(hook),
            signer: hooks
                .config
                .signed_by
                .get(hook.key())
                .map(Signer::fingerprint),
            component,
        }
    }
}
