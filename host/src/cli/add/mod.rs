//! `hookbox add`

mod entries;
mod flags;
mod source;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};

use self::entries::Entry;
use self::flags::Flags;
use self::source::Found;
use super::options::GlobalArgs;
use super::runtime;
use super::selection::{Loaded, layer_of};
use super::terminal::{self, say};
use super::transfer::Transfer;
use crate::config::{HandlerEntry, Matcher, OwnLayer};
use crate::config::{LayerFiles, handler_table};
use crate::text::shell_word;
use crate::trust::{Change, Lock};
use crate::{Source, files};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A pack's name, a component's file, or oci://REGISTRY/NAME:TAG
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Add to your own layer, for every project [default: this project's layer]
    #[arg(long)]
    user: bool,
    /// Add to the administrator's layer, for every user
    #[arg(long, conflicts_with = "user")]
    managed: bool,
    #[command(flatten)]
    flags: Flags,
    /// Give the grants that the policies ask for, without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    transfer: Transfer,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let (loaded, layer) = load(args, global)?;
    let found = runtime::block_on(async {
        let mut found = Vec::new();
        for source in &args.sources {
            let one = Found::get(source, &loaded, &layer, args.transfer).await;
            found.push(one.with_context(|| format!("cannot add {source}"))?);
        }
        Ok(found)
    })?;
    let mut consented = Vec::new();
    for entry in plan(args, &found, &loaded, &layer)? {
        consent(args, &entry, &mut consented)?;
    }

    // Nobody is kept waiting while a person decides, so the layer is read again under the lock.
    let lock = (!args.managed).then(|| loaded.review.lock()).transpose()?;
    let (loaded, layer) = load(args, global)?;
    let entries = plan(args, &found, &loaded, &layer)?;
    let mut files = LayerFiles::open(&layer)?;
    let mut report = Vec::new();
    for entry in &entries {
        consent(args, entry, &mut consented)?;
        report.push(write(entry, &mut files)?);
    }
    match &lock {
        Some(lock) => files.save_then(|| approve(&entries, &layer, global, lock))?,
        None => {
            found.iter().try_for_each(Found::share)?;
            files::for_everyone(&layer.toml_file(), || files.save_then(|| anyhow::Ok(())))?;
        }
    }
    report.iter().try_for_each(|line| say!("{line}"))?;
    for note in found.iter().filter_map(|it| it.note.as_ref()) {
        terminal::complain("note", note);
    }
    for entry in &entries {
        doubts(entry).for_each(|doubt| terminal::complain("warning", doubt));
    }
    for item in entries
        .iter()
        .filter_map(|it| it.existing)
        .filter(|it| it.pause.is_some())
    {
        let key = shell_word(&item.hook.key);
        terminal::complain(
            "warning",
            format_args!("it stays off until `hookbox enable {key}`"),
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// Why the entry may not guard what its author thinks.
fn doubts(entry: &Entry<'_>) -> impl Iterator<Item = String> {
    let contents = &entry.source.component.contents;
    let event = contents.doubt(Some(&entry.name), entry.event);
    event
        .into_iter()
        .chain(Matcher::new(entry.matcher.as_deref()).doubt(entry.event))
}

fn load(args: &Args, global: &GlobalArgs) -> anyhow::Result<(Loaded, Arc<OwnLayer>)> {
    let loaded = Loaded::own_layers(global)?;
    let source = match args {
        Args { managed: true, .. } => Source::Managed,
        Args { user: true, .. } => Source::User,
        _ => Source::Project,
    };
    let project = &loaded.config.project;
    ensure!(
        source != Source::Project || project.is_dir(),
        "{} is no directory",
        project.display()
    );
    if !args.managed {
        loaded.review.store.clone()?;
        loaded.require_sound_store()?;
    }
    let layer = loaded.config.layer(source).cloned();
    let layer = layer.context(match loaded.host.search().dirs.config {
        None if args.user => {
            "there is no home directory for your layer: set HOME or XDG_CONFIG_HOME"
        }
        _ if loaded.config.lockdown.is_some() => "the managed layer is broken: see `hookbox list`",
        _ => "an administrator allows only managed hooks here",
    })?;
    loaded.require_sound_files(&layer)?;
    Ok((loaded, layer))
}

/// Every entry to write, each known to load and to be taken by its component.
fn plan<'a>(
    args: &Args,
    found: &'a [Found],
    loaded: &'a Loaded,
    layer: &Arc<OwnLayer>,
) -> anyhow::Result<Vec<Entry<'a>>> {
    let mut entries = Vec::<Entry<'_>>::new();
    for source in found {
        let checked = runtime::block_on(async {
            let wanted = entries::of(source, &args.flags, &loaded.review, layer)?;
            for entry in &wanted {
                let hook = layer.hook(entry.definition())?;
                hook.matcher.error().map_or(Ok(()), |error| bail!(error))?;
                (source
                    .component
                    .check(hook.wasm().context("it is no component")?))
                .await?;
            }
            Ok(wanted)
        });
        for entry in checked.with_context(|| format!("cannot add {}", source.given))? {
            let identity = entry.definition().identity();
            let is_repeat = |other: &Entry<'_>| {
                other.definition().identity() == identity && other.replaces_same_as(&entry)
            };
            if !entries.iter().any(is_repeat) {
                entries.push(entry);
            }
        }
    }
    Ok(entries)
}

