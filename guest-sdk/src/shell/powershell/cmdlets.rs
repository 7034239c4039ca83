//! Reads `cmdlets.txt`.

const TABLE: &str = include_str!("cmdlets.txt");

/// What every cmdlet takes. Those that take a `-Path` take it as `-LiteralPath` too.
const COMMON: &str = "WhatIf/wi Confirm/cf Verbose/vb Debug/db ErrorAction/ea= WarningAction/wa= \
    InformationAction/infa= ProgressAction/proga= ErrorVariable/ev= WarningVariable/wv= \
    InformationVariable/iv= OutVariable/ov= OutBuffer/ob= PipelineVariable/pv= \
    LiteralPath/PSPath/LP=";

#[derive(Clone, Copy)]
pub(super) struct Cmdlet<'a> {
    pub name: &'a str,
    /// It was called by a name that a program has too.
    pub may_be_program: bool,
    parameters: &'static str,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    /// Its names, with `/` between them.
    names: &'static str,
    pub takes_value: bool,
    pub is_positional: bool,
    pub takes_input: bool,
}

impl<'a> Cmdlet<'a> {
    /// The cmdlet of this name or alias, in any case, with or without its module.
    pub fn named(name: &'a str) -> Option<Self> {
        let name = match name.split_once('\\') {
            Some((module, name)) if module.starts_with("Microsoft.PowerShell.") => name,
            _ => name,
        };
        let rows = TABLE.lines().filter(|line| !line.starts_with('#'));
        let mut rows = rows.filter_map(|line| line.split_once(':'));
        let known = rows.find_map(|(names, parameters)| {
            let may_be_program = names.split(' ').find_map(|alias| {
                let shared = alias.strip_suffix('?').filter(|it| !it.is_empty());
                let is_meant = shared.unwrap_or(alias).eq_ignore_ascii_case(name);
                is_meant.then_some(shared.is_some())
            })?;
            Some(Self {
                name: names.split(' ').next()?,
                may_be_program,
                parameters,
            })
        });
        known.or_else(|| is_verb_and_noun(name).then(|| Self::unknown(name)))
    }

    pub fn unknown(name: &'a str) -> Self {
        Self {
            name,
            may_be_program: false,
            parameters: "",
        }
    }

    /// Its own parameters, in order.
    pub fn parameters(self) -> impl Iterator<Item = Parameter> + Clone {
        self.parameters.split_whitespace().map(Parameter::read)
    }

    /// The parameter that `typed` names in full, or else the first that it is the start of.
    pub fn parameter(self, typed: &str) -> Option<Parameter> {
        let common = COMMON.split_whitespace().map(Parameter::read);
        let mut all = self.parameters().chain(common);
        let exact = all.clone().find(|it| it.is_named(typed));
        // A parameter that we do not know could start with the same letters as a common one.
        let may_be_short = !self.parameters.is_empty() || typed.len() > 3;
        let is_shortened = |it: &Parameter| it.names.split('/').any(|it| starts_with(it, typed));
        exact.or_else(|| all.find(is_shortened).filter(|_| may_be_short))
    }
}

impl Parameter {
    fn read(entry: &'static str) -> Self {
        Self {
            names: entry.trim_matches(['[', ']', '=', '|']),
            takes_value: entry.contains('='),
            is_positional: entry.starts_with('['),
            takes_input: entry.ends_with('|'),
        }
    }

    pub fn name(self) -> &'static str {
        self.names.split('/').next().unwrap_or(self.names)
    }

    pub fn is_named(self, typed: &str) -> bool {
        self.names
            .split('/')
            .any(|name| name.eq_ignore_ascii_case(typed))
    }
}

/// The other names of the cmdlet whose full name is `name`, in any case.
pub(in crate::shell) fn aliases(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let row = TABLE.lines().find_map(|line| {
        let mut names = line.split_once(':')?.0.split(' ');
        names.next()?.eq_ignore_ascii_case(name).then_some(names)
    });
    let names = row.into_iter().flatten();
    names.map(|alias| {
        alias
            .strip_suffix('?')
            .filter(|it| !it.is_empty())
            .unwrap_or(alias)
    })
}

/// Whether `start` is the start of `name`, in any case.
pub(super) fn starts_with(name: &str, start: &str) -> bool {
    name.get(..start.len())
        .is_some_and(|it| it.eq_ignore_ascii_case(start))
}

/// `Get-Date` is a cmdlet by its looks, and `docker-compose` is not.
fn is_verb_and_noun(name: &str) -> bool {
    const VERBS: &str = "add clear convertfrom convertto disable enable export format get import \
        install invoke measure new out publish register remove restart set start stop test \
        uninstall unregister update wait write";
    name.split_once('-').is_some_and(|(verb, noun)| {
        VERBS.split(' ').any(|it| it.eq_ignore_ascii_case(verb))
            && noun.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}
