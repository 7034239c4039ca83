//! Text too long for the model goes to a file, and the model gets its two ends and the path.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;
use crate::platform;
use crate::protocol::Outcome;

/// An `additionalContextLimit` that allows any amount.
pub(super) const NO_LIMIT: usize = 0;
const BYTES_PER_TOKEN: usize = 4;

/// `text` if it is within `limit`, and otherwise a preview. A failure to save it is a warning in
/// `outcome`.
pub(super) fn fit(text: String, limit: usize, session: &str, outcome: &mut Outcome) -> String {
    if limit == NO_LIMIT || tokens(&text) <= limit {
        return text;
    }
    let root = env::temp_dir().join("hook_outputs");
    let saved = save(&root, session, &text).or_else(|error| match error.kind() {
        // Another user of the machine made the directory first.
        io::ErrorKind::PermissionDenied => {
            let own = tempfile::Builder::new().prefix("hook_outputs-").tempdir()?;
            save(&own.keep(), session, &text)
        }
        _ => Err(error),
    });
    let footer = match saved {
        Ok(path) => format!("\n\nFull hook output saved to: {}", path.display()),
        Err(error) => {
            let message = format!(
                "a hook's long output was shortened, and could not be saved in {}: {error}",
                root.display()
            );
            outcome.warn(Diagnostic::new(
                DiagnosticCode::Unwritable,
                Effect::Advisory,
                message,
            ));
            String::new()
        }
    };
    preview(&text, limit.saturating_sub(tokens(&footer))) + &footer
}

fn tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

fn preview(text: &str, budget: usize) -> String {
    let half = budget * BYTES_PER_TOKEN / 2;
    let head_end = text.floor_char_boundary(half);
    let tail_start = text.ceil_char_boundary(text.len() - half);
    format!(
        "Warning: truncated output (original token count: {})\nTotal output lines: {}\n\n\
         {}…{} tokens truncated…{}",
        tokens(text),
        text.lines().count(),
        &text[..head_end],
        tokens(&text[head_end..tail_start]),
        &text[tail_start..],
    )
}

fn save(root: &Path, session: &str, text: &str) -> io::Result<PathBuf> {
    let dir = root.join(folder_name(session));
    for dir in [root, &dir] {
        // Anybody can plant a link in the temporary directory.
        if dir.is_symlink() {
            return Err(io::Error::other("it is a symbolic link"));
        }
        platform::create_private_dir(dir)?;
    }
    let path = dir.join(format!("{}.txt", uuid::Uuid::new_v4()));
    let mut file = platform::private_file()
        .write(true)
        .create_new(true)
        .open(&path)?;
    file.write_all(text.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(path)
}

/// A session's id comes from the payload, so only a plain one is used as it is.
fn folder_name(session: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if (1..=128).contains(&session.len()) && session.bytes().all(is_plain) {
        session.to_owned()
    } else {
        Digest::of(session).hex()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_has_codexs_layout() {
        assert_eq!(
            preview("aaaabbbb\nbbbcccc", 2),
            "Warning: truncated output (original token count: 4)\nTotal output lines: 2\n\n\
             aaaa…2 tokens truncated…cccc"
        );
    }

    #[test]
    fn a_preview_never_splits_a_character() {
        let text = "日本語のテキスト".repeat(4);
        for budget in 0..tokens(&text) {
            assert!(preview(&text, budget).contains("tokens truncated"));
        }
    }
}
