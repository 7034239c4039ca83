//! `hookbox test`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, bail};

use super::build::{self, Package};
use super::cases::{self, Case, Cases, Expect, Expected};
use super::inspect::Examined;
use super::runtime;
use super::terminal::{hanging, say};
use crate::config::Matcher;
use crate::handlers::wasm;
use crate::protocol::{Grants, Limits, Verdict};
use crate::sandbox::{Call, Contents, Description};
use crate::{Decision, EventKind};

/// An entry's default.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Files of cases [default: cases.toml]
    #[arg(value_name = "CASES")]
    files: Vec<PathBuf>,
    /// Test this component's file, or this pack, instead of building the crate
    #[arg(long, value_name = "SOURCE")]
    component: Option<String>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The cases are read first, so that a typo does not wait for the compiler.
    let (files, component) = match &args.component {
        Some(source) => (
            read(&args.files, Path::new(""))?,
            runtime::block_on(Examined::source(source))?,
        ),
        None => {
            let package =
                Package::find().context("without --component, `test` builds the crate")?;
            (
                read(&args.files, &package.dir)?,
                package.build(&build::Args::default())?,
            )
        }
    };
    say!("Testing {component}")?;
    let failed = runtime::block_on(async {
        let mut failed = 0;
        for (path, file) in &files {
            let policy = pick(&component, file).with_context(|| path.display().to_string())?;
            let subject = Subject {
                component: &component,
                policy,
                file,
            };
            failed += subject.run_cases().await?;
        }
        Ok(failed)
    })?;
    let total: usize = files.iter().map(|(_, file)| file.cases.len()).sum();
    say!("{} passed, {failed} failed", total - failed)?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

fn read(named: &[PathBuf], default_dir: &Path) -> anyhow::Result<Vec<(PathBuf, Cases)>> {
    let default = [default_dir.join("cases.toml")];
    let paths = if named.is_empty() { &default } else { named };
    (paths
        .iter()
        .map(|path| Ok((path.clone(), cases::read(path)?))))
    .collect()
}

/// The policy that a file is about. A plain WASI command has none.
fn pick<'a>(component: &'a Examined, file: &Cases) -> anyhow::Result<Option<&'a Description>> {
    let Contents::Policies(policies) = &component.contents else {
        return Ok(None);
    };
    let picked = match (&file.policy, &policies[..]) {
        (None, [only]) => Some(only),
        (None, _) => None,
        (Some(name), _) => policies.iter().find(|policy| policy.name == *name),
    };
    if picked.is_none() {
        let names: Vec<_> = policies.iter().map(|policy| &*policy.name).collect();
        bail!(
            "set `policy`, above the first case, to one of: {}",
            names.join(", ")
        );
    }
    Ok(picked)
}

/// One policy under one file of cases.
struct Subject<'a> {
    component: &'a Examined,
    policy: Option<&'a Description>,
    file: &'a Cases,
}

