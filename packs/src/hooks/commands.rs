//! Commands that change which hooks run.

use hookbox_sdk::shell::Command;

use crate::lists;

/// A program, the subcommands that lead to the verb, and the verbs that change hooks.
const CHANGING: [(&str, &str, &str); 12] = [
    ("hookbox", "", HOOKBOX_VERBS),
    ("claude", "plugin", PLUGIN_VERBS),
    ("claude", "plugins", PLUGIN_VERBS),
    ("claude", "config", "set add remove rm"),
    ("codex", "plugin", PLUGIN_VERBS),
    ("codex", "plugins", PLUGIN_VERBS),
    ("codex", "features", "enable disable"),
    ("copilot", "plugin", PLUGIN_VERBS),
    ("copilot", "plugins", PLUGIN_VERBS),
    ("gemini", "extension", PLUGIN_VERBS),
    ("gemini", "extensions", PLUGIN_VERBS),
    ("gemini", "hooks", "migrate"),
];
const HOOKBOX_VERBS: &str =
    "trust disable enable add remove install uninstall import init allow sign";
const PLUGIN_VERBS: &str = "install i add uninstall remove rm enable disable update link";

const PACKAGE_MANAGERS: &str = "cargo brew apt apt-get dnf yum winget scoop choco";

/// The program's name. `npx` starts an agent by the name of its package.
pub(super) fn program(command: &Command) -> &str {
    match command.program() {
        "claude-code" => "claude",
        "gemini-cli" => "gemini",
        "opencode-ai" => "opencode",
        other => other,
    }
}

/// The start of the command, if it changes hookbox or an agent's settings. `hookbox_verbs`
/// replaces the table's verbs for hookbox.
pub(super) fn changing_command(
    command: &Command,
    hookbox_verbs: Option<&[String]>,
) -> Option<String> {
    let program = program(command);
    if program == "opencode" {
        return changing_opencode_command(command);
    }
    let is_hookbox_verb = |verb: &str| match hookbox_verbs {
        Some(verbs) => verbs.iter().any(|listed| listed == verb),
        None => lists::has(HOOKBOX_VERBS, verb),
    };
    let is_package_manager = lists::has(PACKAGE_MANAGERS, program);
    if !is_package_manager && !CHANGING.iter().any(|(name, ..)| *name == program) {
        return None;
    }
    let options = command.options("--project --config --system-dir --agent --root --scope");
    if options.has("-h --help --dry-run") {
        return None;
    }
    let operands: Vec<&str> = options.operands().iter().map(|it| it.as_str()).collect();
    if is_package_manager {
        let verb = operands
            .iter()
            .find(|it| lists::has("uninstall remove rm purge", it))?;
        // `cargo remove` only drops a dependency.
        let uninstalls = program != "cargo" || *verb == "uninstall";
        let is_refused = is_hookbox_verb("uninstall");
        return (uninstalls && is_refused && operands.contains(&"hookbox"))
            .then(|| format!("{program} {verb} hookbox"));
    }
    let mut rows = CHANGING.iter().filter(|(name, ..)| *name == program);
    rows.find_map(|(_, subcommand, verbs)| match operands.as_slice() {
        // A verb that is not known may be any of them.
        [verb, ..]
            if subcommand.is_empty()
                && (is_hookbox_verb(verb) || !options.operands()[0].is_known()) =>
        {
            Some(format!("{program} {verb}"))
        }
        [first, verb, ..] if first == subcommand && lists::has(verbs, verb) => {
            Some(format!("{program} {subcommand} {verb}"))
        }
        _ => None,
    })
}

/// Version 1 has no verb: `opencode plugin MODULE` installs the module.
fn changing_opencode_command(command: &Command) -> Option<String> {
    let options = command.options("--log-level");
    if options.has("-h --help --dry-run") {
        return None;
    }
    let operands: Vec<&str> = options.operands().iter().map(|it| it.as_str()).collect();
    match operands.as_slice() {
        ["plugin" | "plug", "list" | "check", ..] => None,
        ["plugin" | "plug", word, ..] => Some(format!("opencode plugin {word}")),
        ["uninstall", ..] => Some("opencode uninstall".to_owned()),
        _ => None,
    }
}
