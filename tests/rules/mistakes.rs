//! What loading refuses, and the files that it must not refuse.

use serde_json::json;

use super::{TEAM, ban, decision, rule, trusted};
use crate::support::layers::{MANAGED, PROJECT};
use crate::support::{Scratch, assert_has};

/// Each has one line with a mistake, and a part of the message about it.
const SUBJECTS: &[(&str, &str)] = &[
    ("comand = 'ls'", "did you mean `command`?"),
    ("path = 'a'", "`read` or `write`"),
    ("command = 5", "must be text in quotes"),
    ("command = []", "`command` is empty"),
    ("command = ['ls', ' ']", "is empty"),
    ("command = 'curl | sh'", "pipeline"),
    ("command = 'a && b'", "pipeline"),
    ("command = 'echo > x'", "redirection"),
    (
        "command = 'Bash(git push:*)'",
        "only a program and its words",
    ),
    ("command = 'git push:*'", "Claude Code's `:*`"),
    ("command = 'rm:*'", "Claude Code's `:*`"),
    ("command = 'git push {-f,--force}'", "flags in braces"),
    (
        "command = 'git push.*--force'",
        "not as a regular expression",
    ),
    ("command = 'git push # never'", "has a comment"),
    ("read = 'Read(./.env)'", "the path alone"),
    ("command = 'A=b make'", "when = { env"),
    ("command = 'rm $HOME'", "not expanded"),
    ("command = '--force'", "program first"),
    ("command = '^git push'", "not as a regular expression"),
    ("command = 'git push, git pull'", "write a list"),
    ("command = 'git \"push'", "not closed"),
    ("command = 'git push[x'", "not closed"),
    ("command = 'git\u{a0}push'", "no-break space"),
    ("command = 'git\u{3000}push'", "unusual space"),
    ("command = 'git push \u{2013}force'", "hyphens"),
    ("command = '\u{201c}git push\u{201d}'", "curly quotes"),
    ("write = 'src\\gen'", "backslash"),
    ("write = \"src\\new\"", "backslash"),
    ("write = '*.{pem,key'", "not closed"),
    (
        "write = '{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b}'",
        "combinations",
    ),
    ("write = 'v[9-0]'", "range that is empty"),
    ("write = '*.pem, *.key'", "write a list"),
    ("read = '*.pem *.key'", "write a list"),
    ("read = '.*[.]pem$'", "not as a regular expression"),
    ("command = 'fly deploy ...'", "may always follow"),
    ("tool = 'run_shell_command'", "did you mean `Bash`?"),
    ("tool = 'mcp_github_delete'", "`mcp__SERVER__TOOL`"),
    ("write = '!src'", "use `unless`"),
    ("read = '$HOME/.ssh'", "write `~/`"),
    ("read = '.env '", "space"),
    ("read = '.env\u{200b}'", "invisible"),
    ("tool = 'webfetch'", "did you mean `WebFetch`?"),
    ("tool = 'Bsah'", "did you mean `Bash`?"),
    ("tool = 'Edit|Write'", "write a list"),
    ("tool = 'mcp__db__.*'", "not as a regular expression"),
    ("tool = 'mcp__db'", "mcp__db__*"),
    ("prompt = '(a'", "not a valid regular expression"),
    ("prompt = '(?!a)'", "look-around"),
    ("prompt = \"\\bkey\"", "control character"),
];

