//! `format-after-edit`

use std::collections::BTreeMap;

use hookbox_sdk::files::{Access, Path};
use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};

use crate::catalog::pack;
use crate::guard::{covers, quoted};

/// A longer list would only distract the model.
const MAX_FILES: usize = 20;

pack! {
    /// Tells the model which formatter to run on the files that it has just edited.
    #[derive(Default)]
    pub struct FormatAfterEdit {
        /// The formatter for each extension, in place of the usual one. An empty one means none.
        formatters: BTreeMap<String, String>,
        /// Paths at and below which nothing is formatted.
        except: Vec<String>,
    }
    rules = &[];
}

impl Policy for FormatAfterEdit {
    const DESCRIPTION: Description = Description::new(
        "format-after-edit",
        "Names the formatter for the files just edited",
    )
    .events(&[EventKind::PostToolUse])
    .matcher("Edit|Write");

    fn judge(&self, event: &Event) -> Verdict {
        if event.tool_call().is_none_or(|call| call.is_shell()) {
            return Verdict::pass();
        }
        let (files, project) = (event.files(), Path::new(event.project()));
        let edited = files
            .iter()
            .filter(|file| file.access() == Access::Write)
            .map(|file| file.path());
        let wanted = edited.filter(|path| !self.except.iter().any(|it| covers(event, it, path)));
        let formatted = wanted.filter_map(|path| Some((self.formatter(path)?, path)));
        let mut by_formatter: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (formatter, path) in formatted.take(MAX_FILES) {
            let name = quoted(path.below(&project).unwrap_or(path.as_str()));
            let names = by_formatter.entry(formatter).or_default();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if by_formatter.is_empty() {
            return Verdict::pass();
        }
        let steps = by_formatter
            .iter()
            .map(|(it, names)| format!("`{it}` for {}", names.join(", ")));
        Verdict::pass().context(format!(
            "When you have finished editing, run the formatter, unless the project uses another: {}.",
            steps.collect::<Vec<_>>().join("; ")
        ))
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::has_unlogged_paths(event)
    }
}

impl FormatAfterEdit {
    fn formatter(&self, path: &Path) -> Option<&str> {
        let (_, extension) = path.name().rsplit_once('.')?;
        let mut own = self.formatters.iter();
        if let Some((_, formatter)) = own.find(|(key, _)| key.trim_start_matches('.') == extension)
        {
            return Some(formatter.as_str()).filter(|formatter| !formatter.is_empty());
        }
        Some(match extension {
            "rs" => "cargo fmt",
            "go" => "gofmt -w",
            "py" | "pyi" => "ruff format",
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte"
            | "css" | "scss" | "html" | "json" | "yaml" | "yml" | "md" => "prettier --write",
            "c" | "h" | "cc" | "cpp" | "hpp" | "proto" => "clang-format -i",
            "java" => "google-java-format -i",
            "kt" | "kts" => "ktlint --format",
            "cs" => "dotnet format",
            "swift" => "swift format -i",
            "rb" => "rubocop -x",
            "ex" | "exs" => "mix format",
            "dart" => "dart format",
            "zig" => "zig fmt",
            "lua" => "stylua",
            "sh" | "bash" => "shfmt -w",
            "tf" => "terraform fmt",
            _ => return None,
        })
    }
}
