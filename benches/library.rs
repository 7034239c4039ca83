//! The cases that call a resident host through the library.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context as _, Result, anyhow, ensure};
use hookbox::{Event, Host, Layer, Outcome, Session, Status};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::measure::{Case, Id, time};
use crate::workshop::Workshop;

/// Calls in each round. The first ones are not counted, as another case has just run.
const WARM_UP: usize = 20;
const CALLS: usize = 100;

const COMMAND: &str = "read -r event; exit 0";
const DEADLINE: Duration = Duration::from_millis(50);

/// Policies of the hostile guest, each with its argument and what it does.
const OVERRUNS: [(&str, &str, &str); 4] = [
    ("draw-forever", "65536", "a loop of host calls"),
    ("fill", "200", "filling 200 MiB"),
    ("loop", "", "an endless loop"),
    ("sleep", "3600000", "sleeping"),
];

/// A session with one hook, and the event to give it.
struct Client {
    session: Session,
    payload: Vec<u8>,
}

pub fn cases(shop: &Workshop) -> Result<Vec<Case>> {
    let trivial = json!({"type": "wasm", "component": shop.built("bench_peers")?});
    let pack = json!({"type": "wasm", "pack": "block-force-push"});
    let command = json!({"type": "command", "command": COMMAND});
    let client = |entry: &Value| Client::new(shop, entry);
    let mut cases = vec![
        warm(Id::WarmTrivial, "Warm, a trivial policy", client(&trivial)?)?,
        warm(Id::WarmPack, "Warm, a shell pack", client(&pack)?)?,
        native(shop)?,
        threads(
            Id::OneThread,
            "Warm, a shell pack, per call on one thread",
            client(&pack)?,
            1,
        ),
        threads(Id::TwoThreads, "The same on two threads", client(&pack)?, 2),
        command_hook(client(&command)?)?,
        command_alone(fs::read(&shop.harmless)?),
    ];
    for (policy, argument, deed) in OVERRUNS {
        let entry = json!({
            "type": "wasm",
            "component": shop.built("hostile")?,
            "policy": policy,
            "settings": {"with": argument},
            "fuel": 1_u64 << 50,
            "timeout": DEADLINE.as_secs_f64(),
        });
        let label = format!("Past the deadline, {deed}");
        cases.push(overrun(Id::Overrun(policy), &label, client(&entry)?)?);
    }
    Ok(cases)
}

impl Client {
    fn new(shop: &Workshop, entry: &Value) -> Result<Self> {
        let config = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [entry]}]}});
        let host = Host::builder()
            .discover(false)
            .layer(Layer::text(shop.path("hooks.json"), config.to_string()))
            .shell("/bin/sh", ["-c"])
            .system_dir(shop.path("etc"))
            .state_dir(shop.path("state"))
            .cache_dir(shop.path("home/.cache/hookbox"))
            .build();
        let client = Self {
            session: host.load(shop.path(""))?.open_session()?,
            payload: fs::read(&shop.harmless)?,
        };
        // Compiles.
        runtime()?.block_on(client.dispatch())?;
        Ok(client)
    }

    /// From JSON to the outcome.
    async fn dispatch(&self) -> Result<Outcome> {
        let event = Event::parse(self.payload.as_slice())?;
        Ok(self.session.dispatch(&event).await)
    }

    /// Times `count` calls, each of which must pass.
    async fn times(&self, count: usize) -> Result<Vec<f64>> {
        let mut times = Vec::with_capacity(count);
        for _ in 0..count {
            let started = Instant::now();
            let outcome = self.dispatch().await?;
            times.push(started.elapsed().as_secs_f64());
            let passed = matches!(&*outcome.runs, [run] if run.status == Status::Completed);
            ensure!(passed, "{outcome:?}");
        }
        Ok(times)
    }
}

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

fn warm(id: Id, label: &str, client: Client) -> Result<Case> {
    let runtime = runtime()?;
    Ok(Case::new(id, label, move || {
        Ok(runtime
            .block_on(client.times(WARM_UP + CALLS))?
            .split_off(WARM_UP))
    }))
}

/// The peer times itself, and ends when its stdin closes.
fn native(shop: &Workshop) -> Result<Case> {
    let mut command = shop.command(shop.built("native-hook")?);
    command
        .arg(&shop.harmless)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut peer = command.spawn()?;
    let mut lines = BufReader::new(peer.stdout.take().context("no stdout")?).lines();
    Ok(Case::new(
        Id::WarmNative,
        "Warm, the same pack run natively",
        move || {
            writeln!(
                peer.stdin.as_ref().context("no stdin")?,
                "{}",
                WARM_UP + CALLS
            )?;
            let line = lines.next().context("it has ended")??;
            let times = line.split(' ').skip(WARM_UP);
            times.map(|nanos| Ok(nanos.parse::<f64>()? / 1e9)).collect()
        },
    ))
}

/// The time of all calls on `count` threads that share a session, divided by their number.
fn threads(id: Id, label: &str, client: Client, count: usize) -> Case {
    const EACH: usize = 3 * CALLS;
    Case::new(id, label, move || {
        let together = Barrier::new(count);
        let work = || -> Result<(Instant, Instant)> {
            let ready = runtime().and_then(|it| it.block_on(client.times(WARM_UP)).map(|_| it));
            together.wait();
            let started = Instant::now();
            ready?.block_on(client.times(EACH))?;
            Ok((started, Instant::now()))
        };
        let spans: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
            let join = |worker: thread::ScopedJoinHandle<'_, _>| {
                worker
                    .join()
                    .unwrap_or_else(|_| Err(anyhow!("it panicked")))
            };
            workers.into_iter().map(join).collect::<Result<_>>()
        })?;
        let first = spans.iter().map(|span| span.0).min().context("no thread")?;
        let last = spans.iter().map(|span| span.1).max().context("no thread")?;
        Ok(vec![(last - first).as_secs_f64() / (count * EACH) as f64])
    })
}

fn command_hook(client: Client) -> Result<Case> {
    let runtime = runtime()?;
    Ok(Case::new(
        Id::CommandHook,
        "A command hook through the library",
        move || Ok(runtime.block_on(client.times(4))?.split_off(1)),
    ))
}

fn command_alone(payload: Vec<u8>) -> Case {
    let spawn = move || {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", COMMAND]).stdin(Stdio::piped());
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        child
            .stdin
            .take()
            .context("no stdin")?
            .write_all(&payload)?;
        ensure!(child.wait_with_output()?.status.success(), "it failed");
        Ok(())
    };
    Case::new(
        Id::CommandAlone,
        "The same command spawned directly",
        move || {
            spawn()?;
            (0..3).map(|_| time(&spawn)).collect()
        },
    )
}

/// How long after its deadline a call returns.
fn overrun(id: Id, label: &str, client: Client) -> Result<Case> {
    let runtime = runtime()?;
    Ok(Case::new(id, label, move || {
        let started = Instant::now();
        let outcome = runtime.block_on(client.dispatch())?;
        let late = started.elapsed().saturating_sub(DEADLINE);
        let reason = outcome.decision.reason().unwrap_or_default();
        ensure!(reason.contains("timed out"), "{outcome:?}");
        // The guest's thread may still be giving its memory back, which would slow the next case.
        thread::sleep(Duration::from_millis(150));
        Ok(vec![late.as_secs_f64()])
    }))
}
