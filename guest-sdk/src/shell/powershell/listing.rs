//! What `Get-ChildItem` lists and `Where-Object` keeps of it, as globs.

use super::Session;
use super::binding::Bound;
use super::value::Value;
use crate::shell::walk::Walked;
use crate::shell::{UNKNOWN, Word};

const SELECTING: &str = "eq like match in contains lt le gt ge";
const EXCLUDING: &str = "ne notlike notmatch notin notcontains";

impl Session<'_, '_> {
    pub fn file(&self, path: &Word) -> Value {
        if path.as_str().starts_with("Env:") || path == "" {
            return Value::unknown();
        }
        let absolute = self.walker.scope.cwd.join(path.as_str());
        Value::File(path.with_text(absolute.as_str()))
    }

    pub fn children(&mut self, bound: &Bound) -> Walked<Value> {
        let mut roots = bound.get("Path").words();
        if roots.is_empty() {
            roots.push(Word::new("."));
        }
        let is_deep = bound.has("Recurse") || bound.has("Depth");
        let mut listed = Vec::new();
        for root in &roots {
            let name = leaf(root);
            let is_pattern = name.is_glob() && name.as_str().contains(['*', '?']);
            let names_files = is_pattern || looks_like_file(name.as_str()) && !bound.has("Filter");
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

    /// Puts each of `names` where a listing has any name. No names leave it as it is.
    pub fn narrowed(&mut self, listing: &Value, names: &[String]) -> Walked<Value> {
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

/// The names that a test of files selects, with [`UNKNOWN`] for a test of their age, size or
/// anything else. Empty for one that only leaves a few names out, or tells files from directories.
pub(super) fn names_selected_by(test: &str) -> Vec<String> {
    let test = test.to_ascii_lowercase();
    let words = test.split(|it: char| it.is_whitespace() || matches!(it, '(' | ')' | '{' | '}'));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_negated = words.iter().any(|word| matches!(*word, "-not" | "!"));
    let (mut names, mut is_understood) = (Vec::new(), test.contains("psiscontainer"));
    for window in words.windows(3) {
        let [subject, operator, object] = *window else {
            continue;
        };
        let is_of_name = subject.ends_with("name") || object.ends_with(".name");
        if is_one_of(operator, EXCLUDING)
            || is_one_of(operator, SELECTING) && is_of_name && is_negated
        {
            is_understood = true;
        } else if is_one_of(operator, SELECTING) && !subject.ends_with("psiscontainer") {
            let literal = object.trim_matches(['\'', '"']);
            let is_spelt = is_one_of(operator, "eq like") && !literal.contains(['$', '\\', '/']);
            names.push(match subject.rsplit('.').next() {
                Some("name") if is_spelt => literal.to_owned(),
                Some("extension") if is_spelt => format!("*{literal}"),
                _ => UNKNOWN.to_string(),
            });
        }
    }
    if names.is_empty() && !is_understood {
        names.push(UNKNOWN.to_string());
    }
    names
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
        ("", _) => Word::unknown(),
        (directory, _) => path.with_text(directory),
    }
}

fn split(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches(['/', '\\']);
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}
