//! A pack, a rule, a component or a configuration to try on logged events, before anyone depends on it.

use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use serde_json::{Map, Value, json};

use super::written_rule;
use crate::config::{Approved, ComponentSource, Handler, Hook, Layer, PACKS};
use crate::digest::MAX_COMPONENT_BYTES;
use crate::host::HostBuilder;
use crate::manage::catalog;
use crate::manage::hooks::add::{EntryOptions, triggers};
use crate::sandbox::{Code, Contents, Description};
use crate::session::Hooks;
use crate::{files, text};

pub(crate) enum Candidate {
    /// A configuration file, which replaces every layer, as `--config` does.
    Config(PathBuf),
    /// A component, which runs beside today's components.
    Component(CandidateComponent),
    /// The hooks that `hookbox add` would create for some packs.
    Packs(Vec<Hook>),
    /// A rule as it is written now, trusted or not, with the rules that its `after` depends on.
    Rules(Vec<Hook>),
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
    /// `source` is a pack's name, `recommended`, a file, or else a rule's name. If it is a
    /// component with several policies, `policy` can pick one.
    pub async fn load(
        source: &Path,
        policy: Option<&str>,
        builder: HostBuilder,
        start_dir: &Path,
    ) -> anyhow::Result<Self> {
        if let Some(rules) = written_rule::named(source, builder.clone(), start_dir)? {
            ensure!(
                policy.is_none(),
                "--policy picks a policy of a component, and a rule is one policy"
            );
            return Ok(Self::Rules(rules));
        }
        let builder = builder.discover(false).one_shot();
        if let Some(packs) = packs_named_by(source)? {
            ensure!(
                policy.is_none(),
                "--policy picks a policy of a component, and a pack is one policy"
            );
            return Self::load_packs(&packs, builder, start_dir).await;
        }
        let file = source;
        let bytes = files::read(file, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read the candidate {}", file.display()))?;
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

    async fn load_packs(
        names: &[&str],
        builder: HostBuilder,
        start_dir: &Path,
    ) -> anyhow::Result<Self> {
        let host = builder.clone().build();
        let contents = host.sandbox().load(&Code::Packs).await?.describe().await?;
        let mut packs = select_policies("the built-in component", contents, None)?;
        packs.retain(|pack| names.contains(&pack.name.as_str()));
        let entry = |pack: &Description| json!({"type": "wasm", "pack": pack.name});
        let hooks = load_hooks(&configuration(&packs, entry)?, builder, start_dir)?;
        Ok(Self::Packs(hooks.iter().cloned().collect()))
    }

    /// Adds the candidate to today's hooks. A pack that is already on keeps its own entries.
    pub(super) fn add_to(&self, hooks: &mut Vec<Hook>) {
        match self {
            Self::Config(_) => {}
            Self::Component(component) => component.add_to(hooks),
            Self::Rules(rules) => {
                hooks.retain(|hook| rules.iter().all(|rule| rule.key != hook.key));
                hooks.extend_from_slice(rules);
            }
            Self::Packs(packs) => {
                let running = hooks
                    .iter()
                    .filter(|it| it.held_back().is_none() && it.rule().is_none());
                let running = running.filter_map(|hook| Some(hook.wasm()?.name()));
                let running: Vec<_> = running.collect();
                let new = packs.iter().filter(|pack| !running.contains(&pack.name()));
                hooks.extend(new.cloned());
            }
        }
    }

    /// The ways in which the candidate will not run as its author intended.
    pub fn warnings(&self) -> &[String] {
        match self {
            Self::Config(_) | Self::Packs(_) | Self::Rules(_) => &[],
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
        let component = path.to_str().context("the candidate's path is not UTF-8")?;
        let hooks = configuration(&policies, |policy| component_entry(component, policy))
            .and_then(|config| load_hooks(&config, builder, start_dir))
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
    fn add_to(&self, hooks: &mut Vec<Hook>) {
        let mut replaced = false;
        for hook in hooks.iter_mut().filter(|hook| hook.held_back().is_none()) {
            if let Handler::Wasm(wasm) = &mut hook.handler
                && wasm.rule.is_none()
                && self.names.contains(&wasm.name())
            {
                // A pack's name and grants come from its source, which is about to change.
                wasm.grants = wasm.effective_grants().into_owned();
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

/// `None` if `source` is to be read as a file.
fn packs_named_by(source: &Path) -> anyhow::Result<Option<Vec<&str>>> {
    let name = source.to_str().filter(|it| !it.contains(['.', '/', '\\']));
    if let Some(packs) = name.and_then(catalog::packs_named) {
        return Ok(Some(packs));
    }
    match name.filter(|_| !source.is_file()) {
        None => Ok(None),
        Some(other) => bail!(
            "{other} is neither a file nor a pack: {}",
            text::suggest(other, &PACKS)
        ),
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

fn load_hooks(config: &Value, builder: HostBuilder, start_dir: &Path) -> anyhow::Result<Hooks> {
    let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
    let file = dir.path().join("candidate.json");
    std::fs::write(&file, config.to_string())?;
    Ok(builder.layer(Layer::file(file)).build().load(start_dir)?)
}

/// A configuration that registers the `entry` of each policy where `hookbox add` would.
fn configuration(
    policies: &[Description],
    entry: impl Fn(&Description) -> Value,
) -> anyhow::Result<Value> {
    let mut events = Map::new();
    for policy in policies {
        for (event, matcher) in triggers(Some(policy), &EntryOptions::default())? {
            let mut group = json!({"hooks": [entry(policy)]});
            if let Some(matcher) = matcher {
                group["matcher"] = matcher.into();
            }
            if let Value::Array(groups) = events.entry(event.name()).or_insert(json!([])) {
                groups.push(group);
            }
        }
    }
    Ok(json!({"hooks": events}))
}

fn component_entry(component: &str, policy: &Description) -> Value {
    // These grants are harmless in a replay: no verdict is acted on, and facts come from the log.
    let needs = &policy.needs;
    let grants = json!({
        "approve": needs.approve,
        "rewrite": needs.rewrite,
        "facts": needs.facts,
        "state": needs.state,
    });
    json!({"type": "wasm", "component": component, "policy": policy.name, "grants": grants})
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
        assert_eq!(
            component_entry("/curious.wasm", &policy)["grants"],
            json!({"approve": false, "rewrite": true, "facts": false, "state": false})
        );
    }
}
