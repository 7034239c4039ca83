//! A layer of configuration that the caller supplies.

use std::path::{self, PathBuf};

use crate::config::parse::handler::holds_wasm;
use crate::config::parse::requires;
use crate::config::parse::rules::{self, LayerRules, holds_misplaced_rules};
use crate::config::{Config, HooksReader, Owner, ServerEntries, Source, Strictness, top_level};
use crate::diagnostic::ConfigError;
use crate::document::{Document, Format, MAX_CONFIG_BYTES, UnknownKey};
use crate::files::MIB;

const KEYS: [&str; 6] = [
    "hooks",
    rules::KEY,
    "description",
    requires::KEY,
    "mcp_servers",
    "$schema",
];

/// A layer of configuration that the caller supplies. It is trusted by being supplied.
///
/// It follows Codex's rules, and may also hold `wasm` handlers and `[[rule]]` entries, which are
/// checked strictly.
///
/// ```
/// use hookbox::{Host, Layer, Trust};
///
/// let from_the_cloud = r#"
///     [[hooks.PreToolUse]]
///     hooks = [{ type = "wasm", pack = "block-force-push" }]
/// "#;
/// let layer = Layer::text("company.toml", from_the_cloud).managed();
/// let hooks = Host::builder().discover(false).layer(layer).build().load(".")?;
/// assert_eq!(hooks.iter().map(|hook| hook.trust()).collect::<Vec<_>>(), [Trust::Managed]);
/// # Ok::<(), hookbox::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Layer {
    path: PathBuf,
    text: Option<String>,
    source: Source,
}

impl Layer {
    /// A JSON or TOML file, which is read at each [load](crate::Host::load).
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            path: path::absolute(&path).unwrap_or(path),
            text: None,
            source: Source::Supplied,
        }
    }

    /// JSON or TOML that counts as the file `path`: for keys, for messages, and for finding
    /// components beside it. The file need not exist.
    pub fn text(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::file(path)
        }
    }

    /// Makes it an administrator's layer, such as one from an MDM profile. Its hooks cannot be
    /// disabled, and run where only managed hooks may.
    #[must_use]
    pub fn managed(mut self) -> Self {
        self.source = Source::Managed;
        self
    }

    pub(crate) fn load(&self, config: &mut Config) -> Result<(), ConfigError> {
        let document = self.document()?;
        let root = document.parse()?;
        if let Some(error) = requires::unmet(&document, &root) {
            return Err(error);
        }
        if let Some(Err(error)) = root.get(requires::KEY).map(requires::check_value) {
            return Err(document.error(error));
        }
        if let Some(error) = root.repeated_key() {
            return Err(document.error(error));
        }
        for field in root
            .fields()
            .iter()
            .filter(|field| !KEYS.contains(&&*field.name))
        {
            // A TOML file may be a whole `config.toml` of Codex's.
            if document.format == Format::Json
                || holds_wasm(&field.node)
                || holds_misplaced_rules(field)
            {
                let valid = &KEYS;
                return Err(document.error(top_level::unknown_key(&UnknownKey { field, valid })));
            }
            config
                .diagnostics
                .extend(top_level::misplaced_hooks(&document, field));
        }
        let reader = HooksReader {
            document: &document,
            strictness: Strictness::StrictForWasm,
            source: self.source,
            owner: Owner::Other,
            key_origin: self.path.display().to_string(),
        };
        let mut parsed = reader.read(&root);
        let mut rules = LayerRules::default();
        rules.read(&reader, &root, &mut parsed);
        let across_rules = rules.finish(std::slice::from_mut(&mut parsed));
        let errors = std::mem::take(&mut parsed.errors).into_iter();
        if let Some(error) = errors.map(|(_, error)| error).chain(across_rules).next() {
            return Err(error);
        }
        let mut servers = ServerEntries::default();
        servers.read(&document, &root, Strictness::StrictForWasm)?;
        config.mcp_servers.extend(servers.finish()?);
        tracing::debug!(file = ?self.path, hooks = parsed.hooks.len(), "loaded a supplied layer");
        config.add(parsed);
        Ok(())
    }

    fn document(&self) -> Result<Document, ConfigError> {
        let mut document = match &self.text {
            Some(text) if text.len() > MAX_CONFIG_BYTES => {
                let cause = format!("it is over the limit of {} MiB", MAX_CONFIG_BYTES / MIB);
                return Err(ConfigError::unreadable(&self.path, cause));
            }
            Some(text) => {
                let text = text.trim_start_matches('\u{feff}').into();
                Document::new(self.path.clone(), text, Format::Toml)
            }
            None => Document::read(&self.path, Format::Toml)?
                .ok_or_else(|| ConfigError::unreadable(&self.path, "there is no such file"))?,
        };
        // No TOML file starts with a brace.
        let named_json = self
            .path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        if named_json || document.origin.text().trim_start().starts_with('{') {
            document.format = Format::Json;
        }
        Ok(document.with_plain_line_ends())
    }
}
