//! From a SOURCE to a component, and to how an entry refers to it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};

use crate::cli::component::{self, Component};
use crate::cli::selection::Loaded;
use crate::cli::transfer::Transfer;
use crate::config::{ComponentSource, OwnLayer, PACKS, WasmEntry};
use crate::registry::Reference;
use crate::{Source, files, text, trust};

pub(super) struct Found {
    /// As the person typed it.
    pub given: String,
    pub component: Component,
    /// Only the keys that say where the component is.
    pub entry: WasmEntry,
    pub note: Option<String>,
    kind: Kind,
    /// Where the managed layer keeps the bytes.
    shared_copy: Option<PathBuf>,
}

enum Kind {
    Pack,
    File(PathBuf),
    Registry(Reference),
}

impl Found {
    pub async fn get(
        given: &str,
        loaded: &Loaded,
        layer: &OwnLayer,
        transfer: Transfer,
    ) -> anyhow::Result<Self> {
        let kind = Kind::of(given)?;
        let reviewed = match &kind {
            Kind::Pack => None,
            Kind::File(path) => Some(component::read(path)?),
            Kind::Registry(it) => Some(component::downloaded(transfer.pull(it, None).await?)),
        };
        let component = Component::load(&loaded.host, reviewed).await?;
        let is_managed = layer.source == Source::Managed;
        let (mut entry, mut note, mut shared_copy) = (WasmEntry::default(), None, None);
        match (&kind, component.digest()) {
            (Kind::Pack, _) | (_, None) => entry.pack = Some(given.into()),
            (Kind::Registry(reference), Some(digest)) => {
                (entry.component, entry.sha256) = (Some(reference.to_string()), Some(digest));
                shared_copy = is_managed.then(|| trust::component_file(&layer.dir, digest));
            }
            (Kind::File(path), Some(digest)) => {
                let layer_dir = dunce::canonicalize(&layer.dir).unwrap_or(layer.dir.clone());
                let project = layer
                    .dir
                    .parent()
                    .filter(|_| layer.source == Source::Project);
                let below = |dir: &Path| path.strip_prefix(dir).ok();
                let written = if let Some(inner) = below(&layer_dir) {
                    Path::new(".").join(inner)
                } else if is_managed {
                    // A managed hook needs no trust, so its file must not stay in a user's hands.
                    let dir = PathBuf::from(format!("components/{:.12}", digest.hex()));
                    let inner = dir.join(path.file_name().unwrap_or_default());
                    shared_copy = Some(layer.dir.join(&inner));
                    Path::new(".").join(inner)
                } else if let Some(inner) = project.and_then(below) {
                    Path::new("..").join(inner)
                } else {
                    note = project.map(|_| {
                        format!("{given} is outside the project, so teammates will not have it")
                    });
                    path.clone()
                };
                let written = written
                    .to_str()
                    .context("its path is not UTF-8: rename it")?;
                // A project's file is shared between systems.
                entry.component = Some(written.replace(std::path::MAIN_SEPARATOR, "/"));
            }
        }
        Ok(Self {
            given: given.into(),
            component,
            entry,
            note,
            kind,
            shared_copy,
        })
    }

    /// Whether an entry with that source is for this component, in whichever version.
    pub fn is_version_of(&self, source: &ComponentSource) -> bool {
        match (&self.kind, source) {
            (Kind::Pack, ComponentSource::Pack(name)) => *name == self.given,
            (Kind::Registry(ours), ComponentSource::Oci(theirs)) => {
                theirs.parse().is_ok_and(|it| ours.same_repository(&it))
            }
            (Kind::File(ours), ComponentSource::File(theirs)) => match &self.shared_copy {
                Some(copy) => {
                    ours.file_name() == theirs.file_name()
                        && copy.ancestors().nth(2) == theirs.ancestors().nth(2)
                }
                None => located(theirs).is_ok_and(|theirs| theirs == *ours),
            },
            _ => false,
        }
    }

    /// Whether a new version needs the entry's `component` changed.
    pub fn moves(&self) -> bool {
        self.shared_copy.is_some() || matches!(self.kind, Kind::Registry(_))
    }

    /// Puts the bytes of a managed hook where every user can read them.
    pub fn share(&self) -> anyhow::Result<()> {
        let Some((path, reviewed)) = self
            .shared_copy
            .as_ref()
            .zip(self.component.reviewed.as_ref())
        else {
            return Ok(());
        };
        files::for_everyone(path, || files::write_users_file(path, &reviewed.bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Kind {
    /// A pack's name wins over a file, which a repository could plant.
    fn of(given: &str) -> anyhow::Result<Self> {
        let path = Path::new(given);
        Ok(if given.starts_with(Reference::SCHEME) {
            Self::Registry(given.parse()?)
        } else if PACKS.contains(&given) {
            Self::Pack
        } else if given.contains("://") {
            bail!("only an {} reference can be downloaded", Reference::SCHEME)
        } else if path.exists() || given.contains(['.', '/', '\\']) {
            Self::File(located(path).context("there is no such file")?)
        } else {
            let nearest = text::nearest(given, PACKS).unwrap_or_default();
            bail!(
                "it is neither a file nor a pack: did you mean `{nearest}`? `hookbox inspect \
                 --packs` lists them all"
            )
        })
    }
}

/// The file's real folder, and its own name even if it is a link.
fn located(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((dir, name)) => Ok(dunce::canonicalize(dir)?.join(name)),
        None => Ok(path),
    }
}
