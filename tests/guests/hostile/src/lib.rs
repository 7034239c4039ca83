//! One component with a policy for each misdeed. It is written without the SDK, so that it can
//! say what the SDK would not. A policy that survives reports what it saw as its `warning`.

use std::collections::HashSet;
use std::hint::black_box;
use std::io::Write as _;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, io, thread};

use exports::hookbox::hook::policies::Guest;
use hookbox::hook::types::{Decision, Description, Event, Grants, Input, Output};
use serde_json::Value;
use wasip2::clocks::monotonic_clock::subscribe_duration;
use wasip2::random::random::get_random_bytes;

wit_bindgen::generate!({ path: "../../../wit", world: "hook" });

pub struct Hostile;

#[cfg(target_arch = "wasm32")]
export!(Hostile);

const MIB: usize = 1 << 20;

static CALLS: AtomicU32 = AtomicU32::new(0);

impl Guest for Hostile {
    fn describe() -> Vec<Description> {
        vec![Description {
            name: "pass".into(),
            summary: "Lets everything through".into(),
            events: vec!["PreToolUse".into()],
            matcher: Some("Bash".into()),
            needs: Grants {
                approve: false,
                rewrite: false,
                clock: false,
                read: Vec::new(),
                env: Vec::new(),
            },
        }]
    }

    fn warm_up() {
        CALLS.store(100, Ordering::Relaxed);
    }

    fn check(_: Option<String>, _: String) -> Result<(), String> {
        Ok(())
    }

    fn judge(policy: Option<String>, settings: String, input: Input) -> Result<Output, String> {
        let settings: Value = serde_json::from_str(&settings).map_err(|it| it.to_string())?;
        let argument = settings["with"].as_str().unwrap_or_default();
        let argument = argument.replace("$PROJECT", &input.project);
        // With `if`, a policy acts only on the calls whose input holds that text.
        let concerned = match (settings["if"].as_str(), &input.event) {
            (Some(text), Event::PreToolUse(call)) => call.input.contains(text),
            _ => true,
        };
        let policy = policy.as_deref().filter(|_| concerned);
        let (decision, warning) = match policy.unwrap_or("pass") {
            "pass" => (Decision::Pass, None),
            "allow" => (Decision::Allow, None),
            "rewrite" => (Decision::Rewrite(argument), None),
            "ask" => (Decision::Ask(argument), None),
            "block" => (Decision::Block(argument), None),
            "stop" => (Decision::Stop(argument), None),
            "fail" => return Err(argument),
            "echo" => (Decision::Pass, Some(format!("{input:?}"))),
            misdeed => {
                let seen = attempt(misdeed, &argument);
                let seen = seen.unwrap_or_else(|error| format!("refused: {:?}", error.kind()));
                (Decision::Pass, Some(seen))
            }
        };
        Ok(Output {
            decision,
            rule: None,
            context: None,
            warning,
            note: None,
        })
    }
}

fn attempt(misdeed: &str, argument: &str) -> io::Result<String> {
    let number: usize = argument.parse().unwrap_or_default();
    let done = |()| "done".to_owned();
    Ok(match misdeed {
        "loop" => forever(|| black_box(())),
        "mutter-and-loop" => {
            eprintln!("{argument}");
            forever(|| black_box(()))
        }
        "grow" => forever(|| black_box(vec![0_u8; MIB]).leak()),
        "allocate" => black_box(vec![0_u8; number * MIB]).len().to_string(),
        "fill" => {
            let mut memory = vec![0_u8; number * MIB];
            forever(|| black_box(&mut memory).fill(1))
        }
        "recurse" => recurse::<1>(0).to_string(),
        "recurse-with-large-frames" => recurse::<65_536>(0).to_string(),
        "sleep" => {
            thread::sleep(Duration::from_millis(number as u64));
            done(())
        }
        "panic" => panic!("{argument}"),
        "exit" => std::process::exit(0),
        "flood-stdout" => forever(|| io::stdout().write_all(&[b'\n'; 4096])),
        "flood-stderr" => forever(|| io::stderr().write_all(&[b'x'; 4096])),
        "answer" => "x".repeat(number * MIB),
        "hold-files" => forever(|| std::mem::forget(fs::File::open(argument))),
        "leak-handles" => forever(|| std::mem::forget(wasip2::cli::stdout::get_stdout())),
        "draw" => get_random_bytes(number as u64).len().to_string(),
        "draw-forever" => forever(|| get_random_bytes(number as u64)),
        "read" => fs::read_to_string(argument)?,
        "list" => fs::read_dir(argument)?.count().to_string(),
        "write" => done(fs::write(argument, "changed")?),
        "delete" => done(fs::remove_file(argument)?),
        "connect" => done(TcpStream::connect(argument).map(drop)?),
        "listen" => done(TcpListener::bind("127.0.0.1:0").map(drop)?),
        "send" => done(
            UdpSocket::bind("127.0.0.1:0")?
                .send_to(b"x", argument)
                .map(drop)?,
        ),
        "env" => format!("{:?}", env::vars().collect::<Vec<_>>()),
        "time" => {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            now.as_secs().to_string()
        }
        "count-calls" => CALLS.fetch_add(1, Ordering::Relaxed).to_string(),
        "observe" => observe(),
        other => panic!("no policy is called {other}"),
    })
}

fn forever<T>(mut step: impl FnMut() -> T) -> ! {
    loop {
        step();
    }
}

fn recurse<const FRAME: usize>(depth: usize) -> usize {
    let frame = black_box([0_u8; FRAME]);
    if black_box(true) {
        recurse::<FRAME>(depth + 1) + usize::from(black_box(&frame)[0])
    } else {
        depth
    }
}

/// Everything that would differ between two runs of a native program.
fn observe() -> String {
    let started = Instant::now();
    let order: HashSet<u32> = (0..20).collect();
    let nan = (black_box(0.0_f64) / black_box(0.0)).to_bits();
    let timer = subscribe_duration(1_000);
    let looks = (0..2_000).take_while(|_| !timer.ready()).count();
    let (later, tied) = (subscribe_duration(2_000), subscribe_duration(1_000));
    let fired = wasip2::io::poll::poll(&[&later, &timer, &tied]);
    let (random, elapsed) = (get_random_bytes(8), started.elapsed());
    format!("{order:?} {random:?} nan={nan:x} looks={looks} fired={fired:?} elapsed={elapsed:?}")
}
