//! A file to try before anyone depends on it.

use std::path::Path;

use anyhow::{Context as _, bail};
use serde_json::{Value, json};

use crate::cli::options::GlobalArgs;
use crate::cli::terminal::complain;
use crate::config::{Approved, ComponentSource, Handler};
use crate::digest::MAX_COMPONENT_BYTES;
use crate::sandbox::{Code, Contents, Description};
use crate::{Hook, Layer, files};

pub(super) enum Candidate<'a> {
    None,
    /// It stands in for every layer, as `--config` does.
    Config(&'a Path),
    Component {
        code: Approved,
        /// The names that its entries would go by.
        names: Vec<String>,
        /// The entries that `hookbox add` would write.
        entries: Vec<Hook>,
    },
}

impl<'a> Candidate<'a> {
    pub async fn load(
        file: &'a Path,
        policy: Option<&str>,
        global: &GlobalArgs,
    ) -> anyhow::Result<Self> {
        let shown = file.display();
        let bytes = files::read(file, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read the candidate {shown}"))?;
        let builder = global.builder().discover(false).one_shot();
        if !bytes.starts_with(b"\0asm") && file.extension().is_none_or(|it| it != "wasm") {
            if policy.is_some() {
                bail!("--policy picks a policy of a component, but {shown} is not one");
            }
            // A broken file is an error even if the log is empty.
            (builder.layer(Layer::file(file)).build()).load(global.start_dir())?;
            return Ok(Self::Config(file));
        }

        let (path, code) = (std::path::absolute(file)?, Code::from_bytes(bytes));
        let host = builder.clone().build();
        let contents = async { host.sandbox().load(&code).await?.describe().await }.await;
        let Contents::Policies(mut policies) = contents.with_context(|| shown.to_string())? else {
            bail!(
                "{shown} is a plain WASI command, which cannot say which events it judges: name \
                 it in a configuration, and replay that file"
            );
        };
        let mut names: Vec<_> = policies.iter().map(|it| it.name.clone()).collect();
        if let Some(policy) = policy {
            policies.retain(|it| it.name == policy);
            if policies.is_empty() {
                bail!(
                    "{shown} has no policy `{policy}`, only: {}",
                    names.join(", ")
                );
            }
            names = vec![policy.to_owned()];
        } else if let ([_], Some(stem)) = (&*policies, file.file_stem()) {
            // An entry that names no policy goes by its file.
            names.push(stem.to_string_lossy().into_owned());
        }

        let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
        let config = dir.path().join("candidate.json");
        std::fs::write(&config, configuration(&path, &policies).to_string())?;
        let hooks = (builder.layer(Layer::file(config)).build()).load(global.start_dir());
        let hooks = hooks.with_context(|| format!("{shown} describes itself wrongly"))?;
        (hooks.warnings()).for_each(|warning| complain("warning", warning));
        let digest = code.digest();
        Ok(Self::Component {
            code: Approved { path, digest },
            names,
            entries: hooks.iter().cloned().collect(),
        })
    }

    /// A new version of a policy takes the old one's place, with its settings and its grants.
    /// Otherwise the candidate is added.
    pub fn join(&self, hooks: &mut Vec<Hook>) {
        let Self::Component {
            code,
            names,
            entries,
        } = self
        else {
            return;
        };
        let mut replaced = false;
        for hook in hooks.iter_mut().filter(|hook| hook.held_back().is_none()) {
            if let Handler::Wasm(wasm) = &mut hook.handler
                && names.contains(&wasm.name())
            {
                wasm.policy = wasm.policy().map(str::to_owned);
                wasm.source = ComponentSource::File(code.path.clone());
                (wasm.approved, wasm.sha256) = (Some(code.clone()), None);
                replaced = true;
            }
        }
        if !replaced {
            hooks.extend_from_slice(entries);
        }
    }
}

fn configuration(component: &Path, policies: &[Description]) -> Value {
    let mut events = serde_json::Map::new();
    for Description {
        name,
        events: judged,
        matcher,
        needs,
        ..
    } in policies
    {
        if !needs.repeatable() {
            complain(
                "note",
                format_args!(
                    "`{name}` asks for a `read`, `env` or `clock` grant, which a new candidate \
                     does not get: to give it, replay a configuration that does"
                ),
            );
        }
        // These two reach nothing in a replay, where no verdict is acted on.
        let grants = json!({"approve": needs.approve, "rewrite": needs.rewrite});
        let component = component.to_string_lossy();
        let entry =
            json!({"type": "wasm", "component": component, "policy": name, "grants": grants});
        let group = json!({"matcher": matcher.as_deref().unwrap_or("*"), "hooks": [entry]});
        for event in judged {
            if let Value::Array(groups) = events.entry(event).or_insert(json!([])) {
                groups.push(group.clone());
            }
        }
    }
    json!({"hooks": events})
}