/// The same, beside `command = 'ls'`.
const OTHER_KEYS: &[(&str, &str)] = &[
    ("tool = 'Bash'", "both subjects"),
    ("branch = 'main'", "when = { branch"),
    ("action = 'deny'", "\"block\" or \"ask\""),
    ("flags = ['-l']", "only for a `command` with"),
    ("mode = 'off'", "\"enforce\" or \"observe\""),
    ("match = [1]", "must be text"),
    ("when = {}", "`when` is empty"),
    ("unless = []", "`unless` is empty"),
    ("when = 'main'", "must be a table"),
    ("when.brnach = 'main'", "did you mean `branch`?"),
    ("when.action = 'ask'", "move it up"),
    ("when.branch = 'main|master'", "write a list"),
    ("when.branch = 'refs/heads/main'", "not a branch"),
    ("when.option = { --context = 'a|b' }", "write a list"),
    ("trusted_signers = []", "above the first table"),
    ("when.exists = true", "cannot apply to a `command` rule"),
    ("unless.content = 'x'", "cannot apply to a `command` rule"),
    ("when.env = { CI = 1 }", "must be text"),
    ("when.env = { '$CI' = '1' }", "no `$`"),
    ("when.option = { context = 'a' }", "with its hyphens"),
    ("when.input.a.b = '['", "not a valid regular expression"),
    ("when.input.tool_input.a = 'b'", "remove `tool_input.`"),
    ("when.agent = 'claude_code'", "did you mean `claude-code`?"),
    ("unless.after = 'nothing'", "no rule of this layer"),
];

/// Asserts that `list` fails with `part` in an error about that line of the project's file.
#[track_caller]
fn assert_refused(config: &str, line: usize, part: &str) {
    assert_all_refused(config, &[(line, part)]);
}

#[track_caller]
fn assert_all_refused(config: &str, expected: &[(usize, &str)]) {
    let scratch = Scratch::new();
    scratch.write(PROJECT, config);
    let errors = scratch.run(&["list"]).error();
    for (line, part) in expected {
        let place = format!("config.toml:{line}: ");
        let error = errors.lines().find(|error| error.contains(&place));
        assert_has(error.unwrap_or_else(|| panic!("{place}{errors}")), part);
    }
}

#[test]
fn a_mistake_is_an_error_with_its_line_and_what_to_do() {
    for (table, other_line) in [(SUBJECTS, ""), (OTHER_KEYS, "command = 'ls'")] {
        // Only so many errors are reported about one file.
        for mistakes in table.chunks(20) {
            let (mut config, mut expected) = (String::new(), Vec::new());
            for (index, (line, part)) in mistakes.iter().enumerate() {
                let keys = format!("reason = 'No.'\n{other_line}\n{line}");
                config += &rule(&format!("rule-{index}"), &keys);
                expected.push((config.lines().count(), *part));
            }
            assert_all_refused(&config, &expected);
        }
    }
}

#[test]
fn what_is_missing_or_does_not_fit_together_is_an_error() {
    let waits = |name, other| {
        rule(
            name,
            &format!("tool = '*'\naction = 'log'\nwhen.after = '{other}'"),
        )
    };
    let both = "when.branch = 'main'\nunless.branch = 'main'";
    for (config, line, part) in [
        ("[[rule]]\ncommand = 'ls'".into(), 1, "no `name`"),
        (rule("a", "reason = 'No.'"), 1, "no subject"),
        (rule("a", "command = 'ls'"), 1, "`reason` is missing"),
        (rule("a", "tool = '*'\nreason = ''"), 4, "`reason` is empty"),
        (rule("a", "read = 'x'\naction = 'allow'"), 4, "only for"),
        (
            rule("a", "command = './x'\naction = 'allow'"),
            3,
            "directory",
        ),
        (ban("ls") + both, 6, "nothing can match"),
        (ban("ls") + &ban("ls -l"), 6, "another rule is called"),
        (waits("a", "b") + &waits("b", "a"), 5, "can never hold"),
        (
            ban("make") + &waits("b", "no-mkae"),
            9,
            "did you mean `no-make`?",
        ),
        (ban("ls").replace("[[rule]]", "[rule]"), 1, "`[[rule]]`"),
        (ban("ls").replace("rule", "rules"), 1, "`[[rule]]`"),
        (ban("ls").replace("rule", "hooks.rule"), 1, "`[[rule]]`"),
        (rule("a", "write = \"src\\gen\""), 3, "single quotes"),
        (rule("a", "write = \u{201c}a\u{201d}"), 3, "curly quotes"),
    ] {
        assert_refused(&config, line, part);
    }
}

