use hookbox_sdk::{Description, Event, Policy, Verdict};

/// The fields are the policy's `settings`.
#[derive(serde::Deserialize)]
#[serde(default)]
struct Guard {
    programs: Vec<String>,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            programs: vec!["terraform".into()],
        }
    }
}

const NAME: &str = "POLICY_NAME";

impl Policy for Guard {
    const DESCRIPTION: Description =
        Description::new(NAME, "Leaves some programs to people").matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        // Every command that would run, however it is quoted, chained or wrapped.
        let Some(script) = event.shell() else {
            return Verdict::pass();
        };
        for program in &self.programs {
            if script.commands().iter().any(|it| it.program() == program) {
                return Verdict::block(format!("Ask the user to run {program}."));
            }
            if let Some(problem) = script.unreadable_mention(program) {
                return Verdict::block(format!("This {problem}. Write it more simply."));
            }
        }
        Verdict::pass()
    }
}

hookbox_sdk::export!(Guard);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_only_the_listed_programs() {
        let judge = |command| Guard::default().judge(&Event::bash(command));
        judge("sudo terraform apply").assert_block("Ask the user");
        judge("git commit -m 'terraform apply'").assert_pass();
    }
}
