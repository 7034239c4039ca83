//! A command hook's `if`: a permission rule in Claude Code's syntax, such as `Bash(git *)`.

mod script;

use std::path::{Component, Path};

use regex::Regex;
use serde_json::Value;

use self::script::script_matches;
use crate::config::{PermissionRule, without_dots};
use crate::protocol::tools::{self, ToolKind};
use crate::protocol::{Event, EventKind, parse_lossy};

/// Whether a call matches. Of several answers for one call the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It cannot be told. The hook runs, but may not approve the call.
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

/// Where the patterns for paths start.
#[derive(Clone, Copy)]
pub(crate) struct Roots<'a> {
    pub project: &'a Path,
    pub home: Option<&'a Path>,
}

pub(crate) fn test(rule: &PermissionRule, event: &Event, roots: Roots<'_>) -> Match {
    let tool = event.text("tool_name").unwrap_or_default();
    if !event.kind().is_some_and(EventKind::is_tool_event) || !names_tool(&rule.tool, &tool) {
        return Match::No;
    }
    let Some(pattern) = &rule.pattern else {
        return Match::Yes;
    };
    let Some(Ok(input)) = event.json("tool_input").map(parse_lossy) else {
        return Match::Maybe;
    };
    let cwd = event.text("cwd").unwrap_or_default();
    let cwd = roots.project.join(&*cwd);
    let test_path = |path: &str| path_matches(pattern, path, &cwd, roots);
    let text = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| input.get(key).and_then(Value::as_str))
    };
    let answer = match tools::kind(&tool) {
        Some(ToolKind::Shell) => text(&["command"]).map(|script| script_matches(pattern, script)),
        Some(ToolKind::Patch) => {
            text(&["command"]).and_then(|patch| patch_paths(patch).map(test_path).max())
        }
        Some(ToolKind::EditFile | ToolKind::ReadFile) => {
            text(&["file_path", "notebook_path"]).map(test_path)
        }
        Some(ToolKind::Web) => text(&["url"]).and_then(|url| domain_matches(pattern, url)),
        Some(ToolKind::Subagent) => {
            text(&["subagent_type"]).map(|name| wildcard_matches(pattern, name))
        }
        _ => None,
    };
    answer.unwrap_or(Match::Maybe)
}

/// Whether the `name` in a rule selects `tool`.
pub(crate) fn names_tool(name: &str, tool: &str) -> bool {
    let is_its_server = name.starts_with("mcp__")
        && tool
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with("__"));
    name == tool
        || is_its_server
        || tools::aliases(tool).contains(&name)
        || (name.contains('*') && wildcard_matches(name, tool) != Match::No)
}

fn patch_paths(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 4] = [
        "*** Add File:",
        "*** Update File:",
        "*** Delete File:",
        "*** Move to:",
    ];
    patch.lines().filter_map(|line| {
        let path = HEADERS
            .iter()
            .find_map(|header| line.trim().strip_prefix(header));
        path.map(str::trim)
    })
}

/// `//` is the root of the disk, `~/` the home and `/` the project. Any other pattern starts in
/// the current directory or the project, and one without a slash matches at any depth.
fn path_matches(pattern: &str, path: &str, cwd: &Path, roots: Roots<'_>) -> Match {
    let (bases, glob) = if let Some(glob) = pattern.strip_prefix("//") {
        (Vec::from_iter(cwd.ancestors().last()), glob)
    } else if let Some(glob) = pattern.strip_prefix("~/") {
        (Vec::from_iter(roots.home), glob)
    } else if let Some(glob) = pattern.strip_prefix('/') {
        (vec![roots.project], glob)
    } else {
        (vec![cwd, roots.project], pattern.trim_start_matches("./"))
    };
    let expression = regex::escape(glob.trim_end_matches('/'))
        .replace(r"\*\*/", "(.*/)?")
        .replace(r"\*\*", ".*")
        .replace(r"\*", "[^/]*")
        .replace(r"\?", "[^/]");
    let (Some(from_base), Some(at_any_depth), false) = (
        whole_text(&format!("{expression}(/.*)?")),
        whole_text(&format!("(.*/)?{expression}(/.*)?")),
        glob.contains(['[', '{']),
    ) else {
        return Match::Maybe;
    };
    let path = without_dots(&cwd.join(path));
    // Only a path that exists can be resolved. Any other may lead anywhere.
    if path.components().any(|part| part == Component::ParentDir) {
        return Match::Maybe;
    }
    let with_slashes = |path: &Path| {
        path.to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    };
    let regex = if pattern.contains('/') {
        &from_base
    } else {
        &at_any_depth
    };
    let mut relative = bases.iter().filter_map(|base| path.strip_prefix(base).ok());
    if relative.any(|path| regex.is_match(&with_slashes(path))) {
        return Match::Yes;
    }
    // The same file may be reached through a link, or be in a worktree.
    Match::from(at_any_depth.is_match(&with_slashes(&path))).min(Match::Maybe)
}

