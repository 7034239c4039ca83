//! From a SOURCE to a component, and to how an entry refers to it.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};

use crate::config::{ComponentSource, HookboxLayer, PACKS, Source, WasmEntry};
use crate::digest::Digest;
use crate::host::Host;
use crate::manage::catalog::RECOMMENDED;
use crate::manage::hooks::component::{self, Component};
use crate::registry::{Reference, Transport};
use crate::trust::{self, ComponentBytes};
use crate::{files, text};

pub(super) struct ResolvedSource {
    /// As the person typed it.
    pub given: String,
    pub component: Component,
    /// Only the keys that say where the component is.
    pub entry: WasmEntry,
    pub note: Option<String>,
    kind: Kind,
    /// Where the managed layer will keep the bytes.
    managed_copy: Option<PathBuf>,
}

enum Kind {
    Pack,
    File(PathBuf),
    Registry(Reference),
}

impl ResolvedSource {
    /// Reads or downloads the component, and compiles it.
    pub async fn resolve(
        given: &str,
        host: &Host,
        layer: &HookboxLayer,
        transport: &impl Transport,
    ) -> anyhow::Result<Self> {
        let kind = Kind::of(given)?;
        let bytes = match &kind {
            Kind::Pack => None,
            Kind::File(path) => Some(component::read(path)?),
            Kind::Registry(reference) => {
                Some(ComponentBytes::new(transport.pull(reference, None).await?))
            }
        };
        let mut source = Self {
            given: given.into(),
            component: Component::load(host, bytes).await?,
            entry: WasmEntry::default(),
            note: None,
            kind,
            managed_copy: None,
        };
        match (&source.kind, source.component.digest()) {
            (Kind::Pack, _) | (_, None) => source.entry.pack = Some(given.into()),
            (Kind::Registry(reference), Some(digest)) => {
                source.entry.component = Some(reference.to_string());
                source.entry.sha256 = Some(digest);
                if layer.source == Source::Managed {
                    source.managed_copy = Some(trust::component_file(&layer.dir, digest));
                }
            }
            (Kind::File(path), Some(digest)) => {
                let path = source.path_to_write(&path.clone(), digest, layer);
                let path = path.to_str().context("its path is not UTF-8: rename it")?;
                // A project's file is shared between operating systems.
                source.entry.component = Some(path.replace(std::path::MAIN_SEPARATOR, "/"));
            }
        }
        Ok(source)
    }

    /// How an entry in `layer` names the file at `path`: relative to the layer where it can.
    fn path_to_write(&mut self, path: &Path, digest: Digest, layer: &HookboxLayer) -> PathBuf {
        // The layer's directory may not exist yet.
        let layer_dir = dunce::canonicalize(&layer.dir).unwrap_or_else(|_| layer.dir.clone());
        if let Ok(in_layer) = path.strip_prefix(layer_dir) {
            return Path::new(".").join(in_layer);
        }
        match (layer.source, layer.dir.parent()) {
            // A managed hook needs no approval, so its file must not stay where a user can edit it.
            (Source::Managed, _) => {
                let dir = PathBuf::from(format!("components/{:.12}", digest.hex()));
                let in_layer = dir.join(path.file_name().unwrap_or_default());
                self.managed_copy = Some(layer.dir.join(&in_layer));
                return Path::new(".").join(in_layer);
            }
            (Source::Project, Some(project)) => {
                if let Ok(in_project) = path.strip_prefix(project) {
                    return Path::new("..").join(in_project);
                }
                let given = &self.given;
                self.note = Some(format!(
                    "{given} is outside the project, so teammates will not have it"
                ));
            }
            _ => {}
        }
        path.to_owned()
    }

    /// Whether an entry with that source is for this component, in any version.
    pub fn is_version_of(&self, source: &ComponentSource) -> bool {
        match (&self.kind, source) {
            (Kind::Pack, ComponentSource::Pack(name)) => *name == self.given,
            (Kind::Registry(ours), ComponentSource::Oci(theirs)) => theirs
                .parse()
                .is_ok_and(|theirs| ours.same_repository(&theirs)),
            (Kind::File(ours), ComponentSource::File(theirs)) => match &self.managed_copy {
                // Each version is at `components/DIGEST/NAME`.
                Some(copy) => {
                    ours.file_name() == theirs.file_name()
                        && copy.ancestors().nth(2) == theirs.ancestors().nth(2)
                }
                None => real_location(theirs).is_ok_and(|theirs| theirs == *ours),
            },
            _ => false,
        }
    }

    /// Whether the entry's `component` key changes with each new version.
    pub fn location_depends_on_version(&self) -> bool {
        self.managed_copy.is_some() || matches!(self.kind, Kind::Registry(_))
    }

    /// Puts the bytes of a managed hook where every user can read them.
    pub fn copy_into_managed_layer(&self) -> anyhow::Result<()> {
        let (Some(path), Some(component)) = (&self.managed_copy, &self.component.bytes) else {
            return Ok(());
        };
        files::for_everyone(path, || files::write_users_file(path, &component.bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Kind {
    /// A pack's name wins over a file of that name, which a repository could plant.
    fn of(given: &str) -> anyhow::Result<Self> {
        let path = Path::new(given);
        if given.starts_with(Reference::SCHEME) {
            return Ok(Self::Registry(given.parse()?));
        }
        if PACKS.contains(&given) {
            return Ok(Self::Pack);
        }
        if given.contains("://") {
            bail!("only an {} reference can be downloaded", Reference::SCHEME);
        }
        if path.exists() || given.contains(['.', '/', '\\']) {
            return Ok(Self::File(
                real_location(path).context("there is no such file")?,
            ));
        }
        match text::did_you_mean(given, PACKS.into_iter().chain([RECOMMENDED])) {
            Some(meant) => bail!("it is neither a file nor a pack: did you mean `{meant}`?"),
            None => {
                bail!("it is neither a file nor a pack: `hookbox inspect --packs` lists the packs")
            }
        }
    }
}

/// `path` with the links in its directory resolved. The file keeps its name even if it is a link.
fn real_location(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((dir, name)) => Ok(dunce::canonicalize(dir)?.join(name)),
        None => Ok(path),
    }
}
