//! A script that holds one JSON object between two marks.

const BEGIN: &str = "/* begin JSON */";
const END: &str = "/* end JSON */";

/// The code around the object, marks included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Script {
    before: String,
    after: String,
}

impl Script {
    /// The code and the object's text. `None` if a mark is missing.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (before, rest) = text.split_once(BEGIN)?;
        let (json, after) = rest.rsplit_once(END)?;
        let script = Self {
            before: format!("{before}{BEGIN}"),
            after: format!("{END}{after}"),
        };
        Some((script, json))
    }

    pub fn around(&self, json: &str) -> String {
        format!("{}{json}{}", self.before, self.after)
    }

    /// Whether the two differ at most in their line ends.
    pub fn has_same_code(&self, other: &Self) -> bool {
        self.around("").lines().eq(other.around("").lines())
    }
}