/// A policy with several events asks once.
fn consent(
    args: &Args,
    entry: &Entry<'_>,
    given: &mut Vec<(String, String)>,
) -> anyhow::Result<()> {
    let asked = entry
        .asks
        .iter()
        .map(|power| (entry.name.clone(), power.clone()));
    let asked: Vec<_> = asked.filter(|power| !given.contains(power)).collect();
    if asked.is_empty() || args.yes {
        return Ok(());
    }
    let list: String = asked.iter().map(|(_, it)| format!("\n  - {it}")).collect();
    let request = format!("{:?} asks to{list}", entry.name);
    ensure!(
        terminal::is_interactive(),
        "{request}\nThere is no terminal to ask on: pass --yes to grant that, or name each --grant"
    );
    terminal::show(&request);
    ensure!(terminal::confirm("Grant that?")?, "nothing was added");
    given.extend(asked);
    Ok(())
}

/// Makes the edit, and says what it was.
fn write(entry: &Entry<'_>, files: &mut LayerFiles) -> anyhow::Result<String> {
    let mut new = handler_table(&HandlerEntry::Wasm(entry.handler.clone()));
    let (verb, file) = match entry.existing {
        None => {
            let file = files.for_new_entry();
            file.append(entry.event, entry.matcher.as_deref(), &new)?;
            ("Added", file)
        }
        Some(item) => {
            let (file, place) = files.locate(&item.hook)?;
            let old = item
                .hook
                .definition
                .as_ref()
                .map(|it| handler_table(&it.handler));
            let old = old.unwrap_or_default();
            // The default is left out of a new entry, but has to override an old one.
            if old.contains_key("mode") {
                new.entry("mode").or_insert("enforce".into());
            }
            new.retain(|key, value| old.get(key) != Some(value));
            (new.iter()).try_for_each(|(key, value)| file.set(place, key, value))?;
            let same = new.is_empty() && !entry.has_new_bytes;
            (if same { "Already there:" } else { "Updated" }, file)
        }
    };
    let matcher = entry.matcher.as_ref().map(|it| format!(" for {it}"));
    let mut line = format!(
        "{verb} {} on {}{} in {}",
        entry.name,
        entry.event,
        matcher.unwrap_or_default(),
        file.path().display()
    );
    for power in super::trust::powers(&entry.handler.grants) {
        line += &format!("\n  It may {power}.");
    }
    Ok(line)
}

/// Trusts exactly `entries`, as the loader now reads them.
fn approve(
    entries: &[Entry<'_>],
    layer: &Arc<OwnLayer>,
    global: &GlobalArgs,
    lock: &Lock,
) -> anyhow::Result<()> {
    let loaded = Loaded::own_layers(global)?;
    loaded.require_sound_files(layer)?;
    let mut changes = Vec::new();
    for entry in entries {
        let definition = Some(entry.definition());
        let place = loaded.review.items.iter().position(|item| {
            item.is_written() && layer_of(item) == Some(layer) && item.hook.definition == definition
        });
        let place = place.context("the layer changed meanwhile: try again")?;
        changes.push((
            place,
            Change::Approve(entry.source.component.reviewed.clone()),
        ));
        // A hook that was disabled and then removed starts afresh.
        changes.extend(entry.existing.is_none().then_some((place, Change::Enable)));
    }
    Ok(loaded.review.commit(&changes, lock)?)
}
