//! The variables and the directory of a shell.

use std::rc::Rc;

use super::{Walked, Walker};
use crate::files::Path;
use crate::shell::Word;

pub(super) struct Scope {
    pub cwd: Path,
    /// Every assignment in order, so that leaving a subshell only has to cut the list short. A
    /// value is an array. `@` holds the positional parameters.
    pub variables: Vec<(Rc<str>, Rc<[Word]>)>,
}

impl Scope {
    pub fn new(cwd: Path) -> Self {
        let variables = Vec::new();
        Self { cwd, variables }
    }
}

impl Walker<'_> {
    /// Walks without changing the scope.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let (cwd, assigned) = (self.scope.cwd.clone(), self.scope.variables.len());
        let walked = walk(self);
        self.scope.cwd = cwd;
        self.scope.variables.truncate(assigned);
        walked
    }

    pub fn set(&mut self, name: &str, value: impl Into<Rc<[Word]>>) {
        self.scope.variables.push((name.into(), value.into()));
    }

    /// `None` if the script has not set it and it is not one of the few that we can tell.
    pub fn get(&mut self, name: &str) -> Walked<Option<Rc<[Word]>>> {
        self.spend(self.scope.variables.len())?;
        let mut assignments = self.scope.variables.iter().rev();
        if let Some((_, value)) = assignments.find(|(assigned, _)| **assigned == *name) {
            return Ok(Some(value.clone()));
        }
        let text = match name {
            "PWD" => self.scope.cwd.as_str(),
            "CLAUDE_PROJECT_DIR" => self.project,
            "SHELL" | "BASH" => "/bin/sh",
            "IFS" => " ",
            _ => {
                let path = self.script.home.as_ref().zip(usual_place_in_home(name));
                return Ok(path.map(|(home, place)| [Word::new(home.join(place).as_str())].into()));
            }
        };
        Ok(Some([Word::new(text)].into()))
    }

    pub fn get_word(&mut self, name: &str) -> Walked<Word> {
        let value = self.get(name)?.and_then(|value| value.first().cloned());
        Ok(value.unwrap_or_else(Word::unknown))
    }

    pub fn change_directory(&mut self, to: &Word) -> Walked {
        self.spend(self.scope.cwd.as_str().len())?;
        self.set("OLDPWD", [Word::new(self.scope.cwd.as_str())]);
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
