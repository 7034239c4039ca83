//! A project's layer as it stands on disk, made safe to run whoever wrote it.

use std::path::{self, Path, PathBuf};

use anyhow::ensure;

use super::CASES_FILE;
use super::cases::{CaseFile, PROJECT, Target};
use crate::config::{self, Config, Handler, Hook, PROJECT_DIR, Trust};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::handlers::wasm;
use crate::host::Host;
use crate::manage::rule_examples::{self, Example};
use crate::signature::{self, Signature};
use crate::trust::{self, Review, ReviewedHook, TrustState};

/// Whether a bare `hookbox test` in `dir` is about a policy's crate, and not about the project.
pub(crate) fn is_among_a_policys_cases(dir: &Path) -> bool {
    let has_cases = |dir: &Path| dir.join(CASES_FILE).symlink_metadata().is_ok();
    let below_layer = |dir: &&Path| !dir.join(PROJECT_DIR).is_dir();
    let is_policy = |dir: &Path| has_cases(dir) && dir.join("Cargo.toml").is_file();
    !dir.ends_with(PROJECT_DIR)
        && (has_cases(dir) || dir.ancestors().take_while(below_layer).any(is_policy))
}

/// The directory that has the layer, if `file` holds a layer's cases.
pub(crate) fn dir_of_layer_with_cases(file: &Path) -> Option<PathBuf> {
    let file = path::absolute(file).ok()?;
    let layer = file.parent().filter(|dir| dir.ends_with(PROJECT_DIR))?;
    let dir = layer.parent()?;
    (file.ends_with(CASES_FILE) && file.exists()).then(|| dir.to_owned())
}

/// Every `.hookbox/` from the top of the project down to the starting directory.
pub(crate) struct ProjectLayer {
    /// Its sandboxed policies all count as trusted. Its other hooks keep the trust that they have.
    pub(super) config: Config,
    /// The directories that exist, the outermost first.
    pub dirs: Vec<PathBuf>,
    /// What is broken, so that no result could be relied on.
    pub errors: Vec<String>,
    /// Among them, each hook that does not run here as it would in an agent.
    pub warnings: Vec<Diagnostic>,
    /// Some hook needs the real project, so the cases cannot happen in a made-up one.
    needs_disk: bool,
}

impl ProjectLayer {
    pub async fn load(host: &Host, start: &Path) -> anyhow::Result<Self> {
        let mut search = host.search().clone();
        search.for_review = true;
        let mut config = config::load_project_alone(&search, &path::absolute(start)?);
        let dirs = config.layers.iter().map(|layer| layer.dir.clone());
        let dirs: Vec<_> = dirs.filter(|dir| dir.symlink_metadata().is_ok()).collect();
        ensure!(
            !dirs.is_empty(),
            "there is nothing to test: this directory has no {CASES_FILE}, and {} has no \
             {PROJECT_DIR}/",
            config.project.display()
        );

        let (mut warnings, skipped): (Vec<_>, Vec<_>) = std::mem::take(&mut config.diagnostics)
            .into_iter()
            .partition(|diagnostic| diagnostic.effect() == Effect::Advisory);
        let cache = search.dirs.cache.as_deref();
        let stale = |dir: &PathBuf| stale_signature(dir, &config, cache);
        warnings.extend(dirs.iter().filter_map(stale));
        let errors = config.errors().map(ToString::to_string);
        let errors = errors.chain(skipped.iter().map(ToString::to_string));
        let errors = errors.collect();
        let needs_disk = config.hooks.iter().any(needs_disk);
        let mut review = Review::new(&mut config, &search);
        let mut layer = Self {
            config,
            dirs,
            errors,
            warnings,
            needs_disk,
        };
        for reviewed in std::mem::take(&mut review.hooks) {
            if reviewed.is_written() {
                layer.add(reviewed, &review, host).await;
            }
        }
        Ok(layer)
    }