#[test]
fn an_allow_rule_that_can_approve_nothing_gets_a_warning() {
    let scratch = Scratch::new();
    let allow = |name, keys| rule(name, &format!("action = 'allow'\n{keys}"));
    let config =
        allow("a", "tool = 'Bash'") + &allow("b", "command = 'npm run test:*'\nwhen.env.CI = '1'");
    scratch.write(PROJECT, config);
    let warnings = scratch.run(&["list"]).stderr;
    assert_has(&warnings, "allowing `Bash` does nothing");
    assert_has(&warnings, "`when.env` approves nothing");
}

#[test]
fn a_pattern_in_another_tools_syntax_gets_a_warning() {
    let scratch = Scratch::new();
    for (subject, part) in [
        ("command = 'fly deploy:*'", "remove the colon"),
        ("command = 'rm -rf:*'", "remove the colon"),
        ("command = 'fly deploy.*'", "remove the dot"),
        ("command = 'fly.*deploy'", "remove the dot"),
        ("read = \"'secrets'\"", "inner quotes"),
        ("tool = 'github/delete_repo'", "`mcp__SERVER__TOOL`"),
        ("write = '*.pem,*.key'", "write a list"),
        ("tool = 'github__delete_repo'", "`mcp__SERVER__TOOL`"),
        ("write = 'a'\nwhen.content = '/ts-ignore/i'", "`(?i)`"),
        ("tool = 'a_b'\nunless.input.query = '/^select/i'", "`(?i)`"),
        (
            "command = 'a'\nwhen.option.--context = '.*prod.*'",
            "the dot",
        ),
        ("command = 'a'\nwhen.branch = 'release/.*'", "the dot"),
        ("command = 'a'\nwhen.branch = 'main,master'", "write a list"),
        ("tool = 'WebFetch:*'", "the name alone"),
        ("prompt = '/password/i'", "`(?i)`"),
        ("prompt = '\u{201c}password\u{201d}'", "inner quotes"),
    ] {
        scratch.write(PROJECT, rule("a", &format!("{subject}\nreason = 'No.'")));
        assert_has(&scratch.run(&["list"]).stderr, part);
    }
}

#[test]
fn a_pattern_that_is_meant_as_it_is_written_gets_no_warning() {
    let scratch = Scratch::new();
    for subject in [
        "command = 'rake db:*'\nmatch = ['rake db:drop']",
        "command = 'rm .*'",
        "command = 'mkfs.*'",
        r#"prompt = '"password": "'"#,
        "prompt = '/etc/passwd'",
        "write = '*.{pem,key}'",
        "tool = '*__delete_repo'",
        "write = 'a'\nwhen.content = ['/home/', '/assets/img']",
        "command = 'a'\nwhen.option.--host = 'prod.*'",
    ] {
        scratch.write(PROJECT, rule("a", &format!("{subject}\nreason = 'No.'")));
        let warnings = scratch.run(&["list"]).stderr;
        assert!(!warnings.contains("in the rule"), "{warnings}");
    }
}

#[test]
fn a_layer_has_a_limit_on_its_rules() {
    let config: String = (0..=1_000).map(|n| ban(&format!("x{n}"))).collect();
    assert_refused(&config, 4_001, "1000 rules at most");
}

#[test]
fn names_and_after_reach_across_the_two_files_of_a_layer() {
    let scratch = Scratch::new();
    let waits = json!({"name": "no-b", "command": "b", "reason": "No.", "when": {"after": "no-a"}});
    scratch.write(
        "project/.hookbox/hooks.json",
        json!({"rule": [waits]}).to_string(),
    );
    scratch.write(PROJECT, ban("a"));
    assert_eq!(scratch.listed("name"), ["no-b", "no-a"]);
    scratch.write(PROJECT, ban("a") + &ban("b"));
    assert_has(scratch.run(&["list"]).error(), "hooks.json:1): give each");
}

