//! Hooks that run hookbox: the line that `hookbox install` writes, and loops.

use std::env;
use std::sync::LazyLock;

/// Holds how many hookboxes are waiting, further up, for the hook that this process runs in.
pub(crate) const DEPTH_VARIABLE: &str = "HOOKBOX_DEPTH";

/// What goes before a command in cmd.exe, which would otherwise prefer a project's `hookbox.cmd`.
pub(crate) const CMD_SEARCH_ONLY_PATH: &str = "set NoDefaultCurrentDirectoryInExePath=1& ";

/// What follows a command in cmd.exe, to turn any failure into exit code 2. A crash has a code
/// below zero.
pub(crate) const CMD_EXIT_2_ON_FAILURE: &str =
    " & (if errorlevel 1 exit 2) & (if not errorlevel 0 exit 2) & exit 0";

/// A hook may start an agent, whose hooks call hookbox. Much deeper than that, it is a loop.
pub(super) const MAX_DEPTH: u32 = 4;

/// The value of [`DEPTH_VARIABLE`] for this process.
pub(crate) fn nesting_depth() -> u32 {
    static DEPTH: LazyLock<u32> = LazyLock::new(|| {
        let value = env::var(DEPTH_VARIABLE).unwrap_or_default();
        value.parse().unwrap_or(0)
    });
    *DEPTH
}

/// Whether `command` runs `hookbox hook --agent`, whatever else it does. Those words inside quotes
/// are only text.
#[cfg(feature = "cli")]
pub(crate) fn calls_hookbox(command: &str) -> bool {
    let has_call = |words: Vec<String>| {
        words.windows(3).any(|call| {
            let program = call[0].rsplit([';', '&', '|', '(']).next();
            program.is_some_and(is_hookbox) && call[1] == "hook" && call[2] == "--agent"
        })
    };
    // On Windows a backslash separates the parts of a path, and escapes nothing.
    command.contains(" --agent ")
        && [command, &command.replace('\\', "/")]
            .into_iter()
            .filter_map(shlex::split)
            .any(has_call)
}

/// Whether `command` does nothing but hand the event to hookbox's usual layers, as the lines do that
/// `install` writes in any release. Only such a line can be skipped without losing a guard.
pub(crate) fn is_installed_line(command: &str) -> bool {
    if !command.contains(" hook --agent ") {
        return false;
    }
    let Some(words) = shlex::split(command) else {
        return false;
    };
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let words = match &words[..] {
        ["set", windows, rest @ ..] if is_installed_windows_part(windows) => rest,
        words => words,
    };
    let call = match words {
        ["[", "-x", program, "]", rest @ ..]
        | ["command", "-v", program, ">/dev/null", rest @ ..]
            if is_hookbox(program) =>
        {
            match rest {
                ["||", "{", "echo", _, ">&2;", "exit", "2;", "};", call @ ..] => call,
                _ => return false,
            }
        }
        call => call,
    };
    let call = call.strip_prefix(&["exec"]).unwrap_or(call);
    match without_failure_handling(call) {
        [program, "hook", flags @ ..] => {
            // Outside quotes, `./guard.sh&&/bin/hookbox` is two commands and not one path.
            let is_unquoted = command.split_whitespace().any(|word| word == *program);
            let has_operator = is_unquoted && program.contains([';', '&', '|']);
            is_hookbox(program) && !has_operator && are_installed_flags(flags)
        }
        _ => false,
    }
}

/// The part for cmd.exe, in a line that Windows and other systems share.
fn is_installed_windows_part(word: &str) -> bool {
    word.strip_prefix("windows=& ")
        .and_then(|rest| {
            rest.strip_suffix(" & rem ;")?
                .strip_suffix(CMD_EXIT_2_ON_FAILURE)
        })
        .map(|call| call.trim_start_matches(CMD_SEARCH_ONLY_PATH))
        .is_some_and(is_installed_line)
}

/// `words` without an ending that only turns a failure into an exit code and a message.
fn without_failure_handling<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    match words {
        [call @ .., "||", "exit", "1" | "2"]
        | [call @ .., "||", "{", "echo", _, "exit", "2;", "}"]
        | [call @ .., ";", "if", "(-not", "$?)", "{", "exit", "1", "}"]
        | [
            call @ ..,
            ";",
            "if",
            "(-not",
            "$?)",
            "{",
            "echo",
            _,
            "exit",
            "2",
            "}",
        ] => call,
        _ => words,
    }
}

fn are_installed_flags(mut flags: &[&str]) -> bool {
    loop {
        flags = match flags {
            [] => return true,
            ["--unless-managed", rest @ ..] | ["--system-dir", _, rest @ ..] => rest,
            ["--agent" | "--event" | "--deadline", value, rest @ ..]
                if value
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-.".contains(c)) =>
            {
                rest
            }
            _ => return false,
        };
    }
}

fn is_hookbox(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next();
    matches!(name, Some("hookbox" | "hookbox.exe"))
}

#[cfg(test)]
#[cfg(feature = "cli")]
mod tests {
    use super::*;
    use crate::agents::settings::{CommandLine, Invocation, Scope};
    use crate::protocol::Agent;

    #[test]
    fn every_line_that_install_writes_is_known() {
        let invocation = Invocation {
            program: "/it's my tools/hookbox".into(),
            system_dir: Some("/my etc".into()),
        };
        for agent in Agent::ALL {
            for &event in agent.adapter().events() {
                let handler = agent.adapter().handler(&invocation, event, Scope::User);
                let line = CommandLine::of(&handler).unwrap().to_line();
                assert!(is_installed_line(&line) && calls_hookbox(&line), "{line}");
            }
        }
    }

    #[test]
    fn the_lines_of_release_0_1_0_are_known() {
        for line in [
            "[ -x /bin/hookbox ] || { echo 'Gone.' >&2; exit 2; }; exec /bin/hookbox hook --agent codex --event PreToolUse --unless-managed",
            "exec /bin/hookbox hook --agent codex --event SessionEnd --deadline 2.5",
            "command -v hookbox >/dev/null || { echo 'Gone.' >&2; exit 2; }; hookbox hook --agent ax-code --event PreToolUse || exit 2",
            r#"C:/"Program Files"/hookbox.exe hook --agent codex --event Stop"#,
        ] {
            assert!(is_installed_line(line), "{line}");
        }
    }

    #[test]
    fn a_line_that_does_more_is_a_hook_of_its_own() {
        for line in [
            "./guard.sh && hookbox hook --agent codex --event PreToolUse",
            "./guard.sh;hookbox hook --agent codex",
            "./guard.sh&&/bin/hookbox hook --agent codex",
            "hookbox hook --agent codex; ./guard.sh",
            "hookbox hook --agent codex --config mine.toml",
            r#"& "C:\Program Files\hookbox.exe" hook --agent claude-code"#,
        ] {
            assert!(calls_hookbox(line) && !is_installed_line(line), "{line}");
        }
        for line in [
            "grep -q 'hookbox hook --agent codex' f || exit 2",
            "./guard.sh # hookbox hook --agent codex",
            "my-hookbox hook --agent codex",
            "hookbox log",
        ] {
            assert!(!calls_hookbox(line) && !is_installed_line(line), "{line}");
        }
    }
}
