//! Matches a cmdlet's arguments to its parameters.

use super::cmdlets::Cmdlet;
use super::value::Value;
use crate::shell::Word;

/// An argument, with its value worked out.
pub(super) enum Given {
    /// `-Name` or `-Name:value`
    Parameter(String, Option<Value>),
    Value(Value),
    /// `a,b`, which is an array to a cmdlet and one word to a program.
    Commas(Value),
}

impl Given {
    /// The argument as something that has no parameters takes it.
    pub fn value(&self) -> Value {
        match self {
            Self::Parameter(name, None) => Value::text(&format!("-{name}")),
            Self::Parameter(name, Some(value)) => {
                let name = Word::new(&format!("-{name}:"));
                Value::Text(Word::join(&[name, value.word()], ""))
            }
            Self::Value(value) | Self::Commas(value) => value.clone(),
        }
    }
}

pub(super) fn positional(values: &Value) -> Vec<Given> {
    values.items().iter().cloned().map(Given::Value).collect()
}

/// A cmdlet's arguments, under the full names of its parameters.
#[derive(Default)]
pub(super) struct Bound {
    /// A switch has no value. One that is turned off is left out.
    pub named: Vec<(String, Option<Value>)>,
    /// Those that no parameter is known for.
    pub unnamed: Vec<Value>,
    /// The cmdlet has every parameter that was named, and a place for every other argument.
    pub fits: bool,
}

impl Bound {
    pub fn new(cmdlet: Cmdlet<'_>, arguments: &[Given], input: Option<&Value>) -> Self {
        let mut bound = Self {
            fits: true,
            ..Self::default()
        };
        bound.bind_by_name(cmdlet, arguments);
        bound.bind_by_position(cmdlet);
        let piped = cmdlet.parameters().find(|it| it.takes_input);
        if let (Some(parameter), Some(input)) = (piped, input)
            && !bound.has(parameter.name())
        {
            // `Select-String` searches piped text, and opens only piped files.
            let is_taken =
                |it: &&Value| cmdlet.name != "Select-String" || matches!(it, Value::File(_));
            let taken = Value::list(input.items().iter().filter(is_taken).cloned());
            if !taken.items().is_empty() {
                bound.named.push((parameter.name().to_owned(), Some(taken)));
            }
        }
        bound
    }

    pub fn has(&self, name: &str) -> bool {
        self.named.iter().any(|(given, _)| is_same(given, name))
    }

    /// All the values of a parameter.
    pub fn get(&self, name: &str) -> Value {
        let named = self.named.iter().filter(|(given, _)| is_same(given, name));
        Value::output(named.filter_map(|(_, value)| value.clone()))
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        let named = self.named.iter().filter_map(|(_, value)| value.as_ref());
        named.chain(&self.unnamed)
    }

    fn bind_by_name(&mut self, cmdlet: Cmdlet<'_>, arguments: &[Given]) {
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let Given::Parameter(typed, attached) = argument else {
                let value = argument.value();
                self.fits &= !value.word().as_str().starts_with("--");
                self.unnamed.push(value);
                continue;
            };
            let parameter = cmdlet.parameter(typed);
            self.fits &= parameter.is_some();
            let name = parameter.map_or(typed.as_str(), |it| it.name()).to_owned();
            // An unknown parameter of a known cmdlet must not swallow its path.
            let is_known = cmdlet.parameters().next().is_some();
            let takes_value = parameter.map_or(!is_known, |it| it.takes_value);
            let value = match attached {
                Some(Value::Boolean(false)) if !takes_value => continue,
                Some(value) if takes_value => Some(value.clone()),
                None if takes_value => arguments
                    .next_if(|next| !matches!(next, Given::Parameter(..)))
                    .map(Given::value),
                _ => None,
            };
            self.fits &= value.is_some() || !takes_value;
            self.named.push((name, value));
        }
    }

    /// The last parameter takes any that are left over: the cmdlet would refuse them, but a program
    /// of the same name would not.
    fn bind_by_position(&mut self, cmdlet: Cmdlet<'_>) {
        let positional = cmdlet.parameters().filter(|it| it.is_positional);
        let open: Vec<_> = positional.filter(|it| !self.has(it.name())).collect();
        self.fits &= self.unnamed.len() <= open.len();
        let Some(last) = open.last() else {
            return;
        };
        for (index, value) in std::mem::take(&mut self.unnamed).into_iter().enumerate() {
            let name = open.get(index).unwrap_or(last).name();
            self.named.push((name.to_owned(), Some(value)));
        }
    }
}

fn is_same(given: &str, name: &str) -> bool {
    given.eq_ignore_ascii_case(name) || (given, name) == ("LiteralPath", "Path")
}
