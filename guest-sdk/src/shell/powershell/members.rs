//! Properties, indexes and .NET methods.

use super::cmdlets::starts_with;
use super::commands::Plumbing;
use super::expressions::without_tables;
use super::syntax::{Access, Expression};
use super::value::Value;
use super::{Session, listing};
use crate::shell::Word;
use crate::shell::walk::WalkResult;
use crate::temporary::{MKTEMP_NAME, TMPDIR};

/// `[Environment]::GetFolderPath`'s names, and where in the home they lead.
const FOLDERS: [(&str, &str); 7] = [
    ("UserProfile", "."),
    ("Desktop", "Desktop"),
    ("MyDocuments", "Documents"),
    ("Personal", "Documents"),
    ("MyPictures", "Pictures"),
    ("ApplicationData", "AppData/Roaming"),
    ("LocalApplicationData", "AppData/Local"),
];

impl Session<'_, '_> {
    pub fn access(&mut self, owner: &Expression, mut accesses: &[Access]) -> WalkResult<Value> {
        let mut value = match (owner, accesses) {
            (Expression::Type(type_name), [Access::Method(name, arguments), rest @ ..]) => {
                accesses = rest;
                let name = format!(
                    "[{}]::{}",
                    full_name(type_name),
                    self.evaluate(name)?.word()
                );
                let arguments = self.deeper(|it| it.evaluate_all(arguments).map(Value::list))?;
                self.static_method(&name, &arguments)?
            }
            // A constant, such as `[Environment+SpecialFolder]::Desktop`, stands for its name.
            (Expression::Type(type_name), [Access::Property(name)])
                if type_name.to_ascii_lowercase().ends_with("specialfolder") =>
            {
                return self.evaluate(name);
            }
            _ => self.evaluate(owner)?,
        };
        for access in accesses {
            let next = self.deeper(|session| match access {
                Access::Property(name) => Ok(property(&value, &session.evaluate(name)?.word())),
                Access::Index(index) => Ok(element(&value, &session.evaluate(index)?.word())),
                Access::Method(name, arguments) => {
                    let name = session.evaluate(name)?.word();
                    let arguments = Value::list(session.evaluate_all(arguments)?);
                    session.captured(|session| session.method(&value, &name, &arguments))
                }
            })?;
            value = self.paid(next)?;
        }
        Ok(value)
    }

    /// `$table.key = value` and `$table['key'] = value`, which a later splat may use.
    pub fn assign_member(
        &mut self,
        owner: &Expression,
        path: &[Access],
        value: &Value,
    ) -> WalkResult {
        if let (Expression::Variable(name), [Access::Property(key) | Access::Index(key)]) =
            (owner, path)
            && let Value::Table(entries) = self.variable(name)?
        {
            let key = self.evaluate(key)?.word().to_string();
            let mut entries = entries.to_vec();
            entries.retain(|(other, _)| !other.eq_ignore_ascii_case(&key));
            entries.push((key, without_tables(value)));
            return self.set_variable(name, Value::Table(entries.into()));
        }
        self.access(owner, path).map(drop)
    }

    fn method(&mut self, owner: &Value, name: &Word, arguments: &Value) -> WalkResult<Value> {
        let lower_case = name.as_str().to_ascii_lowercase();
        match (lower_case.as_str(), owner, arguments.items()) {
            ("trim" | "trimend" | "trimstart" | "tostring" | "getenumerator", ..)
            | ("getnewclosure" | "tolower" | "toupper", ..) => Ok(owner.clone()),
            ("replace", _, [old, new]) => {
                let replaced = self.replace(&owner.word(), old.word().as_str(), &new.word())?;
                Ok(Value::Text(replaced))
            }
            ("invoke" | "invokereturnasis", Value::Block(block), _) => {
                self.invoke(block, &super::binding::positional(arguments), None)
            }
            ("foreach", _, [Value::Block(block)]) => self.invoke_for_each(block, owner),
            ("where", _, [Value::Block(block), ..]) => {
                self.invoke_for_each(block, owner)?;
                self.selected(owner, &block.text)
            }
            _ => {
                let index = self.list_call(&format!(".{name}"), Some(owner), arguments)?;
                match (lower_case.as_str(), arguments.items()) {
                    ("invokescript" | "addscript", [code, ..]) => self.run_code(index, code.word()),
                    _ => Ok(Value::unknown().written_by(index)),
                }
            }
        }
    }

