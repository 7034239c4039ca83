//! A component or a configuration to try on logged events, before anyone depends on it.

use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use serde_json::{Map, Value, json};

use crate::config::{Approved, ComponentSource, Handler, Hook, Layer};
use crate::digest::MAX_COMPONENT_BYTES;
use crate::files;
use crate::host::HostBuilder;
use crate::sandbox::{Code, Contents, Description};
use crate::session::Hooks;

pub(crate) enum Candidate {
    /// A configuration file, which replaces every layer, as `--config` does.
    Config(PathBuf),
    /// A component, which runs beside today's components.
    Component(CandidateComponent),
}

pub(crate) struct CandidateComponent {
    code: Approved,
    /// An existing hook with one of these names is an older version of the candidate.
    names: Vec<String>,
    /// The hooks that `hookbox add` would create.
    new_hooks: Vec<Hook>,
    warnings: Vec<String>,
}

impl Candidate {
    /// Reads `file`. If it is a component with several policies, `policy` can pick one.
    pub async fn load(
        file: &Path,
        policy: Option<&str>,
        builder: HostBuilder,
        start_dir: &Path,
    ) -> anyhow::Result<Self> {
        let bytes = files::read(file, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read the candidate {}", file.display()))?;
        let builder = builder.discover(false).one_shot();
        if bytes.starts_with(b"\0asm") || file.extension().is_some_and(|it| it == "wasm") {
            let code = Code::from_bytes(bytes);
            let component = CandidateComponent::load(file, &code, policy, builder, start_dir);
            return Ok(Self::Component(component.await?));
        }
        ensure!(
            policy.is_none(),
            "--policy picks a policy of a component, but {} is not a component",
            file.display()
        );
        // Load it once now, so that a broken file is an error even if the log is empty.
        builder.layer(Layer::file(file)).build().load(start_dir)?;
        Ok(Self::Config(file.to_owned()))
    }

    /// The ways in which the candidate will not run as its author intended.
    pub fn warnings(&self) -> &[String] {
        match self {
            Self::Config(_) => &[],
            Self::Component(component) => &component.warnings,
        }
    }
}

impl CandidateComponent {
    async fn load(
        file: &Path,
        code: &Code,
        policy: Option<&str>,
        builder: HostBuilder,
        start_dir: &Path,
    ) -> anyhow::Result<Self> {
        let name = file.display().to_string();
        let host = builder.clone().build();
        let guest = host.sandbox().load(code).await.context(name.clone())?;
        let contents = guest.describe().await.context(name.clone())?;
        let policies = select_policies(&name, contents, policy)?;

        let mut names: Vec<_> = policies.iter().map(|it| it.name.clone()).collect();
        // A hook whose entry names no policy is named after its file.
        if policy.is_none() && policies.len() == 1 {
            names.extend(file.file_stem().map(|it| it.to_string_lossy().into_owned()));
        }

        let path = path::absolute(file)?;
        let hooks = load_hooks(&path, &policies, builder, start_dir)
            .with_context(|| format!("cannot make hooks from the description of {name}"))?;
        let mut warnings: Vec<_> = hooks.warnings().map(str::to_owned).collect();
        for policy in policies.iter().filter(|it| !it.needs.repeatable()) {
            warnings.push(format!(
                "`{}` asks for a `read`, `env` or `clock` grant, and a new candidate does not get \
                 those. To grant them, put it in a configuration file and replay that file",
                policy.name
            ));
        }
        let digest = code.digest();
        Ok(Self {
            code: Approved { path, digest },
            names,
            new_hooks: hooks.iter().cloned().collect(),
            warnings,
        })
    }

    /// If `hooks` has an older version of the candidate, the candidate replaces it and keeps its
    /// settings and grants. Otherwise the candidate is appended.
    pub(super) fn add_to(&self, hooks: &mut Vec<Hook>) {
        let mut replaced = false;
        for hook in hooks.iter_mut().filter(|hook| hook.held_back().is_none()) {
            if let Handler::Wasm(wasm) = &mut hook.handler
                && self.names.contains(&wasm.name())
            {
                // A pack's policy name is part of its source, which is about to change.
                wasm.policy = wasm.policy().map(str::to_owned);
                wasm.source = ComponentSource::File(self.code.path.clone());
                wasm.approved = Some(self.code.clone());
                wasm.sha256 = None;
                replaced = true;
            }
        }
        if !replaced {
            hooks.extend_from_slice(&self.new_hooks);
        }
    }
}

/// The policy called `wanted`, or else all of the component's policies.
fn select_policies(
    component: &str,
    contents: Contents,
    wanted: Option<&str>,
) -> anyhow::Result<Vec<Description>> {
    let Contents::Policies(policies) = contents else {
        bail!(
            "{component} is a plain WASI command, so it cannot say which events it handles: put \
             it in a configuration file, and replay that file"
        );
    };
    let Some(wanted) = wanted else {
        return Ok(policies);
    };
    if let Some(policy) = policies.iter().find(|policy| policy.name == wanted) {
        return Ok(vec![policy.clone()]);
    }
    let names: Vec<_> = policies.into_iter().map(|policy| policy.name).collect();
    bail!(
        "{component} has no policy `{wanted}`. Its policies are: {}",
        names.join(", ")
    )
}

/// Loads a temporary configuration that registers each policy as it describes itself.
fn load_hooks(
    component: &Path,
    policies: &[Description],
    builder: HostBuilder,
    start_dir: &Path,
) -> anyhow::Result<Hooks> {
    let component = component.to_str().context("its path is not UTF-8")?;
    let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
    let config = dir.path().join("candidate.json");
    std::fs::write(&config, configuration(component, policies).to_string())?;
    Ok(builder.layer(Layer::file(config)).build().load(start_dir)?)
}

fn configuration(component: &str, policies: &[Description]) -> Value {
    let mut events = Map::new();
    for policy in policies {
        // These two grants are harmless in a replay, where no verdict is acted on.
        let grants = json!({"approve": policy.needs.approve, "rewrite": policy.needs.rewrite});
        let group = json!({
            "matcher": policy.matcher.as_deref().unwrap_or("*"),
            "hooks": [
                {"type": "wasm", "component": component, "policy": policy.name, "grants": grants},
            ],
        });
        for event in &policy.events {
            if let Value::Array(groups) = events.entry(event).or_insert(json!([])) {
                groups.push(group.clone());
            }
        }
    }
    json!({"hooks": events})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Grants;

    #[test]
    fn a_new_candidate_gets_no_grant_that_reaches_outside_the_sandbox() {
        let policy = Description {
            name: "curious".into(),
            summary: String::new(),
            events: vec!["Stop".into()],
            matcher: None,
            needs: Grants {
                rewrite: true,
                clock: true,
                read: vec![".".into()],
                env: vec!["TOKEN".into()],
                ..Grants::default()
            },
        };
        let config = configuration("/curious.wasm", &[policy]);
        assert_eq!(
            config["hooks"]["Stop"][0]["hooks"][0]["grants"],
            json!({"approve": false, "rewrite": true})
        );
    }
}
