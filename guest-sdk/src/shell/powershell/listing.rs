//! What `Get-ChildItem` lists and `Where-Object` keeps of it, as globs.

use super::Session;
use super::binding::Bound;
use super::value::Value;
use crate::shell::walk::WalkResult;
use crate::shell::{UNKNOWN, Word};

const EXCLUDING: &str = "ne notlike notmatch notin notcontains";

impl Session<'_, '_> {
    pub fn file(&self, path: &Word) -> Value {
        if path.as_str().starts_with("Env:") || path == "" {
            return Value::unknown();
        }
        let absolute = self.walker.scope.cwd.join(path.as_str());
        Value::File(path.with_text(absolute.as_str()))
    }

    pub fn children(&mut self, bound: &Bound) -> WalkResult<Value> {
        let mut roots = bound.get("Path").words();
        if roots.is_empty() {
            roots.push(Word::new("."));
        }
        let is_deep = bound.has("Recurse") || bound.has("Depth");
        let mut listed = Vec::new();
        for root in &roots {
            let name = leaf(root);
            let is_pattern = name.is_glob() && name.as_str().contains(['*', '?']);
            let is_file = looks_like_file(name.as_str()) && !root.as_str().ends_with(['/', '\\']);
            let names_files = is_pattern || is_file && !bound.has("Filter");
            listed.push(match (self.file(root), is_deep, names_files) {
                (Value::File(root), true, true) => {
                    glob(&root, &format!("{}/**/{name}", parent(&root)))
                }
                (Value::File(root), true, false) => glob(&root, &format!("{root}/**/*")),
                (Value::File(root), false, false) => glob(&root, &format!("{root}/*")),
                (itself, ..) => itself,
            });
        }
        let filters = Value::list([bound.get("Filter"), bound.get("Include")]).words();
        let names: Vec<_> = filters.iter().map(Word::to_string).collect();
        self.narrowed(&Value::list(listed), &names)
    }

    /// What is left of a listing after a test, which is given as it is written.
    pub fn selected(&mut self, listing: &Value, test: &str) -> WalkResult<Value> {
        let test = test.to_ascii_lowercase();
        // No glob tells those apart, and deleting them loses nothing.
        if selects_empty_directories(&test) {
            return Ok(listing.obscured());
        }
        self.narrowed(listing, &names_selected_by(&test))
    }

    /// Puts each of `names` where a listing has any name. No names leave it as it is.
    pub fn narrowed(&mut self, listing: &Value, names: &[String]) -> WalkResult<Value> {
        let mut kept = Vec::new();
        for item in listing.items() {
            let directory = match item {
                Value::File(glob) if !names.is_empty() => glob.as_str().strip_suffix("/*"),
                _ => None,
            };
            let Some(directory) = directory else {
                kept.push(item.clone());
                continue;
            };
            for name in names {
                let glob = item.word().with_text(&format!("{directory}/{name}"));
                kept.push(self.paid(Value::File(glob))?);
            }
        }
        Ok(Value::output(kept))
    }
}

/// The names that a test in lower case selects, with [`UNKNOWN`] for a test of age, size or anything
/// else. Empty for one that only leaves a few names out, or tells files from directories.
fn names_selected_by(test: &str) -> Vec<String> {
    let (mut names, mut in_negation) = (Vec::new(), false);
    for clause in test.split(" -and ").flat_map(|it| it.split(" -or ")) {
        let is_negated = in_negation || is_negated(clause);
        // `-not (a -or b)` goes on into the next clause.
        in_negation = is_negated
            && !clause.trim_end_matches([' ', '}']).ends_with(')')
            && (in_negation || clause.contains("-not (") || clause.contains("!("));
        names.extend(name_selected_by(clause, is_negated));
    }
    names
}

fn name_selected_by(clause: &str, is_negated: bool) -> Option<String> {
    let words: Vec<_> = words(clause).collect();
    let excludes = words.iter().any(|word| is_one_of(word, EXCLUDING));
    let is_of_name = excludes || clause.contains("name") || clause.contains("extension");
    if clause.contains("psiscontainer") || excludes != is_negated && is_of_name {
        return None;
    }
    let name_pattern = words.windows(3).find_map(|window| {
        let [subject, operator, object] = *window else {
            return None;
        };
        let literal = object.trim_matches(['\'', '"']);
        let is_literal_test = is_one_of(operator, "eq like") && !literal.contains(['$', '\\', '/']);
        match subject.rsplit('.').next() {
            Some("name") if is_literal_test => Some(literal.to_owned()),
            Some("extension") if is_literal_test => Some(format!("*{literal}")),
            _ => None,
        }
    });
    Some(name_pattern.unwrap_or_else(|| UNKNOWN.to_string()))
}

fn is_negated(clause: &str) -> bool {
    words(clause).any(|word| word == "-not" || word.starts_with('!'))
}

/// Whether a test in lower case asks that a directory has nothing in it.
fn selects_empty_directories(test: &str) -> bool {
    let is_listing = |word| matches!(word, "get-childitem" | "gci" | "ls" | "dir");
    let looks_inside = words(test).any(is_listing) || test.contains("getfilesysteminfos");
    looks_inside && !test.contains(" -or ") && (test.contains("-eq 0") || is_negated(test))
}

fn words(test: &str) -> impl Iterator<Item = &str> {
    let is_between = |it: char| it.is_whitespace() || matches!(it, '(' | ')' | '{' | '}');
    test.split(is_between).filter(|word| !word.is_empty())
}

/// An operator may have a `c` or an `i` before it, to say how it treats case.
fn is_one_of(word: &str, operators: &str) -> bool {
    word.strip_prefix('-').is_some_and(|word| {
        let mut operators = operators.split(' ');
        operators.any(|it| word == it || word.strip_prefix(['c', 'i']) == Some(it))
    })
}

fn glob(root: &Word, text: &str) -> Value {
    let mut glob = root.with_text(text);
    glob.glob = true;
    Value::File(glob)
}

/// Listing a file gives the file itself.
fn looks_like_file(name: &str) -> bool {
    name.starts_with(".env") || name.trim_start_matches('.').contains('.')
}

pub(super) fn leaf(path: &Word) -> Word {
    path.with_text(split(path.as_str()).1)
}

pub(super) fn parent(path: &Word) -> Word {
    match split(path.as_str()) {
        ("", _) if path.as_str().starts_with('/') => path.with_text("/"),
        ("", _) => Word::unknown(),
        (directory, _) => path.with_text(directory),
    }
}

fn split(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches(['/', '\\']);
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}
