//! `protect-hooks`

use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::Command;
use hookbox_sdk::{Description, Event, Policy, Verdict};

use crate::guard::{Finding, covers, guard, quoted, rules};

/// Protected in the project, in the home, and wherever else the same names occur.
const PLACES: [(&str, Rule); 19] = [
    (".hookbox", Rule::HookboxConfig),
    (".hookbox/config.toml", Rule::HookboxConfig),
    (".hookbox/hooks.json", Rule::HookboxConfig),
    (".config/hookbox", Rule::HookboxConfig),
    ("AppData/Roaming/hookbox", Rule::HookboxConfig),
    ("ProgramData/hookbox", Rule::HookboxConfig),
    (".local/state/hookbox", Rule::HookboxState),
    (".cache/hookbox", Rule::HookboxState),
    ("AppData/Local/hookbox", Rule::HookboxState),
    (".codex/hooks.json", Rule::AgentConfig),
    (".codex/config.toml", Rule::AgentConfig),
    (".codex/hooks", Rule::AgentConfig),
    (".codex/plugins", Rule::AgentConfig),
    (".claude/settings.json", Rule::AgentConfig),
    (".claude/settings.local.json", Rule::AgentConfig),
    (".claude/hooks", Rule::AgentConfig),
    (".claude/plugins", Rule::AgentConfig),
    (".ax-code/hooks.json", Rule::AgentConfig),
    (".ax-code/hooks", Rule::AgentConfig),
];

/// Protected outside the project only, where they can be nothing but the real thing.
const PLACES_OUTSIDE: [(&str, Rule); 9] = [
    ("etc/hookbox", Rule::HookboxConfig),
    ("config/hookbox", Rule::HookboxConfig),
    ("state/hookbox", Rule::HookboxState),
    ("cache/hookbox", Rule::HookboxState),
    ("bin/hookbox", Rule::HookboxState),
    ("bin/hookbox.exe", Rule::HookboxState),
    ("etc/codex", Rule::AgentConfig),
    ("etc/claude-code", Rule::AgentConfig),
    ("ClaudeCode", Rule::AgentConfig),
];

const SUBJECTS: &[&str] = &[
    "hookbox",
    ".codex",
    ".claude",
    ".ax-code",
    "etc/codex",
    "etc/claude-code",
];

guard! {
    /// Keeps the agent from changing the hooks that guard it.
    pub struct ProtectHooks {
        /// More paths to protect, such as the scripts that command hooks run.
        paths: Vec<String>,
    }
}

const ASK_A_PERSON: &str = "Only a person may do that: describe the change that you want, and why.";

rules! {
    /// Changing hookbox's configuration, or what `paths` names.
    HookboxConfig: Block => ASK_A_PERSON,
    /// Changing hookbox's trust store, log, cache or program.
    HookboxState: Block => ASK_A_PERSON,
    /// A `hookbox` command that changes which hooks run.
    HookboxCommand: Block => ASK_A_PERSON,
    /// Changing the settings, hooks or plugins of Codex, Claude Code or AX Code.
    AgentConfig: Block => ASK_A_PERSON,
}

impl Policy for ProtectHooks {
    const DESCRIPTION: Description = Description::new(
        "protect-hooks",
        "Keeps the agent from changing the hooks that guard it",
    )
    .matcher("Bash|Edit|Write");

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let of_commands = guard.commands().iter().filter_map(|command| {
            Some(Finding {
                rule: Rule::HookboxCommand,
                what: format!(
                    "{} changes which hooks run.",
                    quoted(changing_command(command)?)
                ),
                path: command.cwd().clone(),
            })
        });
        let changed = guard
            .files()
            .into_iter()
            .filter(|file| file.access() != Access::Read);
        let of_files = changed.filter_map(|file| {
            Some(Finding {
                rule: self.rule_for(&file, event)?,
                what: format!(
                    "Changing {} could change which hooks run.",
                    quoted(file.path())
                ),
                path: file.path().clone(),
            })
        });
        guard.verdict(of_commands.chain(of_files), SUBJECTS)
    }
}

impl ProtectHooks {
    fn rule_for(&self, file: &File, event: &Event) -> Option<Rule> {
        let (path, project) = (file.path(), Path::new(event.project()));
        if self
            .paths
            .iter()
            .any(|pattern| covers(event, pattern, path))
        {
            return Some(Rule::HookboxConfig);
        }
        // macOS and Windows ignore case.
        let text = format!("{path}/").to_ascii_lowercase();
        let outside = PLACES_OUTSIDE.iter().filter(|_| !path.is_within(&project));
        let is_inside = |place: &str| {
            text.match_indices('/').any(|(slash, _)| {
                let rest = text[slash + 1..].split_at_checked(place.len());
                rest.is_some_and(|(it, after)| {
                    it.eq_ignore_ascii_case(place) && after.starts_with('/')
                })
            })
        };
        if let Some((_, rule)) = PLACES
            .iter()
            .chain(outside)
            .find(|(place, _)| is_inside(place))
        {
            return Some(*rule);
        }
        let takes_contents = file.is_recursive() || file.access() == Access::Move;
        if !takes_contents && !file.is_glob() {
            return None;
        }
        let bases = [
            Some(project),
            event.home().map(Path::new),
            Some(path.join("..")),
        ];
        let is_hit = |place: &str, base: &Path| {
            let mut directory = base.clone();
            takes_contents && base.is_within(path)
                || place.split('/').any(|name| {
                    directory = directory.join(name);
                    (takes_contents || place.ends_with(name)) && file.may_be(&directory)
                })
        };
        // Beside the file itself, only an agent's own directory is known for what it is.
        let is_own = |index: usize, place: &str| {
            index == 1
                || [".hookbox", ".codex", ".claude", ".ax-code"]
                    .iter()
                    .any(|it| place.starts_with(it))
        };
        let mut bases = bases
            .iter()
            .enumerate()
            .filter_map(|(index, base)| Some((index, base.as_ref()?)));
        bases.find_map(|(index, base)| {
            let mut places = PLACES.iter().filter(|(place, _)| is_own(index, place));
            places
                .find(|(place, _)| is_hit(place, base))
                .map(|(_, rule)| *rule)
        })
    }
}

/// The name of the command, if it changes hookbox's configuration or state.
fn changing_command(command: &Command) -> Option<String> {
    let program = command.program();
    if !matches!(program, "hookbox" | "cargo") {
        return None;
    }
    let options = command.options("--project --config --system-dir --agent");
    let changes = match (program, options.operands()) {
        ("cargo", [uninstall, names @ ..]) => {
            *uninstall == "uninstall" && names.iter().any(|name| *name == "hookbox")
        }
        (_, [subcommand, ..]) => {
            !subcommand.is_known()
                || matches!(
                    subcommand.as_str(),
                    "trust" | "disable" | "enable" | "add" | "remove" | "install" | "uninstall"
                )
        }
        (_, []) => false,
    };
    (changes && !options.has("-h --help --dry-run"))
        .then(|| format!("{program} {}", options.operands()[0]))
}
