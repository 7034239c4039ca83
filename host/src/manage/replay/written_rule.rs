//! Finding a rule by its name, to try it before it is trusted.

use std::path::Path;

use crate::config::Hook;
use crate::host::HostBuilder;
use crate::manage::catalog;

/// The rules called `name` as they are written now, and those that they need for their `after`.
/// `None` if there is no such rule, or if a file or a pack has that name.
pub(super) fn named(
    name: &Path,
    builder: HostBuilder,
    start_dir: &Path,
) -> anyhow::Result<Option<Vec<Hook>>> {
    let is_pack = |name: &str| catalog::packs_named(name).is_some();
    let Some(name) = name.to_str().filter(|it| !name.is_file() && !is_pack(it)) else {
        return Ok(None);
    };
    // A rule runs in the sandbox, and a replay acts on no verdict.
    let builder = builder.dangerously_bypass_hook_trust(true);
    let hooks = builder.inside_agent().one_shot().build().load(start_dir)?;
    let is_called = |hook: &Hook, name: &str| hook.rule().is_some_and(|rule| rule.name == name);

    let (mut chosen, mut others): (Vec<_>, Vec<_>) =
        hooks.iter().partition(|hook| is_called(hook, name));
    let mut next = 0;
    while let Some(&hook) = chosen.get(next) {
        for awaited in hook.rule().into_iter().flat_map(|it| it.awaited_rules()) {
            chosen.extend(others.extract_if(.., |other| {
                is_called(other, awaited) && other.layer_name() == hook.layer_name()
            }));
        }
        next += 1;
    }
    let switched_on = chosen.into_iter().map(|hook| Hook {
        enabled: true,
        ..hook.clone()
    });
    Ok(Some(switched_on.collect()).filter(|rules: &Vec<_>| !rules.is_empty()))
}
