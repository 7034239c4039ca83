//! Writing entries for packs and components into a layer, and approving them.

mod entries;
mod recommended;
mod source;
mod triggers;
mod write;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};
use serde_json::Value;

use self::entries::PlannedEntry;
use self::source::ResolvedSource;
pub(crate) use self::triggers::triggers;
pub(crate) use self::write::{Action, WrittenEntry};
use super::{Confirm, LoadedHooks};
use crate::audit::ActionName;
use crate::config::{Hook, HookboxLayer, LayerFiles, Matcher, Mode, Source, pack_settings};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::files;
use crate::host::Host;
use crate::manage::matcher::never_fires;
use crate::protocol::{EventKind, Grant};
use crate::registry::Transport;
use crate::text::shell_word;
use crate::trust::{Change, Lock};

#[derive(Debug)]
pub(crate) struct Request {
    /// Each is a pack's name, `recommended`, a file or an `oci://` reference.
    pub sources: Vec<String>,
    /// `Project`, `User` or `Managed`.
    pub layer: Source,
    pub options: EntryOptions,
}

/// What a person can say about the entries. The policy's own description fills in the rest.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntryOptions {
    pub policy: Option<String>,
    pub settings: Vec<(String, Value)>,
    pub mode: Option<Mode>,
    pub events: Vec<EventKind>,
    pub matcher: Option<String>,
    pub grants: Vec<Grant>,
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub entries: Vec<WrittenEntry>,
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Adds every source, or none. `user` is asked about the grants that the request does not name.
pub(crate) async fn add(
    host: &Host,
    dir: &Path,
    request: &Request,
    user: &impl Confirm,
    transport: &impl Transport,
) -> anyhow::Result<Report> {
    let (loaded, layer) = open_layer(host, dir, request.layer)?;
    let mut sources = Vec::new();
    for (given, options) in recommended::expand(request)? {
        let source = ResolvedSource::resolve(&given, host, &layer, transport).await;
        sources.push((
            source.with_context(|| format!("cannot add {given}"))?,
            options,
        ));
    }
    let mut agreed = Vec::new();
    let entries = plan(&sources, &loaded, &layer).await?;
    ask_for_grants(&entries, user, &mut agreed).await?;

    // No lock is held while a person decides, so the layer is read again once they are taken.
    let lock = match request.layer {
        Source::Managed => None,
        _ => Some(loaded.review.lock()?),
    };
    if request.layer == Source::Managed {
        files::for_everyone(&layer.dir, || std::fs::create_dir_all(&layer.dir))
            .with_context(|| format!("cannot write {}", layer.dir.display()))?;
    }
    let mut files = LayerFiles::open_locked(&layer)?;
    let (loaded, layer) = open_layer(host, dir, request.layer)?;
    let mut entries = plan(&sources, &loaded, &layer).await?;
    ask_for_grants(&entries, user, &mut agreed).await?;

    let mut report = Report::default();
    for entry in &mut entries {
        let written = write::write(entry, &request.options, &mut files)?;
        report
            .warnings
            .extend(warnings(entry, &layer, &written.file));
        if !request.options.settings.is_empty() || request.options.mode.is_some() {
            let elsewhere = same_pack_in_other_layers(entry, &loaded, &layer);
            report.warnings.extend(elsewhere);
        }
        report.entries.push(written);
    }
    match &lock {
        Some(lock) => files.save_then(|| approve(host, dir, &entries, &layer, lock))?,
        // A managed hook needs no approval.
        None => {
            for (source, _) in &sources {
                source.copy_into_managed_layer()?;
            }
            files::for_everyone(&layer.toml_file(), || files.save_then(|| anyhow::Ok(())))?;
        }
    }
    report.notes = sources
        .iter()
        .filter_map(|(source, _)| source.note.clone())
        .collect();
    Ok(report)
}

/// Loads the hooks, and finds the layer to write to.
pub(in crate::manage) fn open_layer(
    host: &Host,
    dir: &Path,
    source: Source,
) -> anyhow::Result<(LoadedHooks, Arc<HookboxLayer>)> {
    let loaded = LoadedHooks::load_hookbox_layers(host, dir)?;
    let project = &loaded.config.project;
    if source == Source::Project && !project.is_dir() {
        bail!("{} is not a directory", project.display());
    }
    if source != Source::Managed {
        if let Err(no_store) = &loaded.review.store {
            bail!(no_store.clone());
        }
        loaded.check_store()?;
    }
    let Some(layer) = loaded.config.layer(source).cloned() else {
        if source == Source::User && host.search().dirs.config.is_none() {
            bail!("there is no home directory for your layer: set HOME or XDG_CONFIG_HOME");
        }
        if loaded.config.lockdown.is_some() {
            bail!("the managed layer is broken: see `hookbox list`");
        }
        bail!("an administrator allows only managed hooks here");
    };
    loaded.check_layer(&layer)?;
    host.search().dirs.check_may_write(&layer.dir)?;
    Ok((loaded, layer))
}

/// Every entry to write. Each is valid configuration, and its component accepts it.
async fn plan<'a>(
    sources: &'a [(ResolvedSource, EntryOptions)],
    loaded: &'a LoadedHooks,
    layer: &Arc<HookboxLayer>,
) -> anyhow::Result<Vec<PlannedEntry<'a>>> {
    let mut planned = Vec::<PlannedEntry<'_>>::new();
    for (source, options) in sources {
        let cannot_add = || format!("cannot add {}", source.given);
        for entry in
            entries::plan(source, options, &loaded.review, layer).with_context(cannot_add)?
        {
            entry.check(layer).await.with_context(cannot_add)?;
            if !planned.iter().any(|other| other.is_same_as(&entry)) {
                planned.push(entry);
            }
        }
    }
    Ok(planned)
}

