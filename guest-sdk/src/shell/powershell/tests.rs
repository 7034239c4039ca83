use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::Event;
use crate::shell::{Script, Unreadable};

fn powershell(text: &str) -> Script {
    let event = Event::tool("PowerShell", json!({ "command": text }));
    event.shell().unwrap()
}

fn commands(script: &Script) -> Vec<String> {
    assert_eq!(script.unreadable(), None, "{script:?}");
    let commands = script.commands().iter();
    commands
        .map(|it| it.to_string().replace('\u{FFFD}', "?"))
        .collect()
}

/// Each file as its access and its path, with `-r` if it is recursive.
fn files(script: &Script) -> Vec<String> {
    let describe = |file: &crate::files::File| {
        let mark = if file.is_recursive() { " -r" } else { "" };
        format!("{:?} {}{mark}", file.access(), file.path()).replace('\u{FFFD}', "?")
    };
    script.files().iter().map(describe).collect()
}

#[derive(serde::Deserialize)]
struct WordsCase {
    text: String,
    words: Option<Vec<Vec<Option<String>>>>,
}

/// `.ci/powershell` checks the same table against PowerShell's own parser.
#[test]
fn words_are_read_as_powershell_reads_them() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/powershell/words.jsonl"
    );
    let mut wrong = Vec::new();
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let case: WordsCase = serde_json::from_str(line).unwrap();
        let script = powershell(&case.text);
        let runs = script.commands().iter().filter(|it| it.program() == "run");
        let known = |word: &crate::shell::Word| word.is_known().then(|| word.to_string());
        let words = runs.map(|run| run.args().iter().map(known).collect());
        let words = script.unreadable().is_none().then(|| words.collect());
        if words != case.words {
            wrong.push(format!("{line}\n  gives {}", json!(words)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_last_command_has_these_words() {
    for (text, expected) in [
        (
            "RI -rec -fo:$true x -ea 0",
            "Remove-Item -Recurse -Force -ErrorAction 0 -Path x",
        ),
        ("del -LiteralPath x -WhatIf:$false", "Remove-Item -Path x"),
        ("'a', 'b' | rm", "Remove-Item -Path a b"),
        (
            "$p = @{ Path = 'x' }; $p.Recurse = $true; rm @p",
            "Remove-Item -Path x -Recurse",
        ),
        ("gci ENV:\\", "Get-ChildItem -Path Env:"),
        ("rm -rf x", "rm -rf x"),
        ("curl -s -o x url", "curl -s -o x url"),
        (
            "curl url -UseBasicParsing",
            "Invoke-WebRequest -UseBasicParsing -Uri url",
        ),
        ("$a = @('push'); $a += '-f'; git @a", "git push -f"),
        ("$g = 'git'; & $G ('{0}/{1}' -f 'a', $b)", "git a/?"),
        (
            "function f($to, [switch]$x) { git push $to }; f -x main",
            "git push main",
        ),
        ("function f { git @args }; f push -f", "git push -f"),
        ("function never { git push }", "git push"),
        ("foreach ($b in 'a', 'b') { git push $b }", "git push b"),
        ("Set-Alias g git; g push", "git push"),
        ("iex 'git push'", "git push"),
        ("iex ('if (1) {{ git {0} }}' -f 'push')", "git push"),
        (
            "Start-Process git -Args 'commit -m \"a b\"', '-n' -Wait",
            "git commit -m a b -n",
        ),
        ("bash -c 'git push'", "git push"),
        ("pwsh -nop -ep Bypass -c { git push }", "git push"),
        ("powershell -enc ZwBpAHQAIABwAHUAcwBoAA==", "git push"),
        ("'git push' | pwsh -Command -", "git push"),
        ("cmd /c --% git push ^\"%USERPROFILE%", "git push /home/dev"),
        (
            "[IO.File]::Exists((Join-Path $HOME x))",
            "[System.IO.File]::Exists /home/dev/x",
        ),
    ] {
        let listed = commands(&powershell(text));
        let mut run = listed.iter().filter(|it| !it.starts_with("Write-Output"));
        assert_eq!(run.next_back().unwrap(), expected, "{text}");
    }
}

#[test]
fn cmdlets_and_calls_name_these_files() {
    for (text, expected) in [
        (
            r"cd web; gc ..\a.txt > ~\b",
            &["Write /home/dev/b", "Read /repo/a.txt"][..],
        ),
        (
            r"pushd C:\x; rm \y -r; popd; rm z",
            &["Delete /c/y -r", "Delete /repo/z"],
        ),
        ("ls -r -Filter *.log | rm", &["Delete /repo/**/*.log -r"]),
        (
            "ls | ? { $_.Length -gt 1mb } | rm -r",
            &["Delete /repo/? -r"],
        ),
        (
            "ls | ? Name -ne .git | % { rm $_.FullName -r }",
            &["Delete /repo/* -r"],
        ),
        (
            "foreach ($f in ls) { if ($f.Name -like 'a*') { rm $f } }",
            &["Delete /repo/a*"],
        ),
        ("rm x -WhatIf; rm Env:X; Test-Path y", &[]),
        (r"ren a\b c", &["Move /repo/a/b", "Write /repo/a/c"]),
        ("'text' | sls x; gi a | sls x", &["Read /repo/a"]),
        ("[IO.Directory]::Delete('a', $true)", &["Delete /repo/a -r"]),
        ("(gi a).Delete($true)", &["Delete /repo/a -r"]),
        (
            r"robocopy a b /MIR /XD c",
            &["Read /repo/a -r", "Write /repo/b", "Delete /repo/b -r"],
        ),
    ] {
        assert_eq!(files(&powershell(text)), expected, "{text}");
    }
}

#[test]
fn cmd_names_these_files() {
    for (text, expected) in [
        (
            r#"cd /d C:\a b && rd/s/q "c d""#,
            &["Delete /c/a b/c d -r"][..],
        ),
        (r"del /s *.tmp 2>nul", &["Delete /repo/**/*.tmp -r"]),
        (
            r#"set "D=out" & if exist %D% (rd /s %d%) else (type a)"#,
            &["Delete /repo/out -r", "Read /repo/a"],
        ),
        (
            r"for /d /r . %d in (bin,obj) do @rd %d",
            &["Delete /repo/**/bin -r", "Delete /repo/**/obj -r"],
        ),
        (r"echo rd a ^& rd b > c & rem del d", &["Write /repo/c"]),
        (
            r"sort < a | findstr /i x b",
            &["Read /repo/a", "Read /repo/b"],
        ),
    ] {
        let script = Event::bash(format!("cmd /c '{text}'")).shell().unwrap();
        assert_eq!(script.unreadable(), None, "{text}");
        assert_eq!(files(&script), expected, "{text}");
    }
}

#[test]
fn a_file_has_the_text_that_is_written() {
    for text in [
        "'a' > x",
        "echo a >> x",
        "'a' | Out-File x",
        "sc x a",
        "[IO.File]::WriteAllText('x', 'a')",
    ] {
        assert_eq!(
            powershell(text).files()[0].text().map(str::trim),
            Some("a"),
            "{text}"
        );
    }
}

#[test]
fn a_command_has_the_variables_and_the_input_that_it_is_given() {
    let script = powershell("$env:pgHost = 'db'; 'select 1' | psql");
    let psql = &script.commands()[0];
    assert_eq!(psql.var("PGHOST").unwrap(), "db");
    assert_eq!(psql.stdin(), "select 1\n");
    assert!(!script.is_plain());
}

#[test]
fn output_is_followed_to_the_transcript() {
    for (text, is_printed) in [
        ("vault read", true),
        ("$t = vault read; \"is $($t.Trim())\"", true),
        ("vault read | % { Write-Host $_ } | Out-Null", true),
        ("$t = vault read; $t.Length", false),
        ("vault read > $null; vault read | Out-File x", false),
        ("if (vault read) { 'yes' }", false),
    ] {
        let script = powershell(text);
        let source = script.printed_source(|it| it.program() == "vault", |_| false);
        assert_eq!(source.is_some(), is_printed, "{text}");
    }
}

#[test]
fn a_tested_variable_is_not_unset() {
    let script = powershell(r#"if ($a) { rm "$a\*" }; rm "$b\*" "$HOME\$env:c""#);
    assert_eq!(script.unset_variables(), ["C", "b"]);
}

#[test]
fn bash_is_powershell_only_for_codex_on_windows() {
    let event = Event::bash("gc a").with_cwd(r"C:\repo");
    assert_eq!(files(&event.shell().unwrap()), ["Read /c/repo/a"]);
    assert_eq!(commands(&event.shell().unwrap()), ["Get-Content -Path a"]);
    assert_eq!(
        commands(&event.with_agent("claude-code").shell().unwrap()),
        ["gc a"]
    );
    let patch = Event::bash("apply_patch <<'END'\n*** Delete File: a\nEND").with_cwd(r"C:\repo");
    assert_eq!(files(&patch.shell().unwrap()), ["Delete /c/repo/a"]);
    assert_eq!(commands(&Event::bash("gc a").shell().unwrap()), ["gc a"]);
}

#[test]
fn text_past_a_limit_is_unreadable() {
    for opening in [
        "(", "{", "@{a=", "\"$(", "-not ", "$a=", "[int]", "$a[", "$a.b(", "if (1) {",
    ] {
        let script = powershell(&opening.repeat(10_000));
        assert_eq!(script.unreadable(), Some(Unreadable::TooDeep), "{opening}");
    }
    for (text, cause) in [
        (
            format!("cmd /c '{}'", "(".repeat(10_000)),
            Unreadable::TooDeep,
        ),
        ("$a = 'iex $a'; iex $a".to_owned(), Unreadable::TooDeep),
        (
            format!("$a = 'x'{}", "; $a += $a".repeat(64)),
            Unreadable::TooLarge,
        ),
        (
            format!("$a = 1, 2{}", "; $a = $a, $a".repeat(64)),
            Unreadable::TooLarge,
        ),
        (
            format!("{}x{}", "1,2,3,4 | % {".repeat(16), "}".repeat(16)),
            Unreadable::TooLarge,
        ),
        ("pwsh -enc '!'".to_owned(), Unreadable::Syntax),
    ] {
        assert_eq!(powershell(&text).unreadable(), Some(cause), "{text}");
    }
}

#[test]
fn unreadable_text_mentions_words_in_any_case_and_path() {
    let script = powershell(r"REMOVE-ITEM C:\repo\.env 'x");
    assert!(script.unreadable_mention("Remove-Item").is_some());
    assert!(script.unreadable_mention(".env").is_some());
    assert!(script.unreadable_mention("git").is_none());
}

const PIECES: &[&str] = &[
    " ",
    "\n",
    ";",
    "|",
    "&",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "$",
    "@",
    "'",
    "\"",
    "`",
    ",",
    ".",
    ":",
    "=",
    "-",
    "#",
    "<",
    ">",
    "%",
    "^",
    "!",
    "\\",
    "/",
    "*",
    "é",
    "\u{201c}",
    "a",
    "1",
    "$a",
    "rm ",
    "ls ",
    "iex ",
    "if ",
    "for ",
    " in ",
    " do ",
    "set ",
    "switch ",
    "class ",
    "function ",
    "-Path",
    "env:",
    "--% ",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn no_text_hides_the_line_before_it(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24),
    ) {
        let text = format!("git push\n{}", pieces.concat());
        let in_cmd = Event::bash(format!("cmd <<'END'\n{text}\nEND"));
        for script in [powershell(&text), in_cmd.shell().unwrap()] {
            script.files();
            let is_listed = script.commands().iter().any(|it| it.program() == "git");
            prop_assert!(is_listed || script.unreadable_mention("git").is_some());
        }
    }
}
