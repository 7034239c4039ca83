//! The figures, and how they stand to the goals, as Markdown.

use std::{env, fs, thread};

use crate::library::OVERRUNS;
use crate::measure::{Id, Measured, Summary};
use crate::processes::LARGE_EVENTS;

const MIB: f64 = 1024.0 * 1024.0;

/// A figure's median and 99th percentile. `None` where a case was skipped.
type Figure = Option<[f64; 2]>;

/// It is held against the median, unless it says otherwise.
#[derive(Clone, Copy)]
enum Goal {
    AtMost(f64),
    AtLeast(f64),
    TailAtMost(f64),
    None,
}

pub fn markdown(results: &[Measured], rounds: u32) -> String {
    let (machine, goals, cases) = (machine(), goals(results), cases(results));
    format!("{rounds} rounds on {machine}.\n\n{goals}\n{cases}")
}

pub fn short_time(seconds: f64) -> String {
    if seconds < 1e-3 {
        format!("{} µs", digits(seconds * 1e6))
    } else {
        format!("{} ms", digits(seconds * 1e3))
    }
}

/// Three that count.
fn digits(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0]
        .iter()
        .filter(|step| value.abs() < **step);
    format!("{value:.*}", decimals.count())
}

fn goals(results: &[Measured]) -> String {
    use Goal::{AtLeast, AtMost, TailAtMost};
    let of = |id: Id| -> Figure {
        let found = results.iter().find(|case| case.id == id)?;
        let Summary { median, p99, .. } = found.summary.as_ref().ok()?;
        Some([*median, *p99])
    };
    let join = |a: Figure, b: Figure, by: fn(f64, f64) -> f64| {
        a.zip(b).map(|(a, b)| [by(a[0], b[0]), by(a[1], b[1])])
    };
    let over = |a, b| join(a, b, |a, b| a / b);
    let ratio = |a, b| over(of(a), of(b));
    let t = of(Id::True).map(|[median, _]| [median; 2]);
    let in_t = |id| over(of(id), t);
    let misses = join(of(Id::ManyMisses), of(Id::OnePack), |a, b| a - b);
    let overruns = OVERRUNS.iter().map(|(policy, ..)| of(Id::Overrun(policy)));
    let worst_overrun = overruns.reduce(|a, b| join(a, b, f64::max)).flatten();

    let mut rows = Vec::new();
    let mut row = |work: &str, unit: &str, figure: Figure, goal| {
        rows.push(goal_row(work, unit, figure, goal));
    };
    row(
        "Whole process, one pack",
        " T",
        in_t(Id::OnePack),
        AtMost(4.0),
    );
    for (peer, id, goal) in [
        ("the native Rust hook", Id::NativeHook, Goal::None),
        ("sh with jq", Id::Jq, Goal::None),
        ("Python", Id::Python, AtLeast(7.0)),
        ("Node", Id::Node, Goal::None),
    ] {
        row(
            &format!("One pack's speed against {peer}"),
            "×",
            ratio(id, Id::OnePack),
            goal,
        );
    }
    row(
        "Whole process, four packs",
        " T",
        in_t(Id::FourPacks),
        AtMost(5.5),
    );
    let lead = ratio(Id::SafetyNet, Id::FourPacks);
    row(
        "Four packs' speed against cc-safety-net",
        "×",
        lead,
        AtLeast(20.0),
    );
    row(
        "Whole process, no hook matches",
        " T",
        in_t(Id::NoMatch),
        AtMost(3.0),
    );
    row(
        "Added by 100 hooks that miss",
        " T",
        over(misses, t),
        AtMost(2.0),
    );
    row(
        "Peak memory",
        " MiB",
        over(of(Id::Memory), Some([MIB; 2])),
        AtMost(20.0),
    );
    row(
        "Warm, a trivial policy: calls in T",
        "",
        over(t, of(Id::WarmTrivial)),
        AtLeast(20.0),
    );
    row(
        "Warm, a shell pack: calls in T",
        "",
        over(t, of(Id::WarmPack)),
        AtLeast(5.0),
    );
    let slowdown = ratio(Id::WarmPack, Id::WarmNative);
    row(
        "Warm, a shell pack's time against native",
        "×",
        slowdown,
        AtMost(5.0),
    );
    let scaling = ratio(Id::OneThread, Id::TwoThreads);
    row(
        "Warm, two threads' calls against one's",
        "×",
        scaling,
        AtLeast(1.5),
    );
    let overhead = ratio(Id::CommandHook, Id::CommandAlone);
    row(
        "A command hook's time against spawning it",
        "×",
        overhead,
        AtMost(1.15),
    );
    for &[small, large] in LARGE_EVENTS.array_windows() {
        let step = format!("from {small} to {large} KiB");
        let time = ratio(Id::LargeEvent(large), Id::LargeEvent(small));
        row(&format!("Growth of time {step}"), "×", time, AtMost(11.0));
        let memory = ratio(Id::LargeEventMemory(large), Id::LargeEventMemory(small));
        row(
            &format!("Growth of memory {step}"),
            "×",
            memory,
            AtMost(11.0),
        );
    }
    let late = over(worst_overrun, Some([1e-3; 2]));
    row(
        "Return after a deadline, worst guest",
        " ms",
        late,
        TailAtMost(25.0),
    );
    table(["Work", "Median", "99th percentile", "Goal", "Met"], rows)
}