impl Subject<'_> {
    /// Gives the number that failed.
    async fn run_cases(&self) -> anyhow::Result<usize> {
        let mut failed = 0;
        for case in &self.file.cases {
            let unheard = self.why_unheard(case)?;
            let (verdict, fuel) = match unheard {
                Some(_) => (Verdict::pass(), Some(0)),
                None => self.judge(case).await,
            };
            let mut problems = compare(&case.expected, &verdict, fuel);
            problems.extend(self.missing_grant(&verdict));
            if problems.is_empty() {
                let fuel = fuel.map_or("unknown".into(), |fuel| fuel.to_string());
                let cost = if unheard.is_some() {
                    "not run".into()
                } else {
                    format!("{fuel} fuel")
                };
                say!("  ok    {cost:>14}  {}", case.name)?;
                continue;
            }
            failed += 1;
            say!("  FAIL  {}: {}", case.place, case.name)?;
            let clues = [
                unheard,
                verdict.remark.map(|remark| format!("it {remark}")),
                self.withheld(),
            ];
            for line in problems.into_iter().chain(clues.into_iter().flatten()) {
                say!("        {}", hanging(&line, 10))?;
            }
        }
        Ok(failed)
    }

    /// `hookbox add` registers a policy as it describes itself, so a case that it would answer
    /// rightly but never see must not count.
    fn why_unheard(&self, case: &Case) -> anyhow::Result<Option<String>> {
        let Some(policy) = self.policy else {
            return Ok(None);
        };
        let mut events = policy
            .events
            .iter()
            .filter_map(|name| EventKind::from_name(name));
        if !events.any(|event| event.hears(case.kind)) {
            let events = policy.events.join(", ");
            return Ok(Some(format!(
                "it was not run: it asks for {events}, and this is {}",
                case.kind
            )));
        }
        let matcher = policy.matcher.as_deref();
        match Matcher::new(matcher).matches(&case.event) {
            Ok(matches) => Ok((!matches).then(|| {
                let (matcher, subject) = (
                    matcher.unwrap_or_default(),
                    case.event.subject().unwrap_or_default(),
                );
                format!("it was not run: its matcher {matcher:?} does not match {subject:?}")
            })),
            Err(error) => bail!("the description of {}: {error}", policy.name),
        }
    }

    async fn judge(&self, case: &Case) -> (Verdict, Option<u64>) {
        let policy = self.policy.map(|policy| &*policy.name);
        let call = Call {
            event: &case.event,
            agent: case.agent,
            project: &self.file.project,
            home: Some(Path::new(cases::HOME)),
            policy,
            settings: &case.settings,
            // Nothing acts on these two here, and `missing_grant` has better advice for an author.
            grants: &Grants {
                approve: true,
                rewrite: true,
                ..self.file.grants.clone()
            },
            limits: Limits::default(),
            timeout: case.kind.max_timeout().unwrap_or(TIMEOUT),
        };
        let name = policy.unwrap_or(&self.component.name);
        wasm::run(&self.component.guest, name, case.kind, call).await
    }

    fn missing_grant(&self, verdict: &Verdict) -> Option<String> {
        let (grant, is_in): (_, fn(&Grants) -> bool) = match verdict.ruling {
            Ok(Decision::Allow { .. }) => ("approve", |grants| grants.approve),
            Ok(Decision::Rewrite { .. }) => ("rewrite", |grants| grants.rewrite),
            _ => return None,
        };
        let advice = match self.policy {
            _ if is_in(&self.file.grants) => return None,
            Some(policy) if is_in(&policy.needs) => return None,
            Some(_) => format!("ask for it in the description, with `needs_{grant}()`"),
            None => format!("put `grants = {{ {grant} = true }}` above the first case"),
        };
        Some(format!("its answer takes the `{grant}` grant: {advice}"))
    }

    /// A component under test may be a stranger's, so asking for files or variables gets it none.
    fn withheld(&self) -> Option<String> {
        (!self.policy?.needs.repeatable() && self.file.grants.repeatable()).then(|| {
            "it asks for `read`, `env` or `clock`, which only `grants` in this file can give".into()
        })
    }
}

/// Each way in which the verdict is not the expected one.
fn compare(expected: &Expected, verdict: &Verdict, fuel: Option<u64>) -> Vec<String> {
    let (answer, reason, input) = match &verdict.ruling {
        Ok(decision) => (
            answer_of(decision),
            decision.reason(),
            decision.updated_input(),
        ),
        Err(error) => (Expect::Error, Some(&**error), None),
    };
    if answer != expected.verdict {
        let name = |answer: Expect| format!("{answer:?}").to_lowercase();
        let detail = reason.map(str::to_owned).or(input.map(ToString::to_string));
        let detail = detail.map(|text| format!(": {text}")).unwrap_or_default();
        return vec![format!(
            "expected {}, got {}{detail}",
            name(expected.verdict),
            name(answer)
        )];
    }

    let mut problems = Vec::new();
    for (what, part, text) in [
        ("reason", &expected.reason, reason),
        ("context", &expected.context, verdict.context.as_deref()),
        ("warning", &expected.warning, verdict.warning.as_deref()),
    ] {
        if let Some(part) = part
            && !text.is_some_and(|text| text.contains(part))
        {
            let got = text.map_or("none".into(), |text| format!("{text:?}"));
            problems.push(format!("expected a {what} with {part:?}, got {got}"));
        }
    }
    if let Some(wanted) = &expected.updated_input
        && input != Some(wanted)
    {
        let got = input.map_or("no rewrite".into(), ToString::to_string);
        problems.push(format!("expected the input {wanted}, got {got}"));
    }
    if let Some((ceiling, used)) = expected.max_fuel.zip(fuel)
        && used > ceiling
    {
        problems.push(format!(
            "expected at most {ceiling} fuel, but it used {used}"
        ));
    }
    problems
}

fn answer_of(decision: &Decision) -> Expect {
    match decision {
        Decision::None => Expect::Pass,
        Decision::Allow { .. } => Expect::Allow,
        Decision::Rewrite { .. } => Expect::Rewrite,
        Decision::Ask { .. } => Expect::Ask,
        Decision::Block { .. } => Expect::Block,
        Decision::Stop { .. } => Expect::Stop,
    }
}
