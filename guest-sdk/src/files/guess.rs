//! Programs whose syntax we do not know.

use super::{Access, List};
use crate::shell::{Options, Word};

/// Each argument that could be a path may be read, or changed if an option says so.
pub(super) fn list(program: &str, args: &[Word], list: &mut List<'_>) {
    let subcommand = args.first().map_or("", Word::as_str);
    if matches!(
        (program, subcommand),
        (_, "search") | ("uv", "venv") | ("cargo", "test")
    ) {
        return;
    }
    let edits = edits_its_files(program, args);
    let access = if edits { Access::Write } else { Access::Read };
    let own = own_text_options(program, subcommand);
    let takes_text = |option: &str| own.contains(&option) || is_named_for_text(option);
    let mut is_text = false;
    for arg in args {
        let text = arg.as_str();
        let follows_text_option = std::mem::take(&mut is_text);
        let path = match text.split_once('=') {
            _ if follows_text_option && !text.starts_with('-') => continue,
            Some((option, _)) if option.starts_with('-') && takes_text(option) => continue,
            None if text.starts_with('-') => {
                is_text = takes_text(text);
                continue;
            }
            // A pattern such as `!*.lock` leaves files out.
            _ if text.starts_with('!') => continue,
            // Of `NAME=value`, only `NAME=@file` is known to name a file.
            Some((_, value)) if !text.starts_with('-') && !value.starts_with('@') => continue,
            // HTTPie uploads `field@file`.
            None if matches!(program, "http" | "https" | "xh") => {
                text.rsplit('@').next().unwrap_or(text)
            }
            _ => text.rsplit('=').next().unwrap_or(text),
        };
        if !path.contains([' ', '\n']) && !path.contains("://") {
            list.add(access, &arg.with_text(path.trim_start_matches('@')));
        }
    }
}

/// Whether an option makes the program change the files that it is given.
fn edits_its_files(program: &str, args: &[Word]) -> bool {
    let is_given = |options: &[&str]| args.iter().any(|arg| options.contains(&arg.as_str()));
    is_given(&["--write", "--in-place", "--inplace"])
        || match program {
            "gofmt" | "gofumpt" | "goimports" | "prettier" | "shfmt" => is_given(&["-w"]),
            "clang-format" => is_given(&["-i"]),
            "autopep8" | "yapf" => Options::parse(args, "").has("-i"),
            _ => false,
        }
}

/// Options whose value is a message or a pattern, though their names do not say so.
fn own_text_options(program: &str, subcommand: &str) -> &'static [&'static str] {
    match (program, subcommand) {
        ("jest" | "vitest" | "npm" | "pnpm" | "yarn", _) => &["-t", "-g"],
        ("mocha" | "playwright", _) => &["-g", "-f"],
        ("go", "test") => &["-run", "-bench", "-list"],
        ("gh" | "glab", _) => &["-t", "-b", "-q", "-S", "-l"],
        ("docker" | "podman", "inspect" | "ps" | "images") => &["-f"],
        ("compileall" | "gsutil" | "bandit" | "nyc", _) => &["-x"],
        ("goimports", _) => &["-local"],
        ("watchexec" | "nodemon", _) => &["-i"],
        _ => &[],
    }
}

fn is_named_for_text(option: &str) -> bool {
    const WORDS: &str = "m k exclude ignore skip message title body description name label search \
        query jq filter grep pattern regex format template";
    let is_for_text =
        |word: &str| word.ends_with("Pattern") || WORDS.split(' ').any(|it| it == word);
    option == "--env-file" || !option.ends_with("file") && option.split('-').any(is_for_text)
}
