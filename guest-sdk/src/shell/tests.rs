//! The shell view, one line a case. The commands are data: nothing runs them.

use super::{Command, Script, UNKNOWN, Unreadable};
use crate::Event;

fn script(text: &str) -> Script {
    Event::bash(text).shell().unwrap()
}

/// Compares `describe(script)` with each case's expectation, in which `?` stands for [`UNKNOWN`].
#[track_caller]
fn check(describe: impl Fn(&Script) -> String, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (text, expected) in cases {
        let actual = describe(&script(text)).replace(UNKNOWN, "?");
        if actual != *expected {
            failures.push(format!(
                "{text}\n  expected: {expected}\n  actual:   {actual}"
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn last(script: &Script) -> &Command {
    script.commands().last().unwrap()
}

/// Each command that is no wrapper, with its arguments.
fn commands(script: &Script) -> String {
    if let Some(cause) = script.unreadable() {
        return cause.to_string();
    }
    let describe = |command: &Command| {
        let mut words = vec![command.program()];
        words.extend(command.args().iter().map(|arg| arg.as_str()));
        words.join(" ")
    };
    let commands = script.commands().iter().filter(|it| !it.is_wrapper());
    commands.map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
#[rustfmt::skip]
fn follows_the_grammar_and_expands_words() {
    check(commands, &[
        ("a && b || c; d | e & f", "a; b; c; d; e; f"),
        ("if a; then b; else c; fi", "a; b; c"),
        ("case $x in a) b;; *) c;; esac", "b; c"),
        ("for x in 1 2; do a $x; done", "a 1; a 2"),
        ("f() { a \"$1\"; }; f x", "a x"),
        ("a $(b) `c` <(d)", "b; c; d; a ? ? /dev/fd/63"),
        ("a 'b; c' # d", "a b; c"),
        ("cat <<'EOF'\n$(a)\nEOF", "cat"),
        ("x=1; (x=2); x=3 a; b $x", "a; b 1"),
        ("a ~/x {b,c}d ${y:-e}", "a /home/dev/x bd cd e"),
        (": ${x:=b}; a $x", ": b; a b"),
        ("printf -v x %s b; a $x", "printf -v x %s b; a b"),
        ("echo a b | sh", "echo a b; sh; a b"),
        ("/usr/bin/Git.EXE a; npm.cmd b", "git a; npm b"),
        ("node -e 'execSync(\"a b\",{stdio:x})'", "node -e execSync(\"a b\",{stdio:x}); a b"),
        ("a $(cd web && pwd) $(pwd || pwd)", "cd web; pwd; pwd; pwd; a /repo/web /repo"),
        ("if a; then", "has a syntax error"),
    ]);
}

#[test]
#[rustfmt::skip]
fn reads_zsh() {
    check(commands, &[
        ("repeat 3 a b", "a b"),
        ("repeat 3 { a }", "a"),
        ("repeat 3; do a; done", "true; a"),
        ("noglob nocorrect =a *", "a *"),
        ("{ a b } && { { c } }", "a b; c"),
        ("{ echo }; }", "echo }"),
        ("a *.js(N) **/b(N/) *(D)", "a *.js **/b *"),
        ("a *(.m+7) *.(js|ts) !(b)", "a *? *.(js|ts) !(b)"),
        ("a =(b) >! c", "b; a /dev/fd/63"),
        ("x=b; a ${=x} ${(U)x} ${PWD:h} &!", "a b ? /repo/.."),
    ]);
}

#[test]
#[rustfmt::skip]
fn sees_through_wrappers() {
    check(commands, &[
        ("sudo -u x timeout -k 1 5 nice -n 2 a -b", "a -b"),
        ("command -v a", "command -v a"),
        ("env -u X", "env -u X"),
        ("flock f -c 'a; b'", "a; b"),
        ("su - x -c 'a b'", "a b"),
        ("runuser -u x -- a -c b", "a -c b"),
        ("rtk git push", "git push"),
        ("rtk proxy a b", "a b"),
        ("npx -y prisma@6 a", "prisma a"),
        ("pnpm --filter x exec a -b", "a -b"),
        ("pnpm prisma a", "prisma a"),
        ("pnpm rm -r a", "pnpm rm -r a"),
        ("yarn workspace x prisma a", "prisma a"),
        ("bun run prisma a", "prisma a"),
        ("bun run a.ts", "bun run a.ts"),
        ("uv run --with x python3.12 -m alembic -c a", "alembic -c a"),
        ("./vendor/bin/sail artisan a", "artisan a"),
        ("npm exec prisma -- a", "prisma a"),
        ("script -q /dev/null a -b", "a -b"),
        ("conda run -n x a", "a"),
        ("nix develop .#x -c a -c", "a -c"),
        ("mise exec node@22 -- a -c b", "a -c b"),
        ("aws-vault exec x -- a", "a"),
        ("aws-vault exec x a", "a"),
        ("xcrun --sdk x a", "a"),
        ("xcrun -sdk iphoneos a", "a"),
        ("wsl -d x -e a b", "a b"),
        ("wsl --unregister x", "wsl --unregister x"),
        ("systemd-run --user -p X=1 a", "a"),
        ("screen -dmS x a b", "a b"),
        ("screen -S x -X stuff 'a b\\n'", "a b"),
        ("tmux new -d -s x 'a; b' \\; send-keys -t x C-c 'c d' Enter", "a; b; c d"),
        ("tmux kill-session -t x", "tmux kill-session -t x"),
        ("concurrently -n x,y 'a b' c", "a b; c"),
        ("parallel -j 2 'a {} && b' ::: x y", "a x; b; a y; b"),
        ("parallel \"a '{}'\" ::: 'x y'", "a x y"),
        ("parallel ::: 'a b' c", "a b; c"),
        ("echo x y | xargs a", "echo x y; a x y"),
    ]);
}

#[test]
#[rustfmt::skip]
fn knows_where_a_command_runs() {
    let place = |script: &Script| {
        let command = last(script);
        let side = if command.is_remote() { "remote" } else { "local" };
        format!("{command} {side} {}", command.cwd())
    };
    check(place, &[
        ("cd web; (cd ..); a", "a local /repo/web"),
        ("env -C web a", "a local /repo/web"),
        ("pnpm -r exec a", "a local /repo/?"),
        ("cd $(mktemp -d); a", "a local /tmp/mktemp.?"),
        ("cd $(mktemp -d out/x.XXXX); a", "a local /repo/out/mktemp.?"),
        ("cd ${TMPDIR:-/tmp}/x; a", "a local /tmp/?/x"),
        ("ssh -p 22 x -t a -b", "a -b remote /home/dev"),
        ("ssh x 'cd /srv && sudo a'", "a remote /srv"),
        ("ssh $OPTIONS x 'a b'", "a b remote /home/dev"),
        ("ssh $HOST a b", "a b remote /home/dev"),
        ("docker compose run --entrypoint sh x -c a", "a remote ?"),
        ("ssh x <<EOF\na\nEOF", "a remote /home/dev"),
        ("ssh x 'cd /srv'; a", "a local /repo"),
        ("v=1; ssh x 'a $v'", "a ? remote /home/dev"),
        ("docker exec -it -w /app x a", "a remote /app"),
        ("docker compose -f y run --rm x a -f", "a -f remote ?"),
        ("kubectl -n y exec x -c z -- sh -c a", "a remote ?"),
    ]);
}

#[test]
#[rustfmt::skip]
fn gives_the_variables_that_the_call_sets() {
    let variables = |script: &Script| {
        let pairs = last(script).env().map(|(name, value)| format!("{name}={value}"));
        pairs.collect::<Vec<_>>().join(" ")
    };
    check(variables, &[
        ("A=1 a", "A=1"),
        ("A=1 a; b", ""),
        ("A=1; a", ""),
        ("A=1; export A; A=2; a", "A=2"),
        ("export A=1 'B=2'; A=3 a; b", "A=1 B=2"),
        ("(export A=1); a", ""),
        ("export A=1; unset A; a", ""),
        ("set -a; A=1; set +a; B=2; a", "A=1"),
        ("declare -x A=1; PATH=/x; a", "A=1 PATH=/x"),
        ("A=1 sudo B=2 env C=$X sh -c a", "A=1 B=2 C=?"),
        ("A=1 B=2 env -u A a", "B=2"),
        ("A=1 env -i B=2 a", "B=2"),
        ("A=1 ssh x B=2 a", "B=2"),
        ("A=1 B=2 docker exec -e A -e C=3 x a", "A=1 C=3"),
    ]);
}

#[test]
#[rustfmt::skip]
fn gives_the_directory_of_the_program() {
    check(|script| format!("{:?}", last(script).program_dir()), &[
        ("ls", "None"),
        ("./ls", "Some(\".\")"),
        ("/ls", "Some(\"/\")"),
        ("sudo ~/bin/ls", "Some(\"/home/dev/bin\")"),
    ]);
}

#[test]
#[rustfmt::skip]
fn applies_git_configuration_from_the_same_call() {
    let git = |script: &Script| {
        let git = last(script).git().unwrap();
        let config = git.config().filter(|(key, _)| !key.starts_with("alias."));
        let mut words = vec![git.subcommand().to_owned()];
        words.extend(git.args().iter().map(ToString::to_string));
        words.extend(config.map(|(key, value)| format!("[{key}={value}]")));
        words.join(" ")
    };
    check(git, &[
        ("git -c alias.u='reset --hard' u x", "reset --hard x"),
        ("git config alias.a b; git config --global alias.b 'push -f'; git a", "push -f"),
        ("git config alias.u '!git push'; git u -f", "push -f"),
        ("git -c alias.status=push status", "status"),
        ("git config a.b 1; git config set a.b 2; git -c c.d push", "push [a.b=2] [c.d=true]"),
        ("git config a.b 1; git config --unset a.b; git push", "push"),
        ("git config --get a.b c; git push", "push"),
        ("git -C /x config a.b 1; git push", "push"),
        ("git remote add --mirror=push x y; git push", "push [remote.x.mirror=true]"),
        ("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=a.b GIT_CONFIG_VALUE_0=1 git push", "push [a.b=1]"),
    ]);
}

#[test]
#[rustfmt::skip]
fn shows_what_empty_variables_would_do() {
    let if_empty = |script: &Script| {
        let script = script.with_empty_variables(script.unset_variables());
        format!("{} in {}", last(&script), last(&script).cwd())
    };
    check(if_empty, &[
        ("a \"$X\"/* $Y/b", "a /* /b in /repo"),
        ("y=$X/b; a $y", "a /b in /repo"),
        ("a ${X:-}/b", "a /b in /repo"),
        ("cd \"$X\"; a", "a in /repo"),
        ("a ${X%.*}/b", "a /b in /repo"),
        ("trap 'a $X/b' EXIT", "a ?/b in /repo"),
        ("cd $X; a", "a in /home/dev"),
        ("a ${X:?}/b $X/c", "a ?/b ?/c in /repo"),
        ("a ${X:-c}/b", "a c/b in /repo"),
        ("set -euo pipefail; a $X/b", "a ?/b in /repo"),
        ("bash -uc 'a $X/b'", "a ?/b in /repo"),
        ("[ -n \"$X\" ] && a $X/b", "a ?/b in /repo"),
        ("y=$X; [[ -d $y ]] && a $y/b", "a ?/b in /repo"),
        ("x=$(b); a $x/$USER", "a ?/? in /repo"),
        ("for ((i=0; i<3; i++)); do a ./$i; done", "a ./? in /repo"),
    ]);
}

#[test]
#[rustfmt::skip]
fn knows_the_text_that_a_redirection_writes() {
    let written = |script: &Script| {
        let outputs = script.commands().iter().filter_map(|command| {
            let (index, text) = command.redirected_output.as_ref()?;
            Some(format!("{}: {text}", command.redirections[*index].1))
        });
        outputs.collect()
    };
    check(written, &[
        ("echo $(a) b 2> e > f", "f: ? b\n"),
        ("cat > f <<EOF\na $HOME\nEOF", "f: a /home/dev\n"),
        ("{ echo a; sudo printf b; } >> f", "f: a\nb"),
        ("echo a > /dev/null", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn reads_calls_in_one_liners_however_they_are_spaced() {
    use super::interpreters::Language::{JavaScript, PerlOrRuby, Python};
    for (language, code, expected) in [
        (JavaScript, "require('fs').rmSync('/a', {recursive: true})", "fs.rmSync /a recursive"),
        (JavaScript, "require('fs').rmSync('/a',{recursive:true})", "fs.rmSync /a recursive"),
        (JavaScript, "fs.rmSync('/a',{force:true,recursive:!0})", "fs.rmSync /a recursive"),
        (JavaScript, "x?y:fs.rmSync('/a')", "fs.rmSync /a"),
        (JavaScript, "require('node:child_process').exec('a b')", "child_process.exec a b"),
        (Python, "if x:shutil.rmtree('/a')", "shutil.rmtree /a"),
        (PerlOrRuby, "File::Path::rmtree('/a')", "Path.rmtree /a"),
    ] {
        let call = super::one_liner::calls(code, language).pop().unwrap();
        let recursive = if call.recursive { " recursive" } else { "" };
        assert_eq!(format!("{}.{} {}{recursive}", call.qualifier, call.name, call.args[0]), expected);
    }
}

#[test]
fn follows_output_to_the_transcript() {
    let is_printed = |text: &&str| {
        let is_source = |command: &Command| command.program() == "secret";
        script(text)
            .printed_source(is_source, |it| it.program() == "cut")
            .is_some()
    };
    #[rustfmt::skip]
    let printed = [
        "secret", "sudo secret 2>/dev/null", "secret | sort | tee f", "x=$(secret); echo \"a $x\"",
        "secret | xargs echo", "x=$(secret >&2)", "cat <(secret)", "ssh x secret",
        "secret | while read -r x; do echo $x; done",
    ];
    #[rustfmt::skip]
    let hidden = [
        "secret > f", "secret &>/dev/null", "{ secret; } > f", "x=$(secret)", "secret | wc -c",
        "secret | cut -c1 | sort", "secret | grep -q a", "curl -H \"$(secret)\" x | jq .",
        "echo $(secret) | login", "secret | tee f >/dev/null",
    ];
    assert_eq!(printed.into_iter().find(|text| !is_printed(text)), None);
    assert_eq!(hidden.into_iter().find(is_printed), None);
}

#[test]
fn gives_the_place_of_a_command_in_the_text() {
    for (text, expected) in [
        ("a && X=1 npm 'b c' >f 2>&1", Some("npm 'b c'")),
        ("echo é | sudo -u x npm b", Some("npm b")),
        ("cat <<EOF\nnpm a\nEOF\nif npm b; then :; fi", Some("npm b")),
        ("a \"$(npm b)\"", Some("npm b")),
        ("sh -c 'npm b'", None),
        ("a `npm b`", None),
    ] {
        let script = script(text);
        let npm = script.commands().iter().find(|it| it.program() == "npm");
        assert_eq!(
            npm.unwrap().span().map(|span| &text[span]),
            expected,
            "{text}"
        );
    }
}

#[test]
fn only_a_script_that_hides_nothing_is_plain() {
    #[rustfmt::skip]
    let plain = [
        "ls", "cd src && ls -l *.rs | head -3", "git -C api log 2>&1 >/dev/null", "wc -l < a",
        "cat ~/a \"$HOME/b\" {c,d}", "[ -f a ] || echo no", "timeout 5 ls", "cat <<EOF\na\nEOF",
        "ls \\\n -l >&2", "printf '%s 100%%' a",
    ];
    #[rustfmt::skip]
    let not_plain = [
        "LD_PRELOAD=./x.so ls", "env A=1 ls", "PATH=.; ls", "export A; ls", "for PATH in .; do ls; done",
        "./ls", "/bin/ls", "timeout 5 ./ls", "ls.cmd", "LS", "l?", "$X", "ls $X", "ls ${X:-a}",
        "ls $(echo a)", "ls <(a)", "cat <<EOF\n$(a)\nEOF", "ls $((1))", "ls *(e:a:)", "ls; (((",
        "ls() { a; }; ls", "alias ls=a; ls", "hash -p ./a ls; ls", ". ./a; ls", "eval ls",
        "ls > a", "ls 2>> a", "{ ls; } > a", "ls >& a", "ls >! /dev/null", "cat < /dev/tcp/x/1",
        "sh -c ls", "python -c 1", "echo a | xargs ls", "find . -exec ls {} +", "ssh x ls",
        "git -c core.pager=a log", "printf -v PATH .", "[[ a -eq 1 ]]", "cd - && ls", "ls\r\n",
        "echo $[PATH=1]; ls", "echo {PATH}>/dev/null; ls", "ls $=X",
        "ls \"$\\\n(a)\"", "ls $HOME\\\nX", "ls $HOME[PATH=0]", "ls < a > /dev/stdin",
        "ls 1< a 2> /dev/stdout", "printf %n PATH; ls", "repeat PATH=0 ls", "wait -p PATH; ls",
        "coproc ls", "cat < link/../a",
    ];
    assert_eq!(
        plain.into_iter().find(|text| !script(text).is_plain()),
        None
    );
    assert_eq!(
        not_plain.into_iter().find(|text| script(text).is_plain()),
        None
    );
}

#[test]
fn long_scripts_are_read_to_their_end() {
    let rounds = (0..52)
        .map(|it| it.to_string())
        .collect::<Vec<_>>()
        .join(" ");
    let body = "x=$a$b; Y=$x echo $a $b $x $HOME";
    let loops = format!("for a in {rounds}; do for b in {rounds}; do {body}; done; done");
    let moves = "git mv src/a.rs lib/a.rs\n".repeat(1200);
    let exports = "export A=1; B=2 a $A\n".repeat(2000);
    for start in [loops, moves, exports] {
        let script = script(&format!("{start}\nmv ~/a b"));
        assert_eq!(script.unreadable(), None);
        assert_eq!(last(&script).to_string(), "mv /home/dev/a b");
    }
}

#[test]
fn stops_at_its_limits() {
    let nested = format!("{}a", "sudo ".repeat(100));
    assert_eq!(script(&nested).unreadable(), Some(Unreadable::TooDeep));
    let endless_alias = "git config alias.a '!git a'; git a";
    assert_eq!(
        script(endless_alias).unreadable(),
        Some(Unreadable::TooDeep)
    );
    let doubling = format!("x=a; {}", "x=$x$x; ".repeat(40));
    assert_eq!(script(&doubling).unreadable(), Some(Unreadable::TooLarge));
}
