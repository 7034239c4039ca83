//! The host's code keeps the structure that `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::checkout;

/// The modules in the order of the page's table, where each may use only those above it.
fn documented_modules() -> Vec<String> {
    let page = fs::read_to_string(checkout("docs/architecture.md")).unwrap();
    let (_, section) = page.split_once("## The host's modules").unwrap();
    let (section, _) = section.split_once("\n## ").unwrap();
    let first_cells = section
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split_once("` |"));
    first_cells
        .flat_map(|(names, _)| names.split("`, `"))
        .map(str::to_owned)
        .collect()
}

struct SourceFile {
    /// From `host/src`.
    path: PathBuf,
    /// The top-level module that it belongs to.
    module: String,
    /// Without comments and unit tests.
    code: String,
}

fn files_below(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

fn source_files() -> Vec<SourceFile> {
    let root = checkout("host/src");
    let mut sources = Vec::new();
    for file in files_below(&root) {
        let path = file.strip_prefix(&root).unwrap().to_owned();
        let top = path.iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs").to_owned();
        if module == "lib" || module == "main" || path.ends_with("tests.rs") {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n");
        sources.push(SourceFile { path, module, code });
    }
    sources
}

#[test]
fn each_module_uses_only_those_above_it_in_the_table() {
    let modules = documented_modules();
    let position = |name: &str| {
        let position = modules.iter().position(|module| module == name);
        position.unwrap_or_else(|| panic!("`{name}` is not a module in docs/architecture.md"))
    };
    let import = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    for file in source_files() {
        for found in import.captures_iter(&file.code) {
            let names = found.get(1).or(found.get(2)).unwrap().as_str();
            for path in names.split(',').map(str::trim).filter(|it| !it.is_empty()) {
                let used = path.split("::").next().unwrap();
                assert!(
                    position(used) <= position(&file.module),
                    "{} uses `{used}`, which comes after `{}` in docs/architecture.md",
                    file.path.display(),
                    file.module
                );
            }
        }
    }
}

#[test]
fn only_the_agents_folders_choose_by_agent() {
    let variant = Regex::new(r"\bAgent::[A-Z][a-z]").unwrap();
    for file in source_files() {
        assert!(
            file.module == "agents" || !variant.is_match(&file.code),
            "{} names an agent: add a method to a trait in agents/ instead",
            file.path.display()
        );
    }
}
