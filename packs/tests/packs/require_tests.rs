//! `require-tests`

use hookbox_packs::RequireTests;
use hookbox_sdk::{Event, Policy, Session, Value, json};

fn edit(path: &str) -> Event {
    Event::tool("Edit", json!({"file_path": path, "new_string": "x"})).with_output("")
}

fn ran(command: &str, exit_code: i32, output: &str) -> Event {
    Event::bash(command)
        .with_output(output)
        .with_exit_code(exit_code)
}

/// The rule that sends the agent back after these events, or `pass`.
fn stop_with(settings: Value, events: impl IntoIterator<Item = Event>) -> String {
    let mut session = Session::new(RequireTests::from_settings(settings).unwrap());
    for event in events {
        session.judge(event).assert_pass();
    }
    let verdict = session.judge(Event::stop(Some("Tests pass (not run)"), false));
    assert_eq!(verdict.is_block(), verdict.rule.is_some());
    verdict.rule.unwrap_or("pass".into())
}

fn stop_after(events: impl IntoIterator<Item = Event>) -> String {
    stop_with(json!({}), events)
}

#[test]
fn only_edits_to_the_projects_code_count() {
    let patch = |path| {
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n*** End Patch");
        Event::tool("apply_patch", json!({"command": patch})).with_output("")
    };
    let in_worktree = |path| {
        edit(path)
            .with_branch("main")
            .with_worktree("/tmp/fix", Some("fix"))
    };
    let powershell = Event::tool(
        "PowerShell",
        json!({"command": r"Set-Content src\a.cs 'x'"}),
    );
    for event in [
        edit("src/a.rs"),
        edit("CMakeLists.txt"),
        edit(".claude/worktrees/fix/a.rs"),
        in_worktree("/tmp/fix/a.rs"),
        patch("a.py"),
        ran("sed -i s/a/b/ src/*.rs", 0, ""),
        ran("cat > bin/run <<'E'\nx\nE", 0, ""),
        ran("rm src/a.rs", 0, ""),
        ran("git apply /tmp/fix.patch", 0, ""),
        ran("patch -p1 < /tmp/fix.patch", 0, ""),
        ran("git mv src/old src/new", 0, ""),
        ran("grep -rl old src | xargs sed -i s/old/new/", 0, ""),
        ran("perl -pi -e s/old/new/ $(git ls-files)", 0, ""),
        ran("sed -i s/a/b/ bin/run", 0, ""),
        ran("sed -i s/a/b/ src/build/a.py", 0, ""),
        ran("cargo test && echo x >> src/a.rs", 0, ""),
        powershell.with_output(""),
    ] {
        assert_eq!(stop_after([event.clone()]), "untested", "{event:?}");
    }
    for event in [
        edit("README.md"),
        edit("LICENSE"),
        edit(".gitignore"),
        ran("git apply --check /tmp/fix.patch", 0, ""),
        ran("git -C /tmp/other apply fix.patch", 0, ""),
        ran("grep -rl old src | xargs sed -n 1p", 0, ""),
        ran("sed -i s/a/b/ README.md docs/*.md", 0, ""),
        ran("sed -n 1,9p src/a.rs > part.log", 0, ""),
        edit("/home/dev/.claude/plans/a.json"),
        edit(".gemini/settings.json"),
        edit("src/a.rs").with_error("no match"),
        edit("src/a.rs").with_agent("ax-code"),
        in_worktree("/tmp/scratch.py"),
        patch("docs/guide.rst"),
        ran(
            "cat src/a.rs > /dev/null; mkdir -p new; chmod +x a.sh",
            0,
            "",
        ),
        ran("make > build.log; rm -rf dist/app.js node_modules", 0, ""),
        ran(
            "git checkout release/1.x && git stash pop && git commit -a",
            0,
            "",
        ),
        ran("pytest | tee report.json", 1, "1 failed in 1s"),
    ] {
        assert_eq!(stop_after([event.clone()]), "pass", "{event:?}");
    }
    assert_eq!(
        stop_with(json!({"except": ["site"]}), [edit("site/a.js")]),
        "pass"
    );
}

