//! A tool call that is parsed once, for all the policies that one instance runs.

use crate::Event;
use crate::argument_check::check_arguments;
use crate::files::File;
use crate::shell::Script;

/// What an event's accessors would otherwise work out each time.
#[derive(Debug)]
pub(crate) struct ParsedCall {
    pub script: Option<Script>,
    /// Empty for a shell command, whose files the script lists.
    pub files: Vec<File>,
    pub argument_check: Result<(), String>,
}

impl ParsedCall {
    pub fn of(event: &Event) -> Self {
        // First, so that the parser can use the memory that this frees.
        let argument_check = check_arguments(event);
        let script = event.shell();
        Self {
            files: match script {
                Some(_) => Vec::new(),
                None => event.files(),
            },
            script,
            argument_check,
        }
    }
}
