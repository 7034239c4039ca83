//! Signing a project's layer, as `hookbox sign` does.

mod checks;
mod edition;
mod keygen;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail};

use super::allow::require_person;
use super::hooks::LoadedHooks;
use crate::audit::{Action, ActionName};
use crate::config::{HookboxLayer, Source, check_inside_project};
use crate::files;
use crate::host::Host;
use crate::signature::{FILE_NAME, Signature, Signer, Statement};
use crate::trust::{ReviewedHook, needs_person};

#[derive(Debug)]
pub(crate) struct Request<'a> {
    /// A private key, or a public key whose private half an agent holds.
    pub key: &'a Path,
    /// Sign as if for the first time.
    pub new_id: bool,
}

#[derive(Debug)]
pub(crate) struct Report {
    pub file: PathBuf,
    pub signer: Signer,
    /// Whether the person who signed trusts that key too.
    pub is_trusted_here: bool,
    pub hooks: Vec<SignedHook>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct SignedHook {
    /// Its name and its event.
    pub title: String,
    pub coverage: Coverage,
}

/// What the signature does for one hook.
#[derive(Debug)]
pub(crate) enum Coverage {
    Approves,
    /// It approves an entry that nobody had approved in this clone, and that an agent may have written.
    ApprovesUnreviewed,
    /// Each person has to approve it, for this reason.
    NeedsPerson(String),
    /// It was approved in this clone, and its entry is gone.
    LeftOut,
}

/// Signs the nearest layer at or above `dir`.
pub(crate) async fn sign(host: &Host, dir: &Path, request: &Request<'_>) -> anyhow::Result<Report> {
    require_person("sign")?;
    let loaded = LoadedHooks::load_hookbox_layers(host, dir)?;
    loaded.check_store()?;
    let layer = nearest_layer(&loaded)?;
    let file = layer.dir.join(FILE_NAME);
    check_inside_project(&file, layer.dir.parent().unwrap_or(&layer.dir))?;
    let mut warnings = check_files(&loaded, layer)?;

    let in_layer = |hook: &&ReviewedHook| hook.layer().is_some_and(|it| **it == *layer);
    let hooks: Vec<_> = loaded.review.hooks.iter().filter(in_layer).collect();
    let written: Vec<_> = hooks.iter().copied().filter(|it| it.is_written()).collect();
    let components = checks::check(host, &loaded, &written, &mut warnings).await?;

    let edition = if request.new_id {
        edition::first()
    } else {
        let remembered = loaded.review.last_edition(layer);
        edition::next(Signature::read(&layer.dir), remembered, &mut warnings)?
    };
    let texts = loaded.config.files_in(&layer.dir);
    let statement = Statement::new(edition.id.clone(), edition.time, &texts, components);
    let signer = write_signature(&statement, request.key, &file)?;
    loaded.log(Action::new(ActionName::Sign).with_signer(&signer));
    if let Err(error) = loaded.review.remember_signing(layer, edition) {
        warnings.push(format!(
            "the layer's id is only in its signature, so do not delete that: {error}"
        ));
    }

    // If the signer is trusted here, this accepts the signature as any clone would.
    let is_trusted_here = loaded.load_again()?.signers()?.has(signer.fingerprint());
    Ok(Report {
        file,
        signer,
        is_trusted_here,
        hooks: hooks.into_iter().map(SignedHook::new).collect(),
        warnings,
    })
}

fn nearest_layer(loaded: &LoadedHooks) -> anyhow::Result<&HookboxLayer> {
    if let Some(error) = &loaded.config.lockdown {
        return Err(error.clone().into());
    }
    let mut layers = loaded.config.layers.iter().map(|layer| &**layer);
    if !layers.clone().any(|it| it.source == Source::Project) {
        bail!("an administrator allows only managed hooks here, so a project's layer is not read");
    }
    let has_file = |layer: &HookboxLayer| {
        let files = [
            layer.toml_file(),
            layer.json_file(),
            layer.dir.join(FILE_NAME),
        ];
        files.iter().any(|file| file.symlink_metadata().is_ok())
    };
    let nearest = layers.rfind(|layer| layer.source == Source::Project && has_file(layer));
    nearest.with_context(|| {
        format!(
            "{} has no .hookbox/config.toml to sign: add a policy first, with `hookbox add`",
            loaded.config.project.display()
        )
    })
}

/// Fails if a file of the layer has an error, and returns the warnings about its files.
fn check_files(loaded: &LoadedHooks, layer: &HookboxLayer) -> anyhow::Result<Vec<String>> {
    let checked = loaded.check_layer(layer);
    checked.context("nothing was signed, because the layer has an error")?;
    let diagnostics = loaded.config.diagnostics.iter();
    let in_layer = diagnostics.filter(|it| it.file().is_some_and(|it| it.starts_with(&layer.dir)));
    Ok(in_layer.map(ToString::to_string).collect())
}

/// Writes only what a clone would accept.
fn write_signature(statement: &Statement, key: &Path, file: &Path) -> anyhow::Result<Signer> {
    let mut text = serde_json::to_string_pretty(statement)? + "\n";
    text += &keygen::sign(key, &text)?;
    let signature = Signature::parse(text.clone().into_bytes())
        .and_then(|signature| signature.verify().map(|()| signature))
        .map_err(|cause| anyhow!("the signature was not written, because {cause}"))?;
    files::write_users_file(file, text.as_bytes())
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(signature.signer)
}

impl SignedHook {
    fn new(reviewed: &ReviewedHook) -> Self {
        let hook = &reviewed.hook;
        let observed = if hook.is_observed() {
            " (observed only)"
        } else {
            ""
        };
        Self {
            title: format!("`{}` on {}{observed}", hook.name(), hook.event),
            coverage: match needs_person(hook) {
                _ if !reviewed.is_written() => Coverage::LeftOut,
                Some(cause) => Coverage::NeedsPerson(cause),
                None if reviewed.is_pending() => Coverage::ApprovesUnreviewed,
                None => Coverage::Approves,
            },
        }
    }
}
