//! Which signers are trusted, and what the project's signatures count for.

use super::report::{Finding, Level, Section};
use crate::diagnostic::Effect;
use crate::host::Host;
use crate::manage::hooks::LoadedHooks;
use crate::session::Hooks;
use crate::trust::{SignedLayer, Signers};

/// Adds to `section`, which already has the warnings and errors of loading `own`.
pub(super) fn check(own: &Hooks, section: &mut Section) {
    let Ok(loaded) = LoadedHooks::load_hookbox_layers(&Host::of(own), &own.dir) else {
        return;
    };
    let signers = match loaded.signers() {
        Ok(signers) => signers,
        Err(error) => return section.add(Finding::new(Level::Problem, error)),
    };
    for (by, signers) in [
        ("an administrator", &signers.managed),
        ("you", &signers.own),
    ] {
        for signer in signers {
            let message = format!("the signer {signer} is trusted by {by}");
            section.add(Finding::new(Level::Ok, message));
        }
    }
    for layer in loaded.review.signed_layers() {
        if let Some(finding) = check_layer(layer, &loaded, &signers) {
            section.add(finding);
        }
    }
}

fn check_layer(layer: &SignedLayer, loaded: &LoadedHooks, signers: &Signers) -> Option<Finding> {
    // If this keeps a hook from running, the section has it already, at a higher level.
    if let Some(problem) = layer.problem(Effect::Advisory) {
        return Some(Finding::from_diagnostic(Level::Note, &problem));
    }
    let (signature, dir) = (layer.signature.as_ref()?, &layer.dir);
    let statement = &signature.statement;
    let cache = loaded.search().dirs.cache.as_deref();
    let change = statement
        .changed_file(&loaded.config.files_in(dir))
        .or_else(|| statement.changed_component(dir, cache));
    if let Some(change) = change {
        let message = format!(
            "{}: in a fresh clone this signature would approve nothing, because {change}",
            layer.file().display()
        );
        let fix = "undo the change, or have a signer run `hookbox sign`";
        return Some(Finding::new(Level::Warning, message).with_fix(fix));
    }
    let signer = signers.find(signature.signer.fingerprint())?;
    let time = statement.time;
    let message = format!("{} was signed at {time} by {signer}", dir.display());
    Some(Finding::new(Level::Ok, message))
}