    fn static_method(&mut self, name: &str, arguments: &Value) -> WalkResult<Value> {
        let index = self.list_call(name, None, arguments)?;
        let words = arguments.words();
        let value = match (name.to_ascii_lowercase().as_str(), words.as_slice()) {
            ("[scriptblock]::create", [code]) => return self.compile(index, code.clone()),
            ("[system.diagnostics.process]::start", [program, rest @ ..]) => {
                self.start_process(program, rest, None)?;
                Value::unknown()
            }
            ("[system.environment]::getenvironmentvariable", [name, ..]) => {
                self.environment_variable(name.as_str())
            }
            ("[system.environment]::setenvironmentvariable", [name, value]) => {
                self.set_environment_variable(name.as_str(), &Value::Text(value.clone()))?;
                Value::null()
            }
            ("[system.environment]::getfolderpath", [folder]) => {
                let is_meant = |it: &&(&str, &str)| it.0.eq_ignore_ascii_case(folder.as_str());
                match (FOLDERS.iter().find(is_meant), &self.walker.script.home) {
                    (Some((_, place)), Some(home)) => Value::text(home.join(place).as_str()),
                    _ => Value::unknown(),
                }
            }
            ("[system.io.path]::combine" | "[system.io.path]::join", parts) => {
                Value::Text(Word::join(parts, "/"))
            }
            ("[system.io.path]::getfullpath", [path]) => self.file(path),
            ("[system.io.path]::gettemppath", _) => Value::text(&format!("{TMPDIR}/")),
            ("[system.io.path]::gettempfilename", _) => temporary_file(),
            ("[system.io.directory]::getcurrentdirectory", _) => self.location(),
            _ => Value::unknown(),
        };
        Ok(value.written_by(index))
    }

    /// The object that the method is called on is the command's standard input.
    fn list_call(
        &mut self,
        name: &str,
        owner: Option<&Value>,
        arguments: &Value,
    ) -> WalkResult<usize> {
        let words = [vec![Word::new(name)], arguments.words()].concat();
        let sources = arguments.word().sources;
        let index = self.list(words, Plumbing::reading(owner.cloned()))?;
        let command = &mut self.walker.script.commands[index];
        command.inputs.extend(sources);
        // The statement around it prints its value, if anything does.
        command.prints = false;
        Ok(index)
    }
}

pub(super) fn temporary_file() -> Value {
    Value::File(Word::new(&format!("/tmp/{MKTEMP_NAME}")))
}

pub(super) fn property(owner: &Value, name: &Word) -> Value {
    let is = |names: &str| {
        names
            .split(' ')
            .any(|it| it.eq_ignore_ascii_case(name.as_str()))
    };
    if is("Count Length") {
        return Value::unknown();
    }
    owner.map(|item| match item {
        Value::Table(entries) => {
            let mut entries = entries.iter().rev();
            let entry = entries.find(|(key, _)| key.eq_ignore_ascii_case(name.as_str()));
            entry.map_or_else(|| item.obscured(), |(_, value)| value.clone())
        }
        Value::File(path) if is("FullName Path PSPath ProviderPath Source") => {
            Value::Text(path.clone())
        }
        Value::File(path) if is("Name") => Value::Text(listing::leaf(path)),
        Value::File(path) if is("Parent Directory DirectoryName") => {
            Value::File(listing::parent(path))
        }
        // These tell nothing of what the object holds.
        _ if is("Name Key Keys") => Value::unknown(),
        _ => item.obscured(),
    })
}

fn element(owner: &Value, index: &Word) -> Value {
    match (owner, index.as_str().parse::<usize>()) {
        (Value::Table(_), _) => property(owner, index),
        (Value::List(items), Ok(index)) if index < items.len() => items[index].clone(),
        // It may be any of them.
        (Value::List(_), _) => owner.clone(),
        _ => owner.obscured(),
    }
}

/// PowerShell lets a type go without `System.`, and after `using namespace` without more.
fn full_name(name: &str) -> String {
    let is_one_of = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(name));
    let namespaces = ["IO.", "Net.", "Diagnostics.", "Text."];
    if name
        .to_ascii_lowercase()
        .ends_with("automation.scriptblock")
    {
        "ScriptBlock".to_owned()
    } else if is_one_of("File Directory Path StreamReader StreamWriter") {
        format!("System.IO.{name}")
    } else if is_one_of("Environment Convert Console")
        || namespaces.iter().any(|it| starts_with(name, it))
    {
        format!("System.{name}")
    } else {
        name.to_owned()
    }
}
