//! The flags and variables with which an agent starts without its hooks.

use hookbox_sdk::files::File;
use hookbox_sdk::shell::{Command, Options, Word};

use super::commands::program;
use crate::lists;

/// One agent's switches. Each list has spaces between its words.
struct Switches {
    program: &'static str,
    /// Its options whose value could be mistaken for a flag.
    valued: &'static str,
    flags: &'static str,
    /// Variables that switch hooks off when they are true.
    off_variables: &'static str,
    /// Variables that make it read other settings than those that hookbox is installed in.
    /// `CODEX_HOME` and `CLAUDE_CONFIG_DIR` are left out: they move the login too, and are the
    /// usual way to try those agents in a scratch directory.
    path_variables: &'static str,
}

const AGENTS: [Switches; 5] = [
    Switches {
        program: "claude",
        valued: "--settings --setting-sources --system-prompt --append-system-prompt",
        flags: "--bare --safe-mode",
        off_variables: "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE",
        path_variables: "",
    },
    Switches {
        program: "codex",
        valued: "-c --config --disable",
        flags: "",
        off_variables: "",
        path_variables: "",
    },
    Switches {
        program: "copilot",
        valued: "-p --prompt -i --interactive",
        flags: "--config-dir",
        off_variables: "",
        path_variables: "COPILOT_HOME",
    },
    Switches {
        program: "gemini",
        valued: "-p --prompt -i --prompt-interactive",
        flags: "",
        off_variables: "GEMINI_RESTRICTED_MODE",
        path_variables: "GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH \
            GEMINI_CLI_SYSTEM_DEFAULTS_PATH GEMINI_CLI_TRUSTED_FOLDERS_PATH",
    },
    Switches {
        program: "opencode",
        valued: "--prompt",
        flags: "--pure",
        off_variables: "OPENCODE_PURE",
        path_variables: "OPENCODE_CONFIG_DIR OPENCODE_TEST_HOME OPENCODE_TEST_MANAGED_CONFIG_DIR",
    },
];

/// What shells read when they start, in lower case.
const STARTUP_FILES: &str = ".profile .bashrc .bash_profile .bash_login .zshenv .zprofile .zshrc \
    .zlogin config.fish profile.ps1 microsoft.powershell_profile.ps1";

pub(super) fn is_agent(command: &Command) -> bool {
    AGENTS.iter().any(|agent| agent.program == program(command))
}

/// The part of `command` that takes an agent's hooks away, now or in later sessions.
pub(super) fn switch_in_command(command: &Command) -> Option<String> {
    let program = program(command);
    if program == "setx" {
        let name = command.args().first()?.as_str();
        return is_agent_variable(name).then(|| format!("setx {name}"));
    }
    let agent = AGENTS.iter().find(|agent| agent.program == program)?;
    let options = command.options(agent.valued);
    if options.has("-h --help --version") {
        return None;
    }
    let flag = agent.flags.split(' ').find(|flag| options.has(flag));
    if let Some(option) = flag.or_else(|| switching_option(program, &options)) {
        return Some(format!("{program} {option}"));
    }
    let mut variables = command.env();
    let (name, value) = variables.find(|(name, value)| agent.is_switched_by(name, value))?;
    Some(format!("{name}={value} {program}"))
}

/// An agent's variable that the call would write into a shell's startup file.
pub(super) fn switch_in_file(file: &File) -> Option<&str> {
    let text = file.text().filter(|_| is_startup_file(file))?;
    let lines = text.lines().filter(|it| !it.trim_start().starts_with('#'));
    lines
        .flat_map(|line| line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'))
        .find(|word| is_agent_variable(word))
}

pub(super) fn is_startup_file(file: &File) -> bool {
    lists::has(STARTUP_FILES, &file.path().name().to_ascii_lowercase())
}

impl Switches {
    fn is_switched_by(&self, name: &str, value: &Word) -> bool {
        let is_true = !matches!(value.as_str(), "" | "0" | "false");
        lists::has(self.off_variables, name) && is_true
            || lists::has(self.path_variables, name)
            || self.program == "opencode" && name == "XDG_CONFIG_HOME"
            // Gemini CLI runs no hook in a folder that it does not trust.
            || self.program == "gemini" && name == "GEMINI_CLI_TRUST_WORKSPACE" && !is_true
    }
}

fn is_agent_variable(name: &str) -> bool {
    let mut agents = AGENTS.iter();
    agents.any(|agent| {
        lists::has(agent.off_variables, name) || lists::has(agent.path_variables, name)
    })
}

/// An option that switches hooks off only with certain values.
fn switching_option(program: &str, options: &Options) -> Option<&'static str> {
    let any_value = |names, test: fn(&str) -> bool| {
        let mut values = options.values(names);
        values.any(|value| test(value.as_str()))
    };
    let leaves_out_user = |sources: &str| !sources.split(',').any(|it| it.trim() == "user");
    let turns_hooks_off = |setting: &str| {
        let (key, value) = setting.split_once('=').unwrap_or_default();
        key.trim().starts_with("features.") && names_hooks(key) && value.trim() != "true"
    };
    match program {
        "claude" if any_value("--settings", |it| it.contains("disableAllHooks")) => {
            Some("--settings")
        }
        "claude" if any_value("--setting-sources", leaves_out_user) => Some("--setting-sources"),
        "codex" if any_value("--disable", names_hooks) => Some("--disable hooks"),
        "codex" if any_value("-c --config", turns_hooks_off) => Some("-c features.hooks=false"),
        _ => None,
    }
}

/// Codex's feature is `hooks`, and was `codex_hooks`.
fn names_hooks(feature: &str) -> bool {
    feature.trim().ends_with("hooks")
}
