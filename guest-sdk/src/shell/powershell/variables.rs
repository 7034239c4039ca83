//! PowerShell's own variables, and the environment's.

use super::Session;
use super::value::Value;
use crate::shell::Word;
use crate::shell::walk::WalkResult;

/// PowerShell sets these itself, so they are never empty by mistake.
const AUTOMATIC: &str = "_ psitem this args ? ^ $ pid lastexitcode matches error host profile \
    pshome psversiontable psboundparameters pscmdlet myinvocation executioncontext iswindows \
    islinux ismacos";

/// The environment of a usual Windows. The walker knows the variables that lead into the home.
const WINDOWS: [(&str, &str); 13] = [
    ("SYSTEMDRIVE", "C:"),
    ("HOMEDRIVE", ""),
    ("SYSTEMROOT", r"C:\Windows"),
    ("WINDIR", r"C:\Windows"),
    ("COMSPEC", r"C:\Windows\System32\cmd.exe"),
    ("PROGRAMFILES", r"C:\Program Files"),
    ("PROGRAMW6432", r"C:\Program Files"),
    ("PROGRAMFILES(X86)", r"C:\Program Files (x86)"),
    ("COMMONPROGRAMFILES", r"C:\Program Files\Common Files"),
    ("PROGRAMDATA", r"C:\ProgramData"),
    ("ALLUSERSPROFILE", r"C:\ProgramData"),
    ("PUBLIC", r"C:\Users\Public"),
    ("COMPUTERNAME", "\u{FFFD}"),
];

impl Session<'_, '_> {
    pub fn variable(&mut self, name: &str) -> WalkResult<Value> {
        self.walker.spend(name.len())?;
        let key = key(name);
        if let Some(name) = key.strip_prefix("env:") {
            return Ok(self.environment_variable(name));
        }
        if self.is_testing {
            self.walker.unset.mark_tested(name);
        }
        if let Some(value) = self.variables.get(&key) {
            return self.paid(value.clone());
        }
        Ok(match key.as_str() {
            "null" => Value::null(),
            "true" => Value::Boolean(true),
            "false" => Value::Boolean(false),
            "home" => self.environment_variable("HOME"),
            "pwd" => self.location(),
            "input" => Value::Text(self.walker.streams.stdin.clone()),
            _ if AUTOMATIC.split(' ').any(|automatic| automatic == key) => Value::unknown(),
            _ => self.not_set(name),
        })
    }

    pub fn set_variable(&mut self, name: &str, value: Value) -> WalkResult {
        self.walker.spend(name.len())?;
        let key = key(name);
        match key.strip_prefix("env:") {
            Some(name) => self.set_environment_variable(name, &value)?,
            None if key == "null" => {}
            None => drop(self.variables.insert(key, value)),
        }
        Ok(())
    }

    /// Walks with some variables set, and then puts back what they were.
    pub fn with_variables(
        &mut self,
        variables: Vec<(&str, Value)>,
        walk: impl FnOnce(&mut Self) -> WalkResult<Value>,
    ) -> WalkResult<Value> {
        let mut saved = Vec::new();
        for (name, value) in variables {
            self.walker.spend(name.len())?;
            saved.push((key(name), self.variables.insert(key(name), value)));
        }
        let result = walk(self);
        for (key, value) in saved.into_iter().rev() {
            match value {
                Some(value) => self.variables.insert(key, value),
                None => self.variables.remove(&key),
            };
        }
        result
    }

    /// Windows ignores the case of these names, so they are kept in upper case.
    pub fn environment_variable(&mut self, name: &str) -> Value {
        let name = name.to_ascii_uppercase();
        if self.is_testing {
            self.walker.unset.mark_tested(&name);
        }
        if let Some(value) = self.walker.get(&name) {
            return Value::Text(Word::join(&value, " "));
        }
        match name.as_str() {
            "CD" => self.location(),
            "HOMEPATH" => Value::Text(self.walker.get_word("HOME")),
            "ONEDRIVE" => Value::text(&format!("{}/OneDrive", self.walker.get_word("HOME"))),
            _ => match WINDOWS.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => Value::text(value),
                None => self.not_set(&name),
            },
        }
    }

    /// An empty value removes the variable.
    pub fn set_environment_variable(&mut self, name: &str, value: &Value) -> WalkResult {
        let (name, word) = (name.to_ascii_uppercase(), value.word());
        let is_empty = word == "";
        self.walker.set(&name, [word])?;
        if is_empty {
            self.walker.unexport(&name)
        } else {
            self.walker.export(&name)
        }
    }

    pub fn location(&self) -> Value {
        Value::File(Word::new(self.walker.scope.cwd.as_str()))
    }

    fn not_set(&mut self, name: &str) -> Value {
        match self.walker.use_variable(name, None) {
            Some(assumed) => Value::Text(Word::join(&assumed, "")),
            None => Value::unknown(),
        }
    }
}

/// The name in lower case, without its scope.
pub(super) fn key(name: &str) -> String {
    let name = name.to_lowercase();
    match name.split_once(':') {
        Some(("global" | "script" | "local" | "private" | "using", name)) => name.to_owned(),
        _ if name == "psitem" => "_".to_owned(),
        _ => name,
    }
}
