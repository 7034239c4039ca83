//! Filling the compile cache, so that the first call does not have to.

use super::install::advisory;
use crate::diagnostic::Diagnostic;
use crate::handlers::wasm;
use crate::sandbox::Code;
use crate::session::Hooks;

/// The components that the agent's first call would have to compile, and the built-in packs.
pub(crate) fn uncompiled(hooks: &Hooks) -> Vec<Code> {
    let cache = hooks.host.search().dirs.cache.as_deref();
    hooks
        .iter()
        .filter(|hook| hook.held_back().is_none())
        .filter_map(|hook| wasm::code(hook.wasm()?, cache).ok())
        .chain([Code::Packs])
        .filter(|code| !hooks.host.sandbox().is_compiled(code))
        .collect()
}

/// Compiles `components` into the cache, and reports those that are broken.
pub(crate) async fn compile(hooks: &Hooks, components: &[Code]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for code in components {
        if let Err(failure) = hooks.host.sandbox().load(code).await {
            warnings.push(advisory(format!("a component is broken: {failure}")));
        }
    }
    warnings
}