    /// Judges the `match` and `no_match` examples of every rule.
    pub async fn examples(&self, host: &Host) -> Vec<Example<'_>> {
        let hooks: Vec<_> = self.config.hooks.iter().collect();
        rule_examples::check(host.sandbox(), &hooks).await
    }

    /// Reads the cases of each directory that has some.
    pub fn case_files(&self) -> anyhow::Result<Vec<CaseFile>> {
        let real = &self.config.project;
        let project = if self.needs_disk {
            real
        } else {
            Path::new(PROJECT)
        };
        let mut files = Vec::new();
        let paths = self.dirs.iter().map(|dir| dir.join(CASES_FILE));
        for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
            let file = CaseFile::read_for(&path, Target::Layer { project })?;
            // Nobody has approved this file, so it must not point a `read` grant elsewhere.
            ensure!(
                file.project == project || file.project == *real,
                "{}: `project` can only be this project, {}",
                path.display(),
                real.display()
            );
            files.push(file);
        }
        Ok(files)
    }

    async fn add(&mut self, reviewed: ReviewedHook, review: &Review, host: &Host) {
        let is_trusted = reviewed.state == TrustState::Approved;
        let bytes = review.approved_copy(&reviewed).filter(|_| is_trusted);
        let bytes = bytes.or_else(|| trust::fetched(review, &reviewed.hook, host.search()));
        let mut hook = reviewed.hook;
        hook.trust = Trust::Trusted;
        if let Handler::Wasm(wasm) = &mut hook.handler {
            wasm.approved = bytes;
            if !is_trusted {
                self.withhold_secrets(&mut hook);
            }
        } else if !is_trusted {
            hook.trust = Trust::Untrusted;
            let problem = "is not run, because it is not trusted and has no sandbox";
            self.warn_untrusted(&hook, problem);
        } else if reviewed.pause.is_some() {
            hook.enabled = false;
            let problem = "is not run, because it is disabled";
            self.warnings
                .push(about(&hook, DiagnosticCode::Disabled, problem));
        } else if let Handler::Mcp(mcp) = &hook.handler
            && !self.config.mcp_servers.contains_key(&mcp.server_key)
        {
            hook.enabled = false;
            let problem = "is not run, because the project does not define its server";
            self.warnings
                .push(about(&hook, DiagnosticCode::Invalid, problem));
        }
        if let Err(cause) = check_loads(&hook, host).await {
            let problem = format!("is broken: {cause}");
            let error = about(&hook, DiagnosticCode::Invalid, &problem);
            self.errors.push(error.to_string());
        }
        self.config.hooks.push(hook);
    }

    /// Whatever a policy can read it can print, into a log that its author may see. That goes for
    /// the project's own files too, as a checkout in CI can hold a token.
    fn withhold_secrets(&mut self, hook: &mut Hook) {
        if let Handler::Wasm(wasm) = &mut hook.handler
            && !(wasm.grants.read.is_empty() && wasm.grants.env.is_empty())
        {
            wasm.grants.read.clear();
            wasm.grants.env.clear();
            let problem = "runs without its `read` and `env` grants, because it is not trusted";
            self.warn_untrusted(hook, problem);
        }
    }

    fn warn_untrusted(&mut self, hook: &Hook, problem: &str) {
        let warning = about(hook, DiagnosticCode::Untrusted, problem);
        self.warnings
            .push(warning.with_fix("review it with `hookbox trust`"));
    }
}

/// Only a warning, because a change is tested before it is signed.
fn stale_signature(dir: &Path, config: &Config, cache: Option<&Path>) -> Option<Diagnostic> {
    let cause = match Signature::read(dir)? {
        Ok(Signature { statement, .. }) => statement
            .changed_file(&config.files_in(dir))
            .or_else(|| statement.changed_component(dir, cache))?,
        Err(cause) => cause,
    };
    let message = format!("this signature approves nothing in a fresh clone, because {cause}");
    let warning = Diagnostic::new(DiagnosticCode::Signature, Effect::Advisory, message);
    let fix = "have a signer run `hookbox sign`";
    Some(
        warning
            .in_file(&dir.join(signature::FILE_NAME))
            .with_fix(fix),
    )
}

/// This does not depend on trust, so that the cases happen in the same place on every machine.
fn needs_disk(hook: &Hook) -> bool {
    hook.wasm().is_none_or(|wasm| !wasm.grants.read.is_empty())
}

fn about(hook: &Hook, code: DiagnosticCode, problem: &str) -> Diagnostic {
    let message = format!("the hook `{}` {problem}", hook.name());
    Diagnostic::new(code, Effect::Advisory, message).at(&hook.origin)
}

/// Finds what would break a hook even though no case reaches it.
async fn check_loads(hook: &Hook, host: &Host) -> anyhow::Result<()> {
    if let Some(error) = hook.matcher.error() {
        anyhow::bail!(error);
    }
    let Some(handler) = hook.wasm() else {
        return Ok(());
    };
    let cache = host.search().dirs.cache.as_deref();
    let code = wasm::code(handler, cache).map_err(anyhow::Error::msg)?;
    let guest = host.sandbox().load(&code).await?;
    Ok(guest.check(handler.policy(), &handler.settings).await?)
}
