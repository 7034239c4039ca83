//! The variables that a call sets for a command.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Word;

/// Commands share one copy until a variable changes.
#[derive(Clone, Debug, Default)]
pub(super) struct Environment(Option<Arc<BTreeMap<Arc<str>, Word>>>);

impl Environment {
    pub fn get(&self, name: &str) -> Option<&Word> {
        self.0.as_ref()?.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Word)> {
        let variables = self.0.iter().flat_map(|variables| variables.iter());
        variables.map(|(name, value)| (&**name, value))
    }

    /// Sets a variable, or with `None` removes it. Returns about how many bytes that copied.
    pub fn set(&mut self, name: &str, value: Option<Word>) -> usize {
        if value.is_none() && self.get(name).is_none() {
            return 0;
        }
        let shared = self.0.get_or_insert_default();
        let mut copied = 0;
        if Arc::strong_count(shared) > 1 {
            let sources: usize = shared.values().map(|value| value.sources.len()).sum();
            copied = shared.len() * 64 + sources * 8;
        }
        match value {
            Some(value) => Arc::make_mut(shared).insert(name.into(), value),
            None => Arc::make_mut(shared).remove(name),
        };
        copied
    }
}
