//! The commands that a wrapper runs, here or on another machine.

use super::scope::Scope;
use super::{WalkResult, Walker};
use crate::path::Path;
use crate::shell::environment::Environment;
use crate::shell::wrappers::{Inner, Place, Wrapped};
use crate::shell::{Command, Word};

impl Walker<'_> {
    /// Runs words that another program was given. They may start with assignments.
    pub fn inner(&mut self, mut words: &[Word]) -> WalkResult {
        self.step()?;
        self.spend_on(words)?;
        let mut saved = Vec::new();
        while let Some((name, value)) = words.first().and_then(Word::as_assignment) {
            saved.push(self.scope.save(name));
            self.set_exported(name, value)?;
            words = &words[1..];
        }
        self.deeper(|walker| walker.run(words.to_vec(), Vec::new()))?;
        self.restore(saved)
    }

    /// Runs one thing that `wrapper` wraps, and notes on it any code that it hands to a shell.
    pub fn wrapped(&mut self, wrapper: &mut Command, wrapped: &Wrapped) -> WalkResult {
        let mut walk = |walker: &mut Self| {
            walker.prepare_scope(wrapper, wrapped)?;
            match &wrapped.inner {
                Inner::Command(words) => walker.inner(words),
                Inner::Text(text) => walker.text(wrapper.code.insert(text.clone()).as_str()),
                Inner::Script(text, args) => {
                    walker.set("@", args.as_slice())?;
                    walker.text(wrapper.code.insert(text.clone()).as_str())
                }
                Inner::Shell => walker.piped_text(wrapper.code.insert(wrapper.stdin.clone())),
            }
        };
        match wrapped.place {
            Place::SameShell => walk(self),
            Place::Subshell => self.subshell(walk),
            Place::Host => self.remotely(self.script.home.clone(), walk),
            Place::Container => self.remotely(None, walk),
        }
    }

    fn prepare_scope(&mut self, wrapper: &Command, wrapped: &Wrapped) -> WalkResult {
        if let Some(directory) = &wrapped.directory {
            self.change_directory(directory)?;
        }
        // A trap runs later, when the script may have set the variables that it uses.
        self.scope.refuses_unset |= wrapper.program() == "trap";
        if wrapped.clears_variables {
            self.scope.env = Environment::default();
        }
        for name in &wrapped.removed_variables {
            self.unexport(name.as_str())?;
        }
        for variable in &wrapped.variables {
            if let Some((name, value)) = variable.as_assignment() {
                self.set_exported(name, value)?;
            } else if let Some(value) = wrapper.var(variable.as_str()) {
                self.set_exported(variable.as_str(), value.clone())?;
            }
        }
        Ok(())
    }

    /// Walks in a shell that has none of this one's variables. `start` is its directory, if known.
    fn remotely(
        &mut self,
        start: Option<Path>,
        walk: impl FnOnce(&mut Self) -> WalkResult,
    ) -> WalkResult {
        let mut scope = Scope::new(start.unwrap_or_else(|| Path::new(".")));
        scope.remote = true;
        let local = std::mem::replace(&mut self.scope, scope);
        let result = walk(self);
        self.scope = local;
        result
    }
}
