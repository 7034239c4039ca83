//! `protect-branches`

use hookbox_packs::ProtectBranches;
use hookbox_sdk::facts::{FactError, PathKind};
use hookbox_sdk::{Decision, Event, Policy, Verdict, json};

/// The project is on `branch`, and has two more worktrees.
fn judge(branch: &str, event: Event) -> Verdict {
    let event = event
        .with_branch(branch)
        .with_worktree("/tmp/topic", Some("topic"))
        .with_worktree("/repo/vendor/lib", Some("master"))
        .with_path("src/a.rs", PathKind::File)
        .with_path("docs", PathKind::Directory)
        .with_path(".git/refs/heads/docs", PathKind::File);
    ProtectBranches::default().judge(&event)
}

/// Each line is the rule that blocks, or `pass`, and a command.
fn check(branch: &str, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.trim().lines() {
        let (expected, command) = case.trim().split_once(' ').unwrap();
        let verdict = judge(branch, Event::bash(command));
        if verdict.rule.as_deref().unwrap_or("pass") != expected || verdict.warning.is_some() {
            wrong.push(format!("{case}: {verdict:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn on_main() {
    check(
        "main",
        r#"
        commit git commit -m x
        commit git add -A && git commit -m --dry-run
        commit cd src && sudo git commit --amend
        commit git init && git commit
        commit git cherry-pick abc123
        commit git branch topic && git commit
        commit git commit && git switch -c topic
        commit git checkout src/a.rs && git commit
        commit git checkout src && git commit
        commit git checkout topic -- gone.rs && git commit
        commit git checkout . && git commit
        commit git switch -c topic && git switch - && git commit
        commit git -C /tmp/topic switch -c other && git commit
        commit git switch -c topic && git -C vendor/lib commit
        commit git worktree add ../fix && git commit
        merge git merge topic
        merge git merge --ff-only topic
        merge git pull origin topic
        merge git pull --no-ff . refs/heads/topic
        commit git rebase --onto a b && git commit
        pass git rebase main topic && git push
        pass git pull --rebase -X ours origin main
        pass git pull upstream master
        pass git pull origin "$(git branch --show-current)"
        push git push
        push git push -u origin HEAD
        push git push origin "$(git branch --show-current)"
        push git switch -c topic && git push origin main
        unreadable git commit -m "x
        pass git switch -c topic && git commit -m x && git push -u origin HEAD
        pass git checkout -b topic; cd src; git commit
        pass git checkout -qb "$NAME" && git commit
        pass git checkout topic && git merge main
        pass git checkout docs && git commit
        pass git switch --detach && git commit
        pass git switch - && git commit
        pass git branch -m topic && git commit
        pass gh pr checkout 7 && git commit
        pass git worktree add -b fix .trees/a && cd .trees/a && git commit
        pass git clone https://example.com/a.git && cd a && git commit
        pass mkdir a && cd a && git init && git commit
        pass cd "$(mktemp -d)" && git commit
        pass git -C /tmp/topic commit
        pass cd /elsewhere && git commit
        pass git --git-dir=/other/.git commit
        pass ssh host git commit
        pass git commit --dry-run
        pass git merge --abort
        pass git merge --ff-only origin/main
        pass git merge-base main topic
        pass git pull
        pass git push origin topic
        pass git push origin main:topic
        pass git push origin "$BRANCH"
        pass git push --tags
        pass git push origin v1.0
        pass git push -n
        pass echo git commit
        "#,
    );
}

#[test]
fn on_another_branch() {
    check(
        "topic",
        r#"
        push git push origin main
        push git push origin +HEAD:refs/heads/master
        push git push origin :main
        push git push --delete origin main
        push git push --all
        push git push origin :
        push git rebase topic main && git push
        pass git pull origin other
        push git push origin 'refs/heads/*:refs/heads/*'
        merge git checkout main && git pull && git merge topic
        commit git switch -t origin/main && git commit
        commit git worktree add ../m main && git -C ../m commit
        commit cd vendor/lib/src && git commit
        pass git commit -m 'merge main' && git push
        pass git merge main
        pass git checkout main && git pull && git checkout - && git merge main
        pass git checkout main src/a.rs && git commit
        pass git checkout -b fix main && git commit
        pass git push origin main-menu feature/main
        pass git push /tmp/scratch.git main
        pass git commit -m "x
        "#,
    );
}

#[test]
fn powershell_on_windows() {
    let judge = |command| {
        let event = Event::bash(command)
            .with_project(r"C:\repo")
            .with_cwd(r"C:\repo");
        ProtectBranches::default().judge(&event.with_branch("main"))
    };
    judge(r"Set-Location .\src; git.exe commit -m 'x'").assert_block("`main`");
    judge("git switch -c topic; if ($?) { git commit -m 'x' }").assert_pass();
}

#[test]
fn the_setting_replaces_the_list() {
    let pack = ProtectBranches::from_settings(json!({"branches": ["release/*"]})).unwrap();
    let commit_on = |branch| pack.judge(&Event::bash("git commit").with_branch(branch));
    commit_on("release/1").assert_block("`release/1`");
    commit_on("main").assert_pass();
}

#[test]
fn the_setting_takes_the_globs_of_rules() {
    let pack = ProtectBranches::from_settings(json!({"branches": ["{main,v[0-9]}"]})).unwrap();
    let commit_on = |branch| pack.judge(&Event::bash("git commit").with_branch(branch));
    commit_on("main").assert_block("`main`");
    commit_on("v2").assert_block("`v2`");
    commit_on("vx").assert_pass();
}

#[test]
fn an_unreadable_branch_is_reported_and_only_asked_for_when_needed() {
    let with = |command, error| judge("main", Event::bash(command).with_fact_error(error));
    let verdict = with("git commit", FactError::Undetermined);
    assert!(verdict.is_pass() && verdict.warning.unwrap().contains("`/repo`"));
    let verdict = with("git commit", FactError::NotGranted);
    assert!(matches!(verdict.decision, Decision::Fail(_)));
    assert_eq!(
        with("git switch -c a; git status", FactError::NotGranted),
        Verdict::pass()
    );
}
