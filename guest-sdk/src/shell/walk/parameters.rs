//! Expands `$name` and its forms, such as `${name:-default}`.

use super::{WalkResult, Walker};
use crate::shell::syntax::Modifier;
use crate::shell::{UNKNOWN, Word};

impl Walker<'_> {
    /// The words that `${name[subscript]...}` becomes.
    pub fn modified_variable(
        &mut self,
        name: &str,
        subscript: &str,
        modifier: Modifier,
        operand: Word,
    ) -> WalkResult<Vec<Word>> {
        let mut value = self.variable(name, subscript);
        self.spend_on(value.as_deref().unwrap_or_default())?;
        if modifier == Modifier::Required {
            self.unset.mark_tested(name);
        }
        let has_empty_default = modifier == Modifier::Default && operand == "";
        if matches!(modifier, Modifier::None | Modifier::Required) || has_empty_default {
            value = self.use_variable(name, value);
            return Ok(value.unwrap_or_else(|| vec![Word::unknown()]));
        }
        if matches!(modifier, Modifier::Other | Modifier::Directory)
            && value.is_none()
            && let Some(empty) = self.use_variable(name, None)
        {
            return Ok(empty);
        }
        let value = modified(value, modifier, operand);
        if modifier == Modifier::AssignDefault {
            self.set(name, value.as_slice())?;
        }
        Ok(value)
    }

    fn variable(&self, name: &str, subscript: &str) -> Option<Vec<Word>> {
        let (name, index) = match (name, name.parse::<usize>(), subscript) {
            ("@" | "*", ..) => ("@", None),
            (_, Ok(position @ 1..), _) => ("@", Some(position - 1)),
            (.., "") => (name, Some(0)),
            _ => (name, subscript.parse().ok()),
        };
        self.get(name).and_then(|elements| match index {
            Some(index) => elements.get(index).map(|element| vec![element.clone()]),
            None => Some(elements.to_vec()),
        })
    }
}

fn modified(value: Option<Vec<Word>>, modifier: Modifier, operand: Word) -> Vec<Word> {
    let is_empty = |value: &[Word]| value.iter().all(|word| word == "");
    match (modifier, value) {
        (Modifier::Alternative, Some(value)) if is_empty(&value) => value,
        (Modifier::Default | Modifier::AssignDefault, Some(value)) if !is_empty(&value) => value,
        // Of the two possible values, this is the one that the text shows.
        (Modifier::Default | Modifier::AssignDefault | Modifier::Alternative, _)
            if operand != "" =>
        {
            vec![operand]
        }
        (Modifier::Directory, Some(value)) => {
            let parent = |path: &Word| path.with_text(&format!("{path}/.."));
            value.iter().map(parent).collect()
        }
        (_, value) => {
            let value = Word::join(&value.unwrap_or_default(), "");
            vec![value.with_text(UNKNOWN.encode_utf8(&mut [0; 4]))]
        }
    }
}
