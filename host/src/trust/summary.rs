//! Keeping what is said about a project short, however many hooks and mistakes its files hold.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::config::{Config, Owner, Search, Source, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};

/// Up to this many untrusted hooks of one directory get a warning each.
const MAX_NAMED_HOOKS: usize = 3;

/// Up to this many are listed. `hookbox trust` still goes through them all.
const MAX_LISTED_HOOKS: usize = 500;

/// Up to this many other warnings are given about one directory.
const MAX_WARNINGS: usize = 20;

/// The hooks of one directory of a project, such as `.hookbox/`.
#[derive(Default)]
struct Counts {
    untrusted: usize,
    others: usize,
}

pub(super) fn shorten(config: &mut Config, search: &Search) {
    let is_short = config.diagnostics.len() + config.broken.len() <= MAX_NAMED_HOOKS
        && config.hooks.len() <= MAX_LISTED_HOOKS;
    if is_short {
        return;
    }
    for (dir, counts) in count_and_drop_surplus(config) {
        let is_in_dir = |file: &Path| file.parent() == Some(&dir);
        // What is wrong with a signature explains all the rest, so it is never left out.
        let is_about_dir = |diagnostic: &Diagnostic| {
            diagnostic.file().is_some_and(is_in_dir)
                && diagnostic.code() != DiagnosticCode::Signature
        };
        let (mut about_dir, others): (Vec<_>, _) = std::mem::take(&mut config.diagnostics)
            .into_iter()
            .partition(is_about_dir);
        config.diagnostics = others;

        // In a session, the mistakes in hooks that nobody has approved are of no interest.
        let is_of_interest = search.agents_layers || counts.others > 0;
        if !is_of_interest {
            let keep = if counts.untrusted > 0 { 0 } else { 1 };
            let mut errors = 0..;
            config
                .broken
                .retain(|error| !is_in_dir(error.file()) || errors.next() < Some(keep));
        }
        if counts.untrusted > MAX_NAMED_HOOKS {
            let before = about_dir.len();
            about_dir.retain(|diagnostic| diagnostic.code() != DiagnosticCode::Untrusted);
            if about_dir.len() < before {
                config.diagnostics.push(untrusted(&dir, counts.untrusted));
                if !is_of_interest {
                    continue;
                }
            }
        }
        let limit = if is_of_interest {
            MAX_WARNINGS
        } else {
            MAX_NAMED_HOOKS
        };
        config.diagnostics.extend(at_most(limit, about_dir, &dir));
    }
}

/// Counts the hooks of each project directory, and drops the untrusted ones that are not listed.
fn count_and_drop_surplus(config: &mut Config) -> BTreeMap<PathBuf, Counts> {
    let project_layers = config
        .layers
        .iter()
        .filter(|layer| layer.source == Source::Project);
    let mut by_dir: HashMap<PathBuf, Counts> = project_layers
        .map(|layer| (layer.dir.clone(), Counts::default()))
        .collect();
    config.hooks.retain(|hook| {
        let dir = hook.origin.file().parent();
        let Some(dir) = dir.filter(|_| hook.source == Source::Project) else {
            return true;
        };
        let counts = by_dir.entry(dir.to_owned()).or_default();
        if hook.trust != Trust::Untrusted || matches!(hook.owner, Owner::Adapter) {
            counts.others += 1;
            return true;
        }
        counts.untrusted += 1;
        counts.untrusted <= MAX_LISTED_HOOKS
    });
    by_dir.into_iter().collect()
}

fn untrusted(dir: &Path, count: usize) -> Diagnostic {
    let message = format!("{count} hooks here are not trusted, so they will not run");
    Diagnostic::new(DiagnosticCode::Untrusted, Effect::HooksSkipped, message)
        .in_file(dir)
        .with_fix("review them with `hookbox trust`")
}

/// The `limit` most serious of `diagnostics`, and one that counts the rest.
fn at_most(limit: usize, mut diagnostics: Vec<Diagnostic>, dir: &Path) -> Vec<Diagnostic> {
    if diagnostics.len() <= limit {
        return diagnostics;
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.effect() == Effect::Advisory);
    let rest = diagnostics.split_off(limit);
    let message = format!(
        "{} more warnings about these hooks are left out",
        rest.len()
    );
    diagnostics.push(Diagnostic::new(rest[0].code(), rest[0].effect(), message).in_file(dir));
    diagnostics
}
