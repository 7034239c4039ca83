//! Checks of what a command hook or an MCP hook in hookbox's layers would start.

use super::program::{CannotRun, ProgramFinder};
use crate::config::{CommandHandler, Hook, McpHandler, McpTransport, ShellName, Source};
use crate::session::Hooks;

pub(super) fn check_command(
    hook: &Hook,
    handler: &CommandHandler,
    own: &Hooks,
) -> Option<CannotRun> {
    let check_in = |dir| {
        let home = own.host.search().dirs.home.as_deref();
        let finder = ProgramFinder::with_dirs(dir, own.config.project_of(hook), home);
        match &handler.args {
            Some(args) => finder.check(&handler.command, args),
            None if handler.shell == Some(ShellName::PowerShell) => None,
            None => finder.check_shell_line(&handler.command),
        }
    };
    let cannot_run = check_in(&own.dir)?;
    // A project's hook also finds a file that lies beside its `.hookbox/`.
    match hook.file().ancestors().nth(2) {
        Some(dir) if hook.source == Source::Project => check_in(dir),
        _ => Some(cannot_run),
    }
}

/// The server is not started.
pub(super) fn check_server(handler: &McpHandler, own: &Hooks) -> Option<CannotRun> {
    let McpHandler {
        server: name, tool, ..
    } = handler;
    let Some(server) = own.config.mcp_servers.get(&handler.server_key) else {
        let cause = format!("the MCP server `{name}` is in none of hookbox's layers");
        return Some(CannotRun::new(cause, "define it under `mcp_servers`"));
    };
    let is_offered = server
        .enabled_tools
        .as_ref()
        .is_none_or(|tools| tools.contains(tool))
        && !server.disabled_tools.contains(tool);
    if !server.enabled || !is_offered {
        let cause = format!("the MCP server `{name}`, or its tool `{tool}`, is switched off");
        return Some(CannotRun::new(cause, "switch it on under `mcp_servers`"));
    }
    match &server.transport {
        // With a directory or a PATH of its own, the program is looked for elsewhere.
        McpTransport::Stdio(stdio)
            if stdio.cwd.is_none() && !stdio.env.contains_key("PATH") && cfg!(unix) =>
        {
            ProgramFinder::new(own).check(&stdio.command, &stdio.args)
        }
        _ => None,
    }
}