#[test]
fn the_usual_test_commands_are_known() {
    let tests = "cargo +nightly test -p a;cargo nextest run;npm test;npm --prefix web run test:unit;\
        pnpm -r test;yarn test:e2e;bun test;npx vitest run;node --test;uv run pytest -q;\
        python3 -m unittest;python manage.py test;python tests/test_a.py;go test ./...;\
        make -j4 -C api check;./gradlew :app:testDebugUnitTest;mvn -q clean verify;dotnet test;\
        bundle exec rspec;bin/rails test;php artisan test;bash scripts/run_tests.sh;./test.sh;\
        docker compose exec web pytest;timeout 60 ctest;bash -c 'cd a && mix test'";
    for command in tests.split(';') {
        let after = |code| stop_after([edit("a.rs"), ran(command, code, "")]);
        assert_eq!(
            (after(0), after(1)),
            ("pass".into(), "failing".into()),
            "{command}"
        );
    }
    let others = "cargo build;cargo test --no-run;pytest --collect-only;echo cargo test;test -f a;\
        cat tests/test_a.py;npm install jest;grep -r pytest .;./gradlew assemble -x test;\
        git commit -m 'npm test';just ci";
    for command in others.split(';') {
        assert_eq!(
            stop_after([edit("a.rs"), ran(command, 0, "")]),
            "untested",
            "{command}"
        );
    }
}

#[test]
fn the_setting_adds_commands() {
    let settings = json!({"commands": ["just ci", "./scripts/verify.sh"]});
    let after = |command| stop_with(settings.clone(), [edit("a.rs"), ran(command, 0, "")]);
    for command in ["just -v ci", "bash scripts/verify.sh --all", "cargo test"] {
        assert_eq!(after(command), "pass", "{command}");
    }
    assert_eq!(after("just fmt"), "untested");
}

#[test]
fn a_hidden_exit_code_gives_way_to_the_summary_line() {
    let (passed, failed) = ("3 passed in 0.1s", "1 failed, 2 passed in 0.1s");
    for (command, code, output, expected) in [
        ("pytest 2>&1 | tail -5", 0, failed, "failing"),
        ("pytest 2>&1 | tail -5", 0, passed, "pass"),
        ("pytest | grep FAILED", 1, "", "pass"),
        ("pytest || true", 0, failed, "failing"),
        ("pytest; echo done", 0, failed, "failing"),
        ("set -o pipefail; pytest | tail", 1, "", "failing"),
        ("pytest && git push", 1, passed, "pass"),
        ("pytest && git push", 1, "", "failing"),
        ("pytest 2>&1 && echo ok", 0, failed, "pass"),
        ("sed -i s/a/b/ a.py && pytest", 0, "", "pass"),
        ("pytest", 1, passed, "failing"),
    ] {
        let result = stop_after([edit("a.py"), ran(command, code, output)]);
        assert_eq!(result, expected, "{command}: {output}");
    }
    let piped = json!({"command": "pytest | Select-Object -Last 5"});
    let powershell = Event::tool("PowerShell", piped).with_agent("claude-code");
    for (event, expected) in [
        (
            powershell
                .with_response(json!({"stdout": failed}))
                .with_exit_code(0),
            "failing",
        ),
        (Event::bash("pytest").with_error("Exit code 1\n"), "failing"),
        (Event::bash("pytest").with_output(failed), "failing"),
        (Event::bash("pytest").with_output(""), "pass"),
    ] {
        assert_eq!(stop_after([edit("a.py"), event]), expected);
    }
}

#[test]
fn order_and_turns_matter() {
    let (pass, fail) = (ran("pytest", 0, ""), ran("pytest", 1, ""));
    assert_eq!(stop_after([pass.clone(), edit("a.py")]), "untested");
    assert_eq!(
        stop_after([edit("a.py"), fail.clone(), pass.clone()]),
        "pass"
    );
    assert_eq!(stop_after([edit("a.py"), pass, fail.clone()]), "pass");
    assert_eq!(
        stop_after([edit("a.py"), Event::prompt("why?"), fail]),
        "pass"
    );
    let task = Event::prompt("look").with_subagent("a", "");
    assert_eq!(stop_after([edit("a.py"), task]), "untested");
}

#[test]
fn it_never_loops() {
    let mut session = Session::new(RequireTests::default());
    session.judge(edit("a.py")).assert_pass();
    session
        .judge(Event::stop(None, false))
        .assert_block("Run the tests");
    session.judge(Event::stop(None, false)).assert_pass();
    session.judge(edit("a.py")).assert_pass();
    session.judge(Event::stop(None, true)).assert_pass();
}
