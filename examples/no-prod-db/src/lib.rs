//! A deny: no database client may be pointed at a production host.

use hookbox_sdk::shell::Command;
use hookbox_sdk::{Description, Event, Policy, Verdict};

const CLIENTS: [&str; 4] = ["psql", "pg_dump", "pg_restore", "mysql"];

/// The entry's `settings`. Without `hosts`, or with a misspelling of it, the policy fails aloud.
#[derive(serde::Deserialize)]
struct NoProdDb {
    hosts: Vec<String>,
}

impl Policy for NoProdDb {
    const DESCRIPTION: Description =
        Description::new("no-prod-db", "Keeps the agent away from production").matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        let Some(script) = event.shell() else {
            return Verdict::pass();
        };
        let commands = script.commands().iter();
        let clients: Vec<_> = commands
            .filter(|it| CLIENTS.contains(&it.program()))
            .collect();
        if let Some(host) = clients.iter().find_map(|client| self.host_in(client)) {
            return Verdict::block(format!("{host} is production. Use staging.")).rule("host");
        }
        // What the parser could not follow may hide a client.
        if let Some(problem) = CLIENTS.iter().find_map(|it| script.unreadable_mention(it)) {
            return Verdict::block(format!("This {problem}. Write it more simply."))
                .rule("unreadable");
        }
        if clients.iter().any(|client| has_unknown_host(client)) {
            return Verdict::ask("The host is known only once this runs.").rule("unknown-host");
        }
        Verdict::pass()
    }
}

impl NoProdDb {
    /// Any argument counts, because a host can also stand in a URL or a connection string.
    fn host_in(&self, client: &Command) -> Option<&String> {
        let is_named = |host: &&String| client.args().iter().any(|it| it.as_str().contains(*host));
        self.hosts.iter().find(is_named)
    }
}

fn has_unknown_host(client: &Command) -> bool {
    let options = client.options("-h --host");
    options.values("-h --host").any(|host| !host.is_known())
}

hookbox_sdk::export!(NoProdDb);

#[cfg(test)]
mod tests {
    use hookbox_sdk::json;

    use super::*;

    #[test]
    fn tells_a_connection_from_a_mention() {
        let policy = NoProdDb::from_settings(json!({"hosts": ["db.prod"]})).unwrap();
        let judge = |command| policy.judge(&Event::bash(command));
        judge("h=db.prod; psql -h $h").assert_block("db.prod is production");
        judge("((( psql -h db.prod").assert_block("more simply");
        judge("echo psql -h db.prod").assert_pass();
    }
}
