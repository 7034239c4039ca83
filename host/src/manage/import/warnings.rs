//! What a person should know about a hook that is about to serve every agent.

use super::layer::UserLayer;
use crate::agents::import::{Entry, command_of};
use crate::agents::settings::CommandLine;
use crate::config::Hook;
use crate::files::{self, MIB};
use crate::manage::doctor::ProgramFinder;
use crate::protocol::Agent;
use crate::session::Hooks;

/// Each warning completes a sentence that starts with "it". The hook comes from `source`.
pub(super) fn about(entry: &Entry, source: Agent, own: &Hooks, layer: &UserLayer) -> Vec<String> {
    let Ok(hook) = layer.hook(entry) else {
        return Vec::new();
    };
    let code = code_of(&hook, own);
    let mut warnings: Vec<_> = Agent::ALL
        .into_iter()
        .filter(|agent| *agent != source)
        .filter_map(|agent| agent.adapter().blind_spot(&hook, &code))
        .collect();
    if layer.hooks().any(|other| is_variant(&other.hook, &hook)) {
        warnings.push("is in hookbox already with other keys, so it may run twice".into());
    }
    if hook.status_message.is_some() {
        warnings.push("has a `statusMessage`, which an agent does not show for hookbox".into());
    }
    warnings
}

fn is_variant(a: &Hook, b: &Hook) -> bool {
    a.event == b.event && command_of(a) == command_of(b) && a.definition != b.definition
}

/// The hook's command, and the text of each file that one of its words names.
fn code_of(hook: &Hook, own: &Hooks) -> String {
    let Some(command) = command_of(hook) else {
        return String::new();
    };
    let mut code = command.to_line();
    let words = match command {
        CommandLine::Shell(line) => shlex::Shlex::new(&line).collect(),
        CommandLine::Exec { program, args } => [vec![program], args].concat(),
    };
    let finder = ProgramFinder::new(own);
    for path in words.iter().filter_map(|word| finder.resolve(word)) {
        if let Ok(bytes) = files::read(&path, MIB) {
            code += &String::from_utf8_lossy(&bytes);
        }
    }
    code
}
