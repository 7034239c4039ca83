//! Running the manual's pages as a reader would.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::{HOOKBOX, Scratch, assert_has, checkout, feed};

/// A shell in the project, with a `hookbox` and the machine's Rust toolchain.
pub fn shell(scratch: &Scratch, script: &str) -> Command {
    let mut bash = Command::new("bash");
    let hookbox = r#"hookbox() { "$HOOKBOX" --system-dir "$ETC" "$@"; }"#;
    bash.args(["-euc", &format!("{hookbox}\n{script}")]);
    // Cargo may need any variable to reach its registry, so only those that mislead are dropped.
    let misleading = [
        "XDG_",
        "CODEX_",
        "CLAUDE_",
        "CARGO_BUILD_",
        "CARGO_ENCODED_",
        "RUSTFLAGS",
    ];
    for (name, _) in env::vars_os() {
        if misleading
            .iter()
            .any(|it| name.to_string_lossy().starts_with(it))
        {
            bash.env_remove(name);
        }
    }
    for (name, default) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let default = || env::home_dir().unwrap().join(default).into();
        bash.env(name, env::var_os(name).unwrap_or_else(default));
    }
    bash.current_dir(scratch.path("project"))
        .env("HOOKBOX", HOOKBOX)
        .env("ETC", scratch.path("etc"))
        .env("HOME", scratch.path("home"))
        .env("XDG_CACHE_HOME", Scratch::shared_cache())
        // Kept between runs, so that the SDK's dependencies are compiled once.
        .env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring"),
        );
    bash
}

/// Without the figures, which vary, and the padding.
fn wording(text: &str) -> String {
    let is_steady = |word: &&str| {
        !word.contains(|c: char| c.is_ascii_digit()) && !["µs", "ms", "s"].contains(word)
    };
    Vec::from_iter(text.split_whitespace().filter(is_steady)).join(" ")
}

/// Each fenced block: what follows its opening fence, and its body.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = page.split("\n```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap())
}

/// A heading, as a link names it.
pub fn slug(heading: &str) -> String {
    let words = heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-");
    words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
}

/// Runs `prelude` and the page's `sh` blocks, saves those marked `file=PATH`, and expects its `text`
/// blocks. Gives all that was printed.
pub fn follow(scratch: &Scratch, page: &str, prelude: &str) -> String {
    let page = fs::read_to_string(checkout(page)).unwrap();
    let (mut script, mut shown) = (format!("{prelude}\n"), Vec::new());
    for (info, body) in blocks(&page) {
        match (info, info.split_once(" file=")) {
            (_, Some((_, path))) => script += &format!("cat > {path} <<'END'\n{body}\nEND\n"),
            ("sh", _) => script += &format!("{body}\n"),
            ("text", _) => shown.push(body),
            _ => {}
        }
    }
    let printed = feed(&mut shell(scratch, &script), "").ok();
    assert!(!shown.is_empty());
    for text in shown {
        assert_has(wording(&printed), &wording(text));
    }
    printed
}
