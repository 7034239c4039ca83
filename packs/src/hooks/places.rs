//! The files that decide which hooks run. Names are in lower case, because macOS and Windows
//! ignore case.

use hookbox_sdk::Event;
use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::{Command, UNKNOWN};

use super::Rule::{self, AgentConfig, HookboxConfig, HookboxState};
use crate::places::contains_names;

/// Each agent's own directory, and what is protected in it. The rest of it is ordinary.
const AGENT_DIRECTORIES: [(&str, &str); 6] = [
    (
        ".claude",
        "settings.json settings.local.json managed-settings.json .claude.json hooks plugins",
    ),
    (
        ".codex",
        "config.toml *.config.toml managed_config.toml requirements.toml hooks.json hooks \
         plugins .hook-trust",
    ),
    (
        ".ax-code",
        "hooks.json hooks plugin plugins ax-code.json ax-code.jsonc",
    ),
    (
        ".copilot",
        "settings.json config.json hooks plugins installed-plugins extensions pkg",
    ),
    (".github/copilot", "settings.json settings.local.json"),
    (
        ".gemini",
        "settings.json trustedfolders.json .env hooks extensions",
    ),
];

/// Directories in which any file may be a hook, and what in them is ordinary all the same.
const HOOK_DIRECTORIES: [(&str, &str); 3] = [
    (
        ".opencode",
        "*.md .gitignore agent agents command commands plans skill skills themes",
    ),
    (".github/extensions", "*.md"),
    // Many projects keep git's hooks here.
    (
        ".github/hooks",
        "*.md pre-commit prepare-commit-msg commit-msg post-commit pre-push pre-rebase \
         post-checkout post-merge post-rewrite",
    ),
];

/// Protected wherever these names occur, with all that is below them.
const PLACES: [(&str, Rule); 19] = [
    (".hookbox", HookboxConfig),
    (".config/hookbox", HookboxConfig),
    ("appdata/roaming/hookbox", HookboxConfig),
    ("programdata/hookbox", HookboxConfig),
    (".local/state/hookbox", HookboxState),
    (".cache/hookbox", HookboxState),
    ("appdata/local/hookbox", HookboxState),
    (".cargo/bin/hookbox", HookboxState),
    (".local/bin/hookbox", HookboxState),
    (".claude.json", AgentConfig),
    (".config/ax-code", AgentConfig),
    ("ax-code.json", AgentConfig),
    ("ax-code.jsonc", AgentConfig),
    (".cache/copilot/pkg", AgentConfig),
    ("library/caches/copilot/pkg", AgentConfig),
    ("appdata/local/copilot/pkg", AgentConfig),
    (".config/opencode", AgentConfig),
    ("opencode.json", AgentConfig),
    ("opencode.jsonc", AgentConfig),
];

/// Protected only outside the project, because a project may use these names for its own files.
const PLACES_OUTSIDE: [(&str, Rule); 22] = [
    ("etc/hookbox", HookboxConfig),
    ("config/hookbox", HookboxConfig),
    ("state/hookbox", HookboxState),
    ("cache/hookbox", HookboxState),
    ("bin/hookbox", HookboxState),
    ("bin/hookbox.exe", HookboxState),
    ("etc/codex", AgentConfig),
    ("programdata/openai/codex", AgentConfig),
    ("etc/claude-code", AgentConfig),
    ("application support/claudecode", AgentConfig),
    ("program files/claudecode", AgentConfig),
    ("etc/github-copilot", AgentConfig),
    ("programdata/github/copilot", AgentConfig),
    ("hooks/hookbox.json", AgentConfig),
    ("etc/gemini-cli", AgentConfig),
    ("application support/geminicli", AgentConfig),
    ("programdata/gemini-cli", AgentConfig),
    ("config/opencode", AgentConfig),
    ("etc/opencode", AgentConfig),
    ("application support/opencode", AgentConfig),
    ("programdata/opencode", AgentConfig),
    ("plugins/hookbox.js", AgentConfig),
];