fn domain_matches(pattern: &str, url: &str) -> Option<Match> {
    let domain = pattern.strip_prefix("domain:")?.to_lowercase();
    Some(wildcard_matches(
        &domain,
        url::Url::parse(url).ok()?.host_str()?,
    ))
}

fn wildcard_matches(pattern: &str, text: &str) -> Match {
    whole_text(&wildcard_expression(pattern))
        .map_or(Match::Maybe, |regex| regex.is_match(text).into())
}

fn wildcard_expression(pattern: &str) -> String {
    regex::escape(pattern).replace(r"\*", ".*")
}

/// `None` if the expression is too large to compile.
fn whole_text(expression: &str) -> Option<Regex> {
    Regex::new(&format!("(?s)^{expression}$")).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Match::{Maybe, No, Yes};
    use super::*;

    fn answer(rule: &str, tool: &str, input: Value) -> Match {
        let event = json!({
            "hook_event_name": "PreToolUse", "cwd": "/repo", "tool_name": tool, "tool_input": input,
        });
        let roots = Roots {
            project: Path::new("/repo"),
            home: Some(Path::new("/home/me")),
        };
        let event = Event::parse(event.to_string()).unwrap();
        test(&PermissionRule::parse(rule).unwrap(), &event, roots)
    }

    #[test]
    fn a_shell_rule_is_tested_against_each_command() {
        for (rule, command, expected) in [
            ("Bash(git *)", "git", Yes),
            ("Bash(git:*)", "cd a && A=1 git push | cat", Yes),
            ("Bash(git *)", "if true; then git push; fi", Yes),
            ("Bash(npm test)", "npm test 2>&1", Yes),
            ("Bash(rm *)", "echo $(rm -r a)", Yes),
            ("Bash(git push *)", "# don't wait\nls && git push", Yes),
            ("Bash(git push *)", "ls # it's\nls; git push # it's", Yes),
            ("Bash(git push *)", "echo a\\ #b; git push", Yes),
            ("Bash(git push *)", "git \\\n  push", Yes),
            ("Bash(git push *)", "git 2>&1 > log push", Yes),
            ("Bash(git push *)", "git &>log push", Yes),
            ("Bash(npm test)", "npm test>log", Yes),
            (
                "Bash(git commit -m \"wip*)",
                "git commit -m \"wip: a\"",
                Yes,
            ),
            ("Bash(git push *)", "ls # then; git push", No),
            ("Bash(rm a)", "rm a '>' b", Maybe),
            ("Bash(PROD=1 *)", "PROD=1 make", Maybe),
            ("Bash(git *)", "exec git push", Maybe),
            ("Bash(git *)", "time -p git push", Maybe),
            ("Bash(git *)", "function f { git push; }; f", Maybe),
            ("Bash(git *)", "gitk", No),
            ("Bash(git *)", "echo 'a; git push'", No),
            ("Bash(rm *)", "echo $(date)", No),
            ("Bash(rm *)", "echo \"$(rm a)\"", Maybe),
            ("Bash(git push *)", "git $VERB", Maybe),
            ("Bash(git *)", "timeout 5 git push", Maybe),
            ("Bash(git *)", "echo 'unclosed", Maybe),
            ("Read", "ls", No),
        ] {
            let input = json!({"command": command});
            assert_eq!(answer(rule, "Bash", input), expected, "{rule} {command}");
        }
        assert_eq!(
            answer("Bash(git *)", "Bash", json!({"command": ["git"]})),
            Maybe
        );
    }

    #[test]
    fn a_file_rule_is_tested_against_each_path() {
        for (rule, path, expected) in [
            ("Edit(*.ts)", "/repo/src/a.ts", Yes),
            ("Edit(src/**)", "src/a/b.rs", Yes),
            ("Edit(~/.zshrc)", "/home/me/.zshrc", Yes),
            ("Edit(//etc/*)", "/etc/hosts", Yes),
            ("Edit(*.ts)", "/repo/a.tsx", No),
            ("Edit(src/**)", "/elsewhere/src/a.rs", Maybe),
            ("Edit(src/**)", "/repo/src/../../etc/a", Maybe),
        ] {
            assert_eq!(
                answer(rule, "Edit", json!({"file_path": path})),
                expected,
                "{rule} {path}"
            );
            let patch = json!({"command": format!("*** Begin Patch\n*** Update File: {path}\n")});
            assert_eq!(
                answer(rule, "apply_patch", patch),
                expected,
                "{rule} {path}"
            );
        }
    }

    #[test]
    fn other_rules_name_a_server_or_a_domain() {
        assert_eq!(answer("mcp__db", "mcp__db__query", json!({})), Yes);
        assert_eq!(answer("mcp__db__*", "mcp__dba__query", json!({})), No);
        let fetch = |url| answer("WebFetch(domain:a.test)", "WebFetch", json!({"url": url}));
        assert_eq!(
            (fetch("https://a.test/x"), fetch("https://b.test/a.test")),
            (Yes, No)
        );
    }
}
