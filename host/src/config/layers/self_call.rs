//! Recognizing the line that `hookbox install` writes into an agent's settings.

/// Whether `command` runs `hookbox hook --agent `, however the program is quoted and whatever
/// surrounds it.
pub(crate) fn calls_hookbox(command: &str) -> bool {
    const PROGRAM: &str = "hookbox";
    command.match_indices(PROGRAM).any(|(at, _)| {
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
        let rest = &command[at + PROGRAM.len()..];
        let rest = rest.strip_prefix(".exe").unwrap_or(rest);
        let arguments = rest.trim_start_matches(['\\', '"', '\'']);
        !command[..at].ends_with(is_name) && arguments.starts_with(" hook --agent ")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_installed_line_is_known_in_every_spelling() {
        for command in [
            "hookbox hook --agent codex",
            "'/opt/my tools/hookbox' hook --agent codex || exit 2",
            r#"& "C:\Program Files\hookbox.exe" hook --agent claude-code"#,
            "command -v hookbox >/dev/null && exec hookbox hook --agent ax-code",
        ] {
            assert!(calls_hookbox(command), "{command}");
        }
        for command in ["hookbox log", "my-hookbox hook --agent codex", "hookbox"] {
            assert!(!calls_hookbox(command), "{command}");
        }
    }
}
