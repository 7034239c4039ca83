//! The `if` of a command hook, as it is written.

use crate::text::excerpt;

/// `Tool`, or `Tool(pattern)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PermissionRule {
    pub tool: String,
    /// `None` matches every call of the tool.
    pub pattern: Option<String>,
}

impl PermissionRule {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let (tool, pattern) = parts.unwrap_or((text, ""));
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_-.*".contains(c);
        if tool.is_empty() || !tool.chars().all(is_name) {
            return Err(format!(
                "`if` must be one permission rule, such as \"Bash(git *)\", not {:?}",
                excerpt(text, 80)
            ));
        }
        let pattern = pattern.replace(r"\(", "(").replace(r"\)", ")");
        Ok(Self {
            tool: tool.into(),
            pattern: Some(pattern).filter(|pattern| !matches!(pattern.as_str(), "" | "*")),
        })
    }
}
