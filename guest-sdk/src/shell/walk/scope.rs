//! The variables and the directory of a shell.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{WalkResult, Walker};
use crate::path::Path;
use crate::shell::Word;
use crate::shell::environment::Environment;
use crate::temporary::TMPDIR;

/// Every variable is an array. The one named `@` holds the positional parameters.
pub(super) type Value = Rc<[Word]>;

pub(in crate::shell) struct Scope {
    pub cwd: Path,
    /// The exported variables.
    pub env: Environment,
    /// The shell is on another machine or in a container.
    pub remote: bool,
    /// `set -a` is on.
    pub exports_all: bool,
    /// `set -u` is on.
    pub refuses_unset: bool,
    variables: BTreeMap<Rc<str>, Value>,
    /// What each assignment replaced, so that leaving a subshell can undo it.
    replaced: Vec<(Rc<str>, Option<Value>)>,
}

/// A variable as it was before an assignment that lasts for one command.
pub(in crate::shell) struct Saved {
    name: String,
    value: Option<Value>,
    exported: Option<Word>,
}

impl Scope {
    pub fn new(cwd: Path) -> Self {
        Self {
            cwd,
            env: Environment::default(),
            remote: false,
            exports_all: false,
            refuses_unset: false,
            variables: BTreeMap::new(),
            replaced: Vec::new(),
        }
    }

    pub fn save(&self, name: &str) -> Saved {
        Saved {
            name: name.to_owned(),
            value: self.variables.get(name).cloned(),
            exported: self.env.get(name).cloned(),
        }
    }

    pub fn count_variables(&self) -> usize {
        self.variables.len()
    }

    /// The names of the variables whose whole value is `word`.
    pub fn variables_holding(&self, word: &Word) -> Vec<String> {
        let holds = |value: &Value| matches!(&**value, [only] if only.text == word.text);
        let holding = self.variables.iter().filter(|(_, value)| holds(value));
        holding.map(|(name, _)| name.to_string()).collect()
    }

    fn assign(&mut self, name: &str, value: Option<Value>) {
        let name: Rc<str> = name.into();
        let old = self.replace(name.clone(), value);
        self.replaced.push((name, old));
    }

    fn replace(&mut self, name: Rc<str>, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.variables.insert(name, value),
            None => self.variables.remove(&name),
        }
    }

    fn undo_assignments_after(&mut self, count: usize) {
        while self.replaced.len() > count
            && let Some((name, old)) = self.replaced.pop()
        {
            self.replace(name, old);
        }
    }
}

impl Walker<'_> {
    /// Walks without changing the scope.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult {
        let (cwd, env) = (self.scope.cwd.clone(), self.scope.env.clone());
        let (exports_all, refuses_unset) = (self.scope.exports_all, self.scope.refuses_unset);
        let assignments = self.scope.replaced.len();
        let result = walk(self);
        self.scope.undo_assignments_after(assignments);
        (self.scope.cwd, self.scope.env) = (cwd, env);
        (self.scope.exports_all, self.scope.refuses_unset) = (exports_all, refuses_unset);
        result
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> WalkResult {
        self.spend(32 + name.len())?;
        self.scope.assign(name, Some(value.into()));
        // The user's shell has exported these two already.
        if matches!(name, "PATH" | "HOME") || self.scope.env.get(name).is_some() {
            self.export(name)?;
        }
        Ok(())
    }

    /// Hands the variable to later commands, if the script has set it.
    pub fn export(&mut self, name: &str) -> WalkResult {
        let value = self.scope.variables.get(name).and_then(|it| it.first());
        let copied = self.scope.env.set(name, value.cloned());
        self.spend(copied)
    }

    pub fn set_exported(&mut self, name: &str, value: Word) -> WalkResult {
        self.set(name, [value])?;
        self.export(name)
    }

    pub fn unexport(&mut self, name: &str) -> WalkResult {
        let copied = self.scope.env.set(name, None);
        self.spend(copied)
    }

    pub fn restore(&mut self, saved: Vec<Saved>) -> WalkResult {
        for variable in saved.into_iter().rev() {
            self.scope.assign(&variable.name, variable.value);
            let copied = self.scope.env.set(&variable.name, variable.exported);
            self.spend(copied)?;
        }
        Ok(())
    }

    /// `None` if the script has not set it and it is not one of the few that we can tell.
    pub fn get(&self, name: &str) -> Option<Value> {
        if let Some(value) = self.scope.variables.get(name) {
            return Some(value.clone());
        }
        let value = match name {
            "PWD" => Word::new(self.scope.cwd.as_str()),
            "CLAUDE_PROJECT_DIR" => Word::new(self.project),
            "SHELL" | "BASH" => Word::new("/bin/sh"),
            "IFS" => Word::new(" "),
            "TMPDIR" | "TMP" | "TEMP" => Word::new(TMPDIR),
            _ => {
                let place = usual_place_in_home(name)?;
                Word::new(self.script.home.as_ref()?.join(place).as_str())
            }
        };
        Some([value].into())
    }

    pub fn get_word(&self, name: &str) -> Word {
        let value = self.get(name).and_then(|value| value.first().cloned());
        value.unwrap_or_else(Word::unknown)
    }

    pub fn change_directory(&mut self, to: &Word) -> WalkResult {
        self.spend(self.scope.cwd.as_str().len())?;
        self.set("OLDPWD", [Word::new(self.scope.cwd.as_str())])?;
        self.scope.cwd = self.scope.cwd.join(to.as_str());
        Ok(())
    }
}

fn usual_place_in_home(variable: &str) -> Option<&'static str> {
    Some(match variable {
        "HOME" | "USERPROFILE" => ".",
        "XDG_CONFIG_HOME" => ".config",
        "XDG_CACHE_HOME" => ".cache",
        "XDG_STATE_HOME" => ".local/state",
        "XDG_DATA_HOME" => ".local/share",
        "APPDATA" => "AppData/Roaming",
        "LOCALAPPDATA" => "AppData/Local",
        "CODEX_HOME" => ".codex",
        "CLAUDE_CONFIG_DIR" => ".claude",
        _ => return None,
    })
}
