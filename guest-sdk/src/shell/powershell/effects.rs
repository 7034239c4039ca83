//! What a cmdlet gives, what it runs, and how it changes the session.

use super::binding::{self, Bound};
use super::commands::Plumbing;
use super::value::Value;
use super::{Session, listing, members};
use crate::shell::walk::WalkResult;
use crate::shell::{Word, cmd};

/// The parameters whose values a cmdlet passes on, as it would what is piped in.
const INPUTS: [&str; 4] = ["InputObject", "Object", "Message", "MessageData"];

impl Session<'_, '_> {
    /// Gives the output of the cmdlet that is listed at `index`.
    pub fn effect(
        &mut self,
        name: &str,
        bound: &Bound,
        piped: Option<&Value>,
        index: usize,
    ) -> WalkResult<Value> {
        let given = Value::output(INPUTS.map(|name| bound.get(name)));
        let command = &mut self.walker.script.commands[index];
        command.inputs.extend(given.word().sources);
        let input = piped.unwrap_or(&given);
        match name {
            "ForEach-Object" | "Invoke-Expression" | "Invoke-Command" | "Start-Job"
            | "Start-ThreadJob" | "Start-Process" => {
                // What it runs prints for itself.
                (command.is_wrapper, command.prints) = (name != "Start-Process", false);
                return self.run_for(name, bound, input, index);
            }
            "Write-Host" | "Out-Host" | "Write-Warning" | "Write-Error" => {
                command.prints = true;
                return Ok(Value::null());
            }
            "Invoke-WebRequest" | "Invoke-RestMethod"
                if bound.has("OutFile") && !bound.has("PassThru") =>
            {
                return Ok(Value::null());
            }
            _ => {}
        }
        // Any other cmdlet may run a block that it is given, as `Sort-Object { ... }` does.
        for value in bound.values().flat_map(Value::items) {
            if let Value::Block(block) = value {
                self.captured(|session| session.invoke_for_each(block, input))?;
            }
        }
        self.change_session(name, bound)?;
        Ok(self.output(name, bound, input, index)?.written_by(index))
    }

    fn run_for(
        &mut self,
        name: &str,
        bound: &Bound,
        input: &Value,
        index: usize,
    ) -> WalkResult<Value> {
        let arguments = bound.get("ArgumentList");
        match name {
            "Invoke-Expression" => {
                let code = Word::join(&bound.get("Command").words(), "\n");
                self.run_code(index, code)
            }
            "Start-Process" => {
                let directory = bound.get("WorkingDirectory").words().pop();
                let program = bound.get("FilePath").word();
                self.start_process(&program, &arguments.words(), directory.as_ref())?;
                Ok(Value::unknown())
            }
            "ForEach-Object" => self.for_each_object(bound, input),
            _ => self.run_elsewhere(bound, &arguments),
        }
    }

    fn for_each_object(&mut self, bound: &Bound, input: &Value) -> WalkResult<Value> {
        let mut outputs = Vec::new();
        for parameter in ["Begin", "Process", "Parallel", "MemberName", "End"] {
            for action in bound.get(parameter).items() {
                outputs.push(match action {
                    Value::Block(block) => self.invoke_for_each(block, input)?,
                    member => {
                        let value = self.paid(members::property(input, &member.word()))?;
                        self.write(&value, Plumbing::default())?;
                        value
                    }
                });
            }
        }
        Ok(Value::output(outputs))
    }

    /// `Invoke-Command` and jobs, which may run their block on another machine.
    fn run_elsewhere(&mut self, bound: &Bound, arguments: &Value) -> WalkResult<Value> {
        let machines = [
            "ComputerName",
            "HostName",
            "Session",
            "VMName",
            "ContainerId",
        ];
        let blocks = bound.get("ScriptBlock");
        // A machine may be named by position, before the block.
        let is_remote = machines.iter().any(|it| bound.has(it)) || blocks.items().len() > 1;
        let (cwd, was_remote) = (self.walker.scope.cwd.clone(), self.walker.scope.remote);
        if is_remote {
            self.walker.scope.remote = true;
            self.walker
                .change_directory(&self.walker.get_word("HOME"))?;
        }
        if let Some(directory) = bound.get("WorkingDirectory").words().pop() {
            self.walker.change_directory(&directory)?;
        }
        let mut output = Value::unknown();
        if let Some(Value::Block(block)) = blocks.items().last() {
            output = self.invoke(block, &binding::positional(arguments), None)?;
        }
        (self.walker.scope.cwd, self.walker.scope.remote) = (cwd, was_remote);
        Ok(output)
    }

