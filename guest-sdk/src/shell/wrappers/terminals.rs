//! `tmux` and `screen`, which also type text into a shell.

use super::{Inner, Wrapped};
use crate::shell::syntax::unescape;
use crate::shell::{Options, Word};

pub(super) fn tmux(args: &[Word]) -> Option<Vec<Wrapped>> {
    let (_, commands) = Options::leading(args, "-f -L -S -T", "");
    let commands = commands.split(|word| word == ";");
    let wrapped: Vec<_> = commands.filter_map(tmux_command).collect();
    (!wrapped.is_empty()).then_some(wrapped)
}

fn tmux_command(words: &[Word]) -> Option<Wrapped> {
    let (name, args) = words.split_first()?;
    match name.as_str() {
        "send-keys" | "send" => {
            let (_, keys) = Options::leading(args, "-t -N -c", "");
            let typed: Vec<_> = keys.iter().map(typed_by).collect();
            Some(Wrapped::new(Inner::Text(Word::join(&typed, ""))))
        }
        "new-session" | "new" | "new-window" | "neww" | "split-window" | "splitw"
        | "respawn-pane" | "respawnp" | "respawn-window" | "respawnw" | "run-shell" | "run" => {
            let (options, rest) = Options::leading(args, "-c -e -F -l -n -p -s -t -x -y", "");
            let mut wrapped = Wrapped::new(Inner::text_or_command(rest.to_vec()));
            wrapped.directory = options.value("-c").cloned();
            wrapped.variables = options.values("-e").cloned().collect();
            Some(wrapped)
        }
        _ => None,
    }
}

/// The text that one argument of `send-keys` types.
fn typed_by(key: &Word) -> Word {
    match key.as_str() {
        "Space" => Word::new(" "),
        // After any of these, what follows is no part of the same command.
        "Enter" | "ENTER" | "enter" | "KPEnter" | "Escape" | "Tab" | "Up" | "Down" => {
            Word::new("\n")
        }
        control if control.len() == 3 && control.starts_with("C-") => Word::new("\n"),
        _ => key.clone(),
    }
}

/// `screen -X stuff TEXT`
pub(super) fn screen_stuff(args: &[Word]) -> Option<Wrapped> {
    let (options, rest) = Options::leading(args, "-S -p", "");
    match rest {
        [command, text] if options.has("-X") && command == "stuff" => {
            let typed = unescape(text.as_str())
                .replace("^M", "\n")
                .replace('\r', "\n");
            Some(Wrapped::new(Inner::Text(text.with_text(&typed))))
        }
        _ => None,
    }
}