/// `agreed` holds each policy's name with a grant that it was given, so that nothing is asked twice.
async fn ask_for_grants(
    entries: &[PlannedEntry<'_>],
    user: &impl Confirm,
    agreed: &mut Vec<(String, Grant)>,
) -> anyhow::Result<()> {
    for entry in entries {
        let wanted: Vec<_> = entry
            .grants_to_ask_for
            .iter()
            .map(|grant| (entry.name.clone(), grant.clone()))
            .filter(|grant| !agreed.contains(grant))
            .collect();
        if wanted.is_empty() {
            continue;
        }
        let mut request = format!("{:?} asks to", entry.name);
        for (_, grant) in &wanted {
            request += &format!("\n  - {}", grant.describe());
        }
        ensure!(
            user.confirm(request, "Grant that?").await?,
            "nothing was added"
        );
        agreed.extend(wanted);
    }
    Ok(())
}

/// Why the entry may not guard what the person expects.
fn warnings(entry: &PlannedEntry<'_>, layer: &Arc<HookboxLayer>, file: &Path) -> Vec<Diagnostic> {
    let advisory = |code, message| Diagnostic::new(code, Effect::Advisory, message).in_file(file);
    let mut warnings = Vec::new();
    let contents = &entry.source.component.contents;
    if let Some(message) = contents.event_mismatch(Some(&entry.name), entry.event) {
        warnings.push(advisory(DiagnosticCode::Misplaced, message));
    }
    let hook = layer.hook(entry.definition()).ok();
    if let Some(message) = Matcher::new(entry.matcher.as_deref()).warning(entry.event) {
        warnings.push(advisory(DiagnosticCode::SuspiciousMatcher, message));
    } else if let Some((cause, fix)) = hook.as_ref().and_then(never_fires) {
        warnings.push(advisory(DiagnosticCode::SuspiciousMatcher, cause).with_fix(fix));
    }
    if let Some(message) = pack_settings::warning(&entry.handler) {
        warnings.push(advisory(DiagnosticCode::SettingAdjusted, message));
    }
    if let (None, Some(asked), Some(current)) =
        (entry.existing, &entry.matcher, entry.newer_matcher())
    {
        let message = format!(
            "for `{}`, the matcher {asked:?} stands for {current:?}",
            entry.name
        );
        let fix = format!("to match no more than it names, write it as \"^({asked})$\"");
        warnings.push(advisory(DiagnosticCode::SettingAdjusted, message).with_fix(fix));
    }
    if let Some(existing) = entry.existing.filter(|existing| existing.pause.is_some()) {
        let key = &existing.hook.key;
        let disabled = advisory(
            DiagnosticCode::Disabled,
            format!("`{}` is still disabled", entry.name),
        );
        let fix = format!("switch it on with `hookbox enable {}`", shell_word(key));
        warnings.push(disabled.for_hook(key).with_fix(fix));
    }
    warnings
}

/// Settings belong to one entry, so a person who loosens a pack is still refused by its other entries.
fn same_pack_in_other_layers(
    entry: &PlannedEntry<'_>,
    loaded: &LoadedHooks,
    layer: &Arc<HookboxLayer>,
) -> Vec<Diagnostic> {
    let elsewhere = loaded.review.hooks.iter();
    let elsewhere = elsewhere.filter(|other| other.is_written() && other.layer() != Some(layer));
    let same_pack = elsewhere
        .map(|other| &other.hook)
        .filter(|hook| hook.pack() == Some(&entry.name) && hook.event == entry.event);
    let warning = |hook: &Hook| {
        let message = format!(
            "`{}` also runs from here, with its own settings",
            entry.name
        );
        let fix = match hook.source {
            Source::Managed => "only an administrator can change that entry",
            Source::User => "to change that entry, repeat this command with --user",
            _ => "to change that entry, repeat this command for the project",
        };
        Diagnostic::new(DiagnosticCode::Misplaced, Effect::Advisory, message)
            .at(&hook.origin)
            .with_fix(fix)
    };
    same_pack.map(warning).collect()
}

/// Reads the saved files back, and approves exactly `entries` in them.
fn approve(
    host: &Host,
    dir: &Path,
    entries: &[PlannedEntry<'_>],
    layer: &Arc<HookboxLayer>,
    lock: &Lock,
) -> anyhow::Result<()> {
    let loaded = LoadedHooks::load_hookbox_layers(host, dir)?;
    loaded.check_layer(layer)?;
    let (mut changes, mut to_log) = (Vec::new(), Vec::new());
    for entry in entries {
        let definition = Some(entry.definition());
        let saved = loaded.review.hooks.iter().find(|saved| {
            saved.is_written()
                && saved.layer() == Some(layer)
                && saved.hook.definition == definition
        });
        let saved = saved.context("another program changed the layer's files: try again")?;
        let approval = (saved, Change::Approve(entry.source.component.bytes.clone()));
        if entry.existing.is_none() || saved.is_pending() {
            to_log.push(approval.clone());
        }
        changes.push(approval);
        // A hook that was disabled and then removed is enabled when it is added again.
        if entry.existing.is_none() {
            changes.push((saved, Change::Enable));
        }
    }
    loaded.review.commit(&changes, lock)?;
    loaded.log_changes(ActionName::Add, &to_log);
    Ok(())
}