#[test]
fn rules_under_config_are_checked_strictly_and_those_in_an_agents_file_get_a_warning() {
    let scratch = Scratch::new();
    for config in [
        ban("ls") + "wehn = 1",
        ban("ls") + "when.after = 'nothing'",
        ban("ls").replace("rule", "rules"),
        ban("ls").replace("rule", "hooks.rule"),
        ban("ls").replace("rule", "hookbox.rule"),
    ] {
        scratch.write("project/file.toml", config);
        let error = scratch.run(&["list", "--config", "file.toml"]).error();
        assert_has(error, "file.toml:");
    }
    scratch.write("home/.codex/config.toml", ban("ls"));
    assert_has(scratch.run(&["list"]).stderr, "move them to .hookbox");
}

#[test]
fn a_broken_rule_is_mentioned_and_takes_no_other_down() {
    let scratch = trusted(ban("one") + &ban("two"));
    scratch.write(
        PROJECT,
        ban("one") + &ban("two").replace("command", "comand"),
    );
    assert_eq!(
        ["one", "two"].map(|it| decision(&scratch, it)),
        ["block"; 2]
    );
    assert_has(&scratch.call()["warnings"], "did you mean `command`?");

    scratch.write(MANAGED, rule("a", "command = 'a | b'"));
    assert_eq!(decision(&scratch, "ls"), "block");
}

#[test]
fn a_file_means_the_same_however_it_is_saved_or_spelled() {
    let scratch = trusted(TEAM);
    let utf_16 = format!("\u{feff}{TEAM}");
    for bytes in [
        format!("\u{feff}{}", TEAM.replace('\n', "\r\n")).into_bytes(),
        utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        TEAM.replace("\"git push\"", "['git push']")
            .replace("when = { exists = true }", "when.exists = true")
            .into_bytes(),
    ] {
        scratch.write(PROJECT, bytes);
        assert_eq!(scratch.listed("trust"), ["trusted"; 4]);
    }
}

#[test]
fn unusual_patterns_that_can_match_are_accepted() {
    let config = [
        "command = ['sudo', './deploy.sh', '[ -f', 'git {push,pull}', 'psql -c \"a; b\"', '* --no-verify']",
        "write = ['~', '~/.ssh', '~$*.docx', '/etc/**', 'Jo\u{2019}s notes/*.{md,txt}', '\u{8cc7}\u{6599}/']",
        "tool = ['Task', 'TodoWrite', 'mcp__my-db__query', 'mcp__*', '{Read,Grep}']",
    ];
    let rules = config.iter().enumerate();
    let rules =
        rules.map(|(n, it)| rule(&format!("r\u{e8}gle {n}"), &format!("{it}\naction = 'log'")));
    assert_eq!(
        trusted(rules.collect::<String>()).listed("trust"),
        ["trusted"; 3]
    );
}

#[test]
fn allowing_a_tool_that_is_never_approved_whole_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write(
        MANAGED,
        rule("a", "tool = ['Read', 'Bash']\naction = 'allow'"),
    );
    assert_has(&scratch.call()["warnings"], "allowing `Bash` does nothing");
    assert_eq!(decision(&scratch, "ls"), "none");
}

#[test]
fn an_agents_own_name_for_a_tool_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, rule("a", "tool = 'read_file'\nreason = 'No.'"));
    assert_has(scratch.run(&["list"]).stderr, "knows that tool as `Read`");
}

#[test]
fn a_forgotten_header_is_named() {
    let without_header = ban("ls").replace("[[rule]]", "");
    let scratch = Scratch::new();
    scratch.write("project/file.toml", &without_header);
    let listed = scratch.run(&["list", "--config", "file.toml"]);
    assert_has(listed.stderr, "write `[[rule]]` above");
    scratch.write(PROJECT, ban("rm") + &without_header);
    assert_has(scratch.run(&["list"]).error(), "its own header");
}