/// The names that a `find` may ask for, and the part of each that its test must spell out.
const FINDABLE: [(&str, &str, Rule); 17] = [
    (".hookbox", "hookbox", HookboxConfig),
    (".claude", "claude", AgentConfig),
    (".claude.json", "claude", AgentConfig),
    (".codex", "codex", AgentConfig),
    (".ax-code", "ax-code", AgentConfig),
    (".copilot", "copilot", AgentConfig),
    (".gemini", "gemini", AgentConfig),
    (".opencode", "opencode", AgentConfig),
    ("opencode.json", "opencode", AgentConfig),
    ("opencode.jsonc", "opencode", AgentConfig),
    ("trustedfolders.json", "trustedfolders", AgentConfig),
    ("hookbox.json", "hookbox", AgentConfig),
    ("hookbox.js", "hookbox", AgentConfig),
    ("settings.json", "settings", AgentConfig),
    ("settings.local.json", "settings", AgentConfig),
    ("hooks.json", "hooks", AgentConfig),
    ("config.toml", "config.toml", AgentConfig),
];

pub(super) struct Places {
    project: Path,
    home: Option<Path>,
    /// The call asks the shell where hookbox is, as with `$(which hookbox)`.
    looks_up_program: bool,
    /// The protected paths where they usually are. A call can take these without naming them.
    usual: Vec<(Path, Rule)>,
}

impl Places {
    pub fn of(event: &Event, commands: &[Command]) -> Self {
        let project = Path::new(event.project());
        let home = event.home().map(Path::new);
        let mut usual = vec![(project.join(".hookbox"), HookboxConfig)];
        usual.extend(HOOK_DIRECTORIES.map(|(name, _)| (project.join(name), AgentConfig)));
        for base in home.iter().chain([&project]) {
            usual.extend(AGENT_DIRECTORIES.map(|(name, _)| (base.join(name), AgentConfig)));
        }
        if let Some(home) = &home {
            usual.extend([
                (home.join(".config/hookbox"), HookboxConfig),
                (home.join("AppData/Roaming/hookbox"), HookboxConfig),
                (home.join(".local/state/hookbox"), HookboxState),
                (home.join("AppData/Local/hookbox"), HookboxState),
                (home.join(".claude.json"), AgentConfig),
                (home.join(".config/opencode"), AgentConfig),
            ]);
        }
        usual.push((Path::new("/etc/hookbox"), HookboxConfig));
        Self {
            project,
            home,
            looks_up_program: commands.iter().any(looks_up_program),
            usual,
        }
    }

    /// The rule against changing `file`, if there is one.
    pub fn rule_for(&self, file: &File) -> Option<Rule> {
        let text = file.path().as_str().to_ascii_lowercase();
        let names: Vec<&str> = text.split('/').collect();
        // `.hookbox*` names `.hookbox`, whatever else it matches.
        let literal = text.trim_end_matches('*');
        let is_outside = file.is_remote() || !file.path().is_within(&self.project);
        let outside = PLACES_OUTSIDE.iter().filter(|_| is_outside);
        if let Some((_, rule)) = PLACES
            .iter()
            .chain(outside)
            .find(|(place, _)| contains_names(literal, place))
        {
            return Some(*rule);
        }
        if self.looks_up_program && names.last() == Some(&"hookbox") {
            return Some(HookboxState);
        }
        if is_in_agent_directory(&names, file) || is_in_hook_directory(&names) {
            return Some(AgentConfig);
        }
        if names.contains(&"**") {
            return self.found_by_name(&names, file);
        }
        // Writing into the project or the home, or changing modes there, leaves the hooks in place.
        let removes = matches!(file.access(), Access::Delete | Access::Move);
        let mut usual = self.usual.iter();
        let taken = usual.find(|(path, _)| removes && file.may_reach(path));
        taken.map(|(_, rule)| *rule)
    }