    /// The arguments are joined into one command line, which the program splits again.
    pub fn start_process(
        &mut self,
        program: &Word,
        arguments: &[Word],
        directory: Option<&Word>,
    ) -> WalkResult {
        let line = Word::join(arguments, " ");
        let mut words = vec![program.clone()];
        for argument in self.evaluate_all(&cmd::arguments(line.as_str())?)? {
            words.push(line.with_text(argument.word().as_str()));
            self.walker.spend(line.sources.len() * size_of::<usize>())?;
        }
        let cwd = self.walker.scope.cwd.clone();
        if let Some(directory) = directory {
            self.walker.change_directory(directory)?;
        }
        self.program(words, Plumbing::default())?;
        self.walker.scope.cwd = cwd;
        Ok(())
    }

    fn change_session(&mut self, name: &str, bound: &Bound) -> WalkResult {
        let paths = bound.get("Path").words();
        match name {
            "Set-Location" | "Push-Location" => {
                if name == "Push-Location" {
                    self.locations.push(self.walker.scope.cwd.clone());
                }
                let to = match paths.first() {
                    Some(to) if to == "-" => self.walker.get_word("OLDPWD"),
                    Some(to) => to.clone(),
                    None if name == "Set-Location" => self.walker.get_word("HOME"),
                    None => return Ok(()),
                };
                self.walker.change_directory(&to)?;
            }
            "Pop-Location" => {
                if let Some(saved) = self.locations.pop() {
                    self.walker.scope.cwd = saved;
                }
            }
            "Set-Item" | "New-Item" | "Set-Content" | "Remove-Item" => {
                for path in &paths {
                    if let Some(variable) = path.as_str().strip_prefix("Env:") {
                        self.set_environment_variable(variable, &bound.get("Value"))?;
                    }
                }
            }
            "Set-Variable" | "New-Variable" => {
                self.set_variable(bound.get("Name").word().as_str(), bound.get("Value"))?;
            }
            "Set-Alias" | "New-Alias" => {
                let alias = bound.get("Name").word().as_str().to_lowercase();
                self.aliases
                    .insert(alias, bound.get("Value").word().to_string());
            }
            "Set-StrictMode" => self.walker.scope.refuses_unset = !bound.has("Off"),
            _ => {}
        }
        Ok(())
    }

    fn output(
        &mut self,
        name: &str,
        bound: &Bound,
        input: &Value,
        index: usize,
    ) -> WalkResult<Value> {
        let paths = bound.get("Path");
        Ok(match name {
            "Get-ChildItem" => self.children(bound)?,
            "Get-Item" | "Resolve-Path" | "Convert-Path" => paths.map(|it| self.file(&it.word())),
            "New-Item" | "mkdir" if bound.has("Name") => {
                let directory = paths.words().pop().unwrap_or_else(|| Word::new("."));
                self.file(&Word::join(&[directory, bound.get("Name").word()], "/"))
            }
            "New-Item" | "mkdir" => paths.map(|path| self.file(&path.word())),
            "New-TemporaryFile" => members::temporary_file(),
            "Get-Location" => self.location(),
            "Get-Command" => bound.get("Name").map(|name| Value::File(name.word())),
            "Join-Path" => {
                let children = [bound.get("ChildPath"), bound.get("AdditionalChildPath")];
                let child = Word::join(&Value::list(children).words(), "/");
                self.walker
                    .spend(child.weight().saturating_mul(paths.items().len()))?;
                paths.map(|parent| match parent.word() {
                    // It refuses an empty path.
                    parent if parent == "" => Value::unknown(),
                    parent => Value::Text(Word::join(&[parent, child.clone()], "/")),
                })
            }
            "Split-Path" if bound.has("Leaf") => {
                paths.map(|path| Value::Text(listing::leaf(&path.word())))
            }
            "Split-Path" if bound.has("Parent") || bound.named.len() == 1 => {
                paths.map(|path| Value::Text(listing::parent(&path.word())))
            }
            "Where-Object" => {
                let test = self.walker.script.commands[index].to_string();
                self.selected(input, &test)?
            }
            "Select-Object" => {
                let counts = ["First", "Last", "Skip", "SkipLast", "Index"];
                let mut selected = input.clone();
                if counts.iter().any(|count| bound.has(count)) {
                    selected = self.narrowed(input, &[Word::unknown().to_string()])?;
                }
                match bound.get("ExpandProperty").words().pop() {
                    Some(property) => members::property(&selected, &property),
                    None => selected,
                }
            }
            "Tee-Object" => {
                if let Some(variable) = bound.get("Variable").words().pop() {
                    self.set_variable(variable.as_str(), input.clone())?;
                }
                input.clone()
            }
            "Write-Output" | "Sort-Object" | "Get-Unique" | "Out-String" => input.clone(),
            "Out-Null" | "Out-File" | "Set-Content" | "Add-Content" | "Remove-Item"
            | "Set-Location" | "Push-Location" | "Pop-Location" => Value::null(),
            _ => Value::unknown(),
        })
    }
}
