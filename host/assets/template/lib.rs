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
        let call = event.tool_call();
        let command = call.and_then(|call| call.text("command"));
        for word in command.unwrap_or_default().split_whitespace() {
            if self.programs.iter().any(|program| program == word) {
                return Verdict::block(format!("Ask the user to run {word}."));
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
        judge("terraform apply").assert_block("Ask the user");
        judge("git status").assert_pass();
    }
}
