//! Naming hookbox's own file in another one, for an agent that does not find it by itself.

use serde_json::Value;

use crate::diagnostic::ConfigError;
use crate::document::EditableFile;

/// An item that `install` adds to a list, and `uninstall` removes.
#[derive(Debug)]
pub(crate) struct Listing {
    /// Which of the scope's files holds the list.
    pub file_name: &'static str,
    /// The JSON pointer to the list.
    pub list: &'static str,
    pub item: Value,
}

impl Listing {
    pub fn belongs_in(&self, file: &EditableFile) -> bool {
        file.path.ends_with(self.file_name)
    }

    pub fn is_in(&self, file: &EditableFile) -> bool {
        self.belongs_in(file) && file.list(self.list).contains(&self.item)
    }

    pub(super) fn add_to(&self, file: &mut EditableFile) -> Result<(), ConfigError> {
        if self.is_in(file) {
            return Ok(());
        }
        let end = file.list(self.list).len();
        file.set(&format!("{}/{end}", self.list), &self.item)
    }

    pub(super) fn remove_from(&self, file: &mut EditableFile) -> Result<(), ConfigError> {
        while let Some(index) = file.list(self.list).iter().position(|it| *it == self.item) {
            file.remove(&format!("{}/{index}", self.list))?;
        }
        Ok(())
    }
}
