//! Reading hookbox's own layers. Every mistake is an error, but the hooks that are well formed
//! still load.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::misnamed;
use crate::config::model::settings::LogEntry;
use crate::config::parse::parsed_hooks::MAX_ERRORS;
use crate::config::parse::requires;
use crate::config::parse::rules::{self, LayerRules};
use crate::config::parse::signers;
use crate::config::parse::top_level::{ONLY_COMPONENTS, ONLY_MANAGED};
use crate::config::{
    Allowed, Config, Definition, Handler, HandlerEntry, Hook, HookboxLayer, HooksReader, McpServer,
    Owner, ParsedHooks, Search, ServerEntries, Source, Strictness, is_too_large_unapproved,
    too_large_unapproved, top_level,
};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Origin};
use crate::document::decode::strict;
use crate::document::{Document, Field, Format, Node, SpannedError, UnknownKey, is_absent};
use crate::files::MIB;
use crate::platform;
use crate::signature::Signer;

/// Each MCP hook of a project holds a copy of its server. This limits all of those together.
const MAX_SERVER_COPY_BYTES: usize = MIB;

pub(crate) const KEYS: [&str; 10] = [
    "hooks",
    rules::KEY,
    "description",
    requires::KEY,
    "mcp_servers",
    "log",
    ONLY_MANAGED,
    ONLY_COMPONENTS,
    signers::KEY,
    "$schema",
];

/// Loads `layers`, of which the managed one comes first.
pub(crate) fn load(
    config: &mut Config,
    search: &Search,
    layers: impl Iterator<Item = HookboxLayer>,
) {
    let mut log = LogEntry::default();
    let mut servers = BTreeMap::new();
    for layer in layers.map(Arc::new) {
        let mut loader = Loader {
            layer: &layer,
            search,
            allowed: config.allowed,
            log: LogEntry::default(),
            servers: ServerEntries::default(),
            parsed: Vec::new(),
            rules: LayerRules::default(),
            errors: Vec::new(),
            too_old: None,
            unread: Vec::new(),
            files: Vec::new(),
            trusted_signers: std::mem::take(&mut config.trusted_signers),
        };
        loader.read_files();
        log = log.merged_over(loader.log.clone());
        if !search.discover {
            // `--config` replaces the hooks, but must not turn on a log that is switched off.
            tracing::debug!(dir = ?layer.dir, "skipped the layer's hooks, because discovery is off");
            continue;
        }
        config.allowed = loader.allowed;
        config.trusted_signers = std::mem::take(&mut loader.trusted_signers);
        config.layer_files.append(&mut loader.files);
        let managed = layer.source == Source::Managed;
        if managed || config.allowed < Allowed::Managed {
            config.layers.push(Arc::clone(&layer));
        }
        for (name, server) in loader.finish_servers() {
            servers.entry(name).or_insert(server);
        }
        let hooks = loader.parsed.iter().flat_map(|file| &file.hooks);
        tracing::debug!(
            layer = layer.source.name(),
            dir = ?layer.dir,
            hooks = hooks.count(),
            errors = loader.errors.len(),
            "looked in a layer"
        );
        for file in loader.parsed {
            config.add(file);
        }
        config.diagnostics.extend(loader.unread);
        let errors = loader.too_old.map_or(loader.errors, |error| vec![error]);
        let mut errors = errors.into_iter();
        if managed && let Some(error) = errors.next() {
            config.lockdown = Some(error);
            config.allowed = Allowed::Unknown;
        }
        config.broken.extend(errors);
    }
    config.log = log.into();
    config.mcp_servers.extend(servers);
}

/// Collects what the files of one layer say.
struct Loader<'a> {
    layer: &'a Arc<HookboxLayer>,
    search: &'a Search,
    allowed: Allowed,
    log: LogEntry,
    servers: ServerEntries,
    parsed: Vec<ParsedHooks>,
    rules: LayerRules,
    errors: Vec<ConfigError>,
    /// The layer needs a newer hookbox. This is reported in place of its other errors.
    too_old: Option<ConfigError>,
    /// Warnings about files and keys that are not read.
    unread: Vec<Diagnostic>,
    files: Vec<Origin>,
    trusted_signers: Vec<Signer>,
}