fn goal_row(work: &str, unit: &str, figure: Figure, goal: Goal) -> [String; 5] {
    let (wanted, is_met) = match goal {
        Goal::AtMost(most) => (format!("≤ {most}{unit}"), figure.map(|it| it[0] <= most)),
        Goal::AtLeast(least) => (format!("≥ {least}{unit}"), figure.map(|it| it[0] >= least)),
        Goal::TailAtMost(most) => (format!("≤ {most}{unit}"), figure.map(|it| it[1] <= most)),
        Goal::None => (String::new(), None),
    };
    let [median, p99] = figure.map_or(["skipped".into(), String::new()], |figure| {
        figure.map(|value| format!("{}{unit}", digits(value)))
    });
    let met = is_met.map_or("", |met| if met { "yes" } else { "**no**" });
    [work.into(), median, p99, wanted, met.into()]
}

fn cases(results: &[Measured]) -> String {
    let row = |case: &Measured| {
        let show = |value: f64| {
            if case.id.is_memory() {
                format!("{} MiB", digits(value / MIB))
            } else {
                short_time(value)
            }
        };
        match &case.summary {
            Ok(it) => [
                case.label.clone(),
                show(it.median),
                show(it.p99),
                it.samples.to_string(),
            ],
            Err(why) => [
                format!("{} ({why})", case.label),
                "skipped".into(),
                "".into(),
                "".into(),
            ],
        }
    };
    table(
        ["Case", "Median", "99th percentile", "Samples"],
        results.iter().map(row).collect(),
    )
}

/// Padded, so that it also reads in a terminal.
fn table<const N: usize>(head: [&str; N], mut rows: Vec<[String; N]>) -> String {
    rows.insert(0, head.map(String::from));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let cells: String = cells
            .map(|(cell, width)| format!("| {cell:width$} "))
            .collect();
        cells + "|\n"
    };
    rows.iter().map(line).collect()
}

fn machine() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let cpus = read("/proc/cpuinfo");
    let model = cpus
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(env::consts::ARCH, |(_, model)| model);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let kernel = read("/proc/sys/kernel/osrelease");
    let kernel = kernel.split('-').next().unwrap_or_default();
    let system = format!("{} {kernel}", env::consts::OS);
    let build = if cfg!(debug_assertions) {
        ", **in a debug build, whose figures mean nothing**"
    } else {
        ""
    };
    format!("{cores} cores of {model}, {}{build}", system.trim())
}