    /// A `find` that starts elsewhere counts only if its test spells a protected name.
    fn found_by_name(&self, names: &[&str], file: &File) -> Option<Rule> {
        let pattern = names.last()?;
        let (start, _) = file.path().as_str().split_once("/**")?;
        let is_unknown = start.starts_with(UNKNOWN);
        let start = Path::new("/").join(start);
        let mut tops = self.home.iter().chain([&self.project]);
        let is_above_settings = is_unknown || tops.any(|top| top.is_within(&start));
        let found = FINDABLE.iter().find(|(name, spelled, _)| {
            // For `find`, a `*` also matches a leading dot.
            let matches = name_matches(name, pattern)
                || name_matches(name.trim_start_matches('.'), pattern) && pattern.starts_with('*');
            pattern.contains(spelled) && matches && (is_above_settings || name.starts_with('.'))
        });
        found.map(|(.., rule)| *rule)
    }
}

fn looks_up_program(command: &Command) -> bool {
    matches!(command.program(), "which" | "command" | "type")
        && matches!(command.args(), [name] | [_, name] if name == "hookbox")
}

fn is_in_agent_directory(names: &[&str], file: &File) -> bool {
    let takes_contents = file.is_recursive() || file.access() == Access::Move;
    dotted_tails(names).any(|tail| {
        let mut directories = AGENT_DIRECTORIES.iter();
        let Some((inside, protected)) =
            directories.find_map(|(own, protected)| Some((below(own, tail)?, protected)))
        else {
            return file.is_glob() && is_in_matching_directory(tail);
        };
        match inside {
            [] => takes_contents,
            [only] if only.chars().all(|it| it == UNKNOWN) => true,
            // `.claude/*/notes.md` is no more aimed at the hooks than at any other directory.
            ["*", _, ..] => false,
            [entry, ..] => protected.split(' ').any(|protected| {
                name_matches(entry, protected) || file.is_glob() && name_matches(protected, entry)
            }),
        }
    })
}

fn is_in_hook_directory(names: &[&str]) -> bool {
    dotted_tails(names).any(|tail| {
        HOOK_DIRECTORIES.iter().any(|(own, ordinary)| {
            let is_ordinary = |entry| ordinary.split(' ').any(|it| name_matches(entry, it));
            match below(own, tail) {
                None => false,
                Some([]) => true,
                // A `find` is judged by the name that it asks for.
                Some(["**", .., name]) => !is_ordinary(name),
                Some([entry, ..]) => !is_ordinary(entry),
            }
        })
    })
}

/// The ends of a path that start at a name with a leading dot, as every agent's directory has.
fn dotted_tails<'a>(names: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let starts = (0..names.len()).filter(|index| names[*index].starts_with('.'));
    starts.map(|index| &names[index..])
}

/// What follows `directory`, if `names` starts with it. `.claude*` names `.claude`, whatever else
/// it matches.
fn below<'a>(directory: &str, names: &'a [&'a str]) -> Option<&'a [&'a str]> {
    directory.split('/').try_fold(names, |names, expected| {
        let (name, rest) = names.split_first()?;
        (name.trim_end_matches('*') == expected).then_some(rest)
    })
}

/// Whether a glob such as `.*/settings.json` leads through an agent's directory to a protected name.
fn is_in_matching_directory(names: &[&str]) -> bool {
    let [directory, entry, ..] = names else {
        return false;
    };
    let is_aimed = directory.starts_with('.') && !entry.trim_matches('*').is_empty();
    is_aimed
        && AGENT_DIRECTORIES.iter().any(|(own, protected)| {
            name_matches(own, directory) && protected.split(' ').any(|it| name_matches(it, entry))
        })
}

fn name_matches(name: &str, pattern: &str) -> bool {
    let root = || Path::new("/");
    name == pattern
        || pattern.contains(['*', '?', '[']) && root().join(name).matches(&root().join(pattern))
}