impl Loader<'_> {
    fn read_files(&mut self) {
        let dir = &self.layer.dir;
        match dir.symlink_metadata() {
            Err(error) if is_absent(&error) => return,
            Ok(metadata) if !metadata.is_dir() && !dir.is_dir() => {
                self.errors
                    .push(ConfigError::unreadable(dir, "it is not a directory"));
                return;
            }
            _ => {}
        }
        self.unread.extend(misnamed::warnings(dir));
        let files = [
            (self.layer.json_file(), Format::Json),
            (self.layer.toml_file(), Format::Toml),
        ];
        for (path, format) in files {
            let read = Document::read(&path, format).and_then(|document| match document {
                Some(document) if document.origin.text().trim().is_empty() => Ok(()),
                Some(document) if self.is_too_large(&document) => {
                    let warning = too_large_unapproved(&path, DiagnosticCode::Untrusted);
                    self.unread
                        .push(warning.with_fix("review them with `hookbox trust`"));
                    Ok(())
                }
                Some(document) => {
                    self.check_owner(&path)?;
                    self.read_file(&document.with_plain_line_ends())
                }
                None if path.is_symlink() => {
                    Err(ConfigError::unreadable(&path, "it is a link to nothing"))
                }
                None => Ok(()),
            });
            self.errors.extend(read.err());
        }
        self.errors.extend(self.rules.finish(&mut self.parsed));
    }

    fn check_owner(&self, path: &Path) -> Result<(), ConfigError> {
        if self.layer.source != Source::Managed {
            return Ok(());
        }
        platform::check_made_by_administrator(path)
            .map_err(|error| ConfigError::unreadable(path, error))
    }

    /// Whether the file is not worth parsing, because it is large and none of its hooks can run.
    fn is_too_large(&self, document: &Document) -> bool {
        let search = self.search;
        self.layer.source == Source::Project
            && !(search.for_review || search.bypass_trust)
            && is_too_large_unapproved(document.origin.text())
            && !search.known_layers.has(&search.dirs, &self.layer.id)
            && !search
                .known_layers
                .is_signed(&search.dirs, &self.layer.dir, &self.trusted_signers)
    }

    fn read_file(&mut self, document: &Document) -> Result<(), ConfigError> {
        self.files.push(document.origin.clone());
        let root = document.parse()?;
        if let Some(error) = requires::unmet(document, &root) {
            self.too_old = Some(error);
        }
        let repeated = root.repeated_key();
        let invalid = root
            .fields()
            .iter()
            .filter_map(|field| self.read_setting(document, field).err());
        let errors: Vec<_> = repeated
            .into_iter()
            .chain(invalid)
            .take(MAX_ERRORS)
            .map(|error| document.error(error))
            .collect();
        self.errors.extend(errors);

        let mut parsed = self.hooks(document, &root);
        self.errors
            .extend(parsed.errors.drain(..).map(|(_, error)| error));
        self.parsed.push(parsed);
        self.servers.read(document, &root, Strictness::Strict)
    }

    fn hooks(&mut self, document: &Document, root: &Node<'_>) -> ParsedHooks {
        let reader = HooksReader {
            document,
            strictness: Strictness::Strict,
            source: self.layer.source,
            owner: Owner::Hookbox(Arc::clone(self.layer)),
            key_origin: document.path().display().to_string(),
        };
        let start = self.parsed.last().map(ParsedHooks::for_next_file);
        let mut parsed = reader.read_into(start.unwrap_or_default(), root);
        self.rules.read(&reader, root, &mut parsed);
        parsed
    }

    /// Reads one top-level key.
    fn read_setting(&mut self, document: &Document, field: &Field<'_>) -> Result<(), SpannedError> {
        let (name, node, source) = (&*field.name, &field.node, self.layer.source);
        let refuse =
            |message: &str| Err(SpannedError::new(field.at, format!("`{name}` {message}")));
        match name {
            "hooks" | rules::KEY | "mcp_servers" => {}
            "description" | "$schema" => drop(strict::<Option<String>>(name, node)?),
            requires::KEY => requires::check_value(node)?,
            "log" if source == Source::Project => {
                return refuse("cannot be set by a project: move it to your own configuration");
            }
            "log" => {
                // If the table has a mistake, the log stays off.
                let earlier = std::mem::replace(&mut self.log, LogEntry::off());
                let home = self.search.dirs.home.as_deref();
                let entry = strict::<LogEntry>(name, node)?.checked(&self.layer.dir, home);
                self.log = entry
                    .map_err(|cause| SpannedError::new(field.at, cause))?
                    .merged_over(earlier);
            }
            ONLY_MANAGED | ONLY_COMPONENTS if source != Source::Managed => {
                return refuse("can be set only by an administrator, in the managed layer");
            }
            ONLY_MANAGED if strict(name, node)? => self.allowed = Allowed::Managed,
            ONLY_COMPONENTS if strict(name, node)? => {
                self.allowed = self.allowed.max(Allowed::ManagedAndComponents);
            }
            ONLY_MANAGED | ONLY_COMPONENTS => {}
            signers::KEY if source == Source::Managed => {
                self.trusted_signers.extend(signers::read(field)?);
            }
            signers::KEY => self.unread.push(signers::misplaced(document, field)),
            "features" => {
                return refuse("is a setting of Codex's: to pause a hook, use `hookbox disable`");
            }
            _ => {
                let valid = &KEYS;
                return Err(top_level::unknown_key(&UnknownKey { field, valid }));
            }
        }
        Ok(())
    }

    /// Takes out the MCP hooks whose copies of their servers would be over the limit.
    fn limit_server_copies(&mut self) {
        let mut total = 0;
        let mut error = None;
        for parsed in &mut self.parsed {
            parsed.hooks.retain(|hook| {
                let Handler::Mcp(handler) = &hook.handler else {
                    return true;
                };
                if let Some(server) = self.servers.get(&handler.server)
                    && total <= MAX_SERVER_COPY_BYTES
                {
                    total += serde_json::json!(server).to_string().len();
                }
                if total > MAX_SERVER_COPY_BYTES {
                    let message = "the MCP servers, counted once for each hook that names one, are \
                                   over the limit of 1 MiB";
                    error.get_or_insert_with(|| hook.origin.error(message));
                }
                total <= MAX_SERVER_COPY_BYTES
            });
        }
        self.errors.extend(error);
    }

    /// A project's server is a program that nobody has approved. So it gets a name that only the
    /// project's own hooks use, and becomes part of their definitions, to be approved with them.
    fn finish_servers(&mut self) -> Vec<(String, McpServer)> {
        let servers = self.servers.finish().unwrap_or_else(|error| {
            self.errors.push(error);
            BTreeMap::new()
        });
        if self.layer.source != Source::Project {
            return servers.into_iter().collect();
        }
        self.limit_server_copies();
        let private = |name: &str| format!("{name}@{}", self.layer.dir.display());
        for hook in self.parsed.iter_mut().flat_map(|parsed| &mut parsed.hooks) {
            if let Hook {
                handler: Handler::Mcp(handler),
                definition:
                    Some(Definition {
                        handler: HandlerEntry::McpTool(entry),
                        ..
                    }),
                ..
            } = hook
                && let Some(server) = self.servers.get(&entry.server)
            {
                entry.project_server = Some(Box::new(server.clone()));
                handler.server_key = private(&entry.server);
            }
        }
        servers
            .into_iter()
            .map(|(name, server)| (private(&name), server))
            .collect()
    }
}
