//! Each pack's rules and settings as data, for `hookbox inspect`.
//!
//! The macros here declare a pack's types and describe them from the same lines, so the two cannot
//! differ. The doc comment of a rule or a setting is the line that users read.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use crate::action::Action;

/// A pack that can list its rules and settings.
pub trait Catalog {
    /// Its rules, in the order of their declaration.
    const RULES: &[RuleInfo];
    /// Its settings, in the order of their declaration.
    const SETTINGS: &[SettingInfo];
}

/// One rule of a pack.
#[derive(Clone, Copy, Debug)]
pub struct RuleInfo {
    /// The name of its enum variant.
    pub(crate) variant: &'static str,
    /// What it does unless the `action` setting says otherwise.
    pub action: Action,
    /// The lines of its doc comment, each of which starts with a space.
    pub(crate) doc: &'static str,
}

impl RuleInfo {
    /// Its name in settings and verdicts.
    pub fn name(&self) -> String {
        kebab_case(self.variant)
    }

    /// What it applies to, in one line.
    pub fn summary(&self) -> &'static str {
        self.doc.trim()
    }
}

/// One setting of a pack.
#[derive(Clone, Copy, Debug)]
pub struct SettingInfo {
    /// Its key in `settings`.
    pub name: &'static str,
    /// The kind of value that it takes, in words.
    pub kind: &'static str,
    pub(crate) doc: &'static str,
}

impl SettingInfo {
    /// What it means, in one line.
    pub fn summary(&self) -> &'static str {
        self.doc.trim()
    }
}

/// A type that a setting can have.
pub(crate) trait SettingKind {
    const KIND: &str;
}

impl SettingKind for bool {
    const KIND: &str = "true or false";
}

impl SettingKind for usize {
    const KIND: &str = "number";
}

impl SettingKind for NonZeroUsize {
    const KIND: &str = "number";
}

impl SettingKind for Option<String> {
    const KIND: &str = "string";
}

impl SettingKind for Option<Action> {
    const KIND: &str = r#""block", "ask" or "warn""#;
}

impl<T> SettingKind for Vec<T> {
    const KIND: &str = "list of strings";
}

impl SettingKind for Option<Vec<String>> {
    const KIND: &str = "list of strings";
}

impl SettingKind for BTreeMap<String, String> {
    const KIND: &str = "table of strings";
}

impl<K> SettingKind for BTreeMap<K, Vec<String>> {
    const KIND: &str = "table of lists of strings";
}

/// Declares a pack's struct, whose fields are its settings, and implements [`Catalog`] for it.
macro_rules! pack {
    (
        $(#[$attribute:meta])*
        pub struct $pack:ident {
            $($(#[doc = $doc:literal])+ $(#[serde $serde:tt])? $setting:ident: $type:ty,)*
        }
        rules = $rules:expr;
    ) => {
        $(#[$attribute])*
        #[derive(Debug, serde::Deserialize, serde::Serialize)]
        #[serde(default)]
        pub struct $pack {
            $($(#[doc = $doc])+ $(#[serde $serde])? $setting: $type,)*
        }

        impl $crate::catalog::Catalog for $pack {
            const RULES: &[$crate::catalog::RuleInfo] = $rules;
            const SETTINGS: &[$crate::catalog::SettingInfo] = &[$(
                $crate::catalog::SettingInfo {
                    name: stringify!($setting),
                    kind: <$type as $crate::catalog::SettingKind>::KIND,
                    doc: concat!($($doc),+),
                },
            )*];
        }
    };
}
pub(crate) use pack;

/// Declares a pack's `enum Rule`, with each rule's default action, and `Rule::INFO`.
macro_rules! rule_enum {
    ($($(#[doc = $doc:literal])+ $rule:ident: $action:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Deserialize, serde::Serialize)]
        #[serde(rename_all = "kebab-case")]
        enum Rule {
            $($(#[doc = $doc])+ $rule,)+
        }

        impl Rule {
            const INFO: &[$crate::catalog::RuleInfo] = &[$(
                $crate::catalog::RuleInfo {
                    variant: stringify!($rule),
                    action: $crate::action::Action::$action,
                    doc: concat!($($doc),+),
                },
            )+];
        }
    };
}
pub(crate) use rule_enum;

/// `ForcedRefspec` becomes `forced-refspec`.
pub(crate) fn kebab_case(variant: &str) -> String {
    let mut name = String::new();
    for letter in variant.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
