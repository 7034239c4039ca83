//! The figures, as Markdown.

use std::{env, fs, thread};

use crate::measure::{Id, Measured};
use crate::processes::{LARGE_EVENTS, Setup};
use crate::programs::Build;

const MIB: f64 = 1024.0 * 1024.0;

pub fn markdown(results: &[Measured], rounds: u32) -> String {
    let figures = Figures(results);
    let t = figures
        .median(Id::True)
        .map_or("unknown".into(), short_time);
    let summaries = [whole_processes, peers, library, growth].map(|table| table(figures));
    let (machine, summaries, cases) = (machine(), summaries.join("\n"), cases(results));
    format!("{rounds} rounds on {machine}. T is {t}.\n\n{summaries}\n{cases}")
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

/// Looks figures up by case.
#[derive(Clone, Copy)]
struct Figures<'a>(&'a [Measured]);

impl Figures<'_> {
    fn median(self, id: Id) -> Option<f64> {
        let case = self.0.iter().find(|case| case.id == id)?;
        Some(case.summary.as_ref().ok()?.median)
    }

    /// How many times as long as `unit` the case takes.
    fn ratio(self, id: Id, unit: Id) -> Option<f64> {
        Some(self.median(id)? / self.median(unit)?)
    }
}

/// There is no figure where a case was skipped.
fn cell(figure: Option<f64>, unit: &str) -> String {
    figure.map_or("skipped".into(), |it| format!("{}{unit}", digits(it)))
}

fn whole_processes(figures: Figures<'_>) -> String {
    let row = |work: String, unit: &str, figure: &dyn Fn(Build) -> Option<f64>| {
        let [archive, source] = Build::ALL.map(|build| cell(figure(build), unit));
        [work, archive, source]
    };
    let mut rows = Vec::new();
    for setup in Setup::ALL {
        let in_t = |build| figures.ratio(Id::Hookbox(build, setup), Id::True);
        rows.push(row(setup.label().into(), " T", &in_t));
    }
    let memory = |build| Some(figures.median(Id::Memory(build))? / MIB);
    let work = format!("Peak memory, {}", Setup::Recommended.label());
    rows.push(row(work, " MiB", &memory));
    table(["Whole process", "Release archive", "From source"], rows)
}

fn peers(figures: Figures<'_>) -> String {
    let row = |(peer, id, setup): (&str, Id, Setup)| {
        let ours = Id::Hookbox(Build::Archive, setup);
        [
            peer.into(),
            cell(figures.ratio(id, Id::True), " T"),
            setup.label().into(),
            cell(figures.ratio(id, ours), "×"),
        ]
    };
    let peers = [
        ("A native Rust hook", Id::NativeHook, Setup::OnePack),
        ("sh with jq", Id::Jq, Setup::OnePack),
        ("Python", Id::Python, Setup::OnePack),
        ("Node", Id::Node, Setup::OnePack),
        ("cc-safety-net", Id::SafetyNet, Setup::Recommended),
        ("OpenMoat", Id::OpenMoat, Setup::Recommended),
    ];
    let head = ["Peer", "Its time", "Compared with", "Its time ÷ hookbox's"];
    table(head, peers.map(row).into())
}

fn library(figures: Figures<'_>) -> String {
    let row = |(work, id, unit): (&str, Id, Id)| [work.into(), cell(figures.ratio(id, unit), "")];
    let ratios = [
        (
            "Calls of a trivial policy that fit in one T",
            Id::True,
            Id::WarmTrivial,
        ),
        (
            "Calls of a shell pack that fit in one T",
            Id::True,
            Id::WarmPack,
        ),
        (
            "That pack's time, against native code",
            Id::WarmPack,
            Id::WarmNative,
        ),
        (
            "Its calls on two threads, against one",
            Id::OneThread,
            Id::TwoThreads,
        ),
        (
            "A command hook's time, against spawning it",
            Id::CommandHook,
            Id::CommandAlone,
        ),
    ];
    table(
        ["Warm, through the library", "Ratio"],
        ratios.map(row).into(),
    )
}

fn growth(figures: Figures<'_>) -> String {
    let mut rows = Vec::new();
    for setup in [Setup::OnePack, Setup::Recommended] {
        for &[small, large] in LARGE_EVENTS.array_windows() {
            let growth = |id: fn(Setup, usize) -> Id| {
                cell(figures.ratio(id(setup, large), id(setup, small)), "×")
            };
            rows.push([
                format!("{}, from {small} to {large} KiB", setup.label()),
                growth(Id::LargeEvent),
                growth(Id::LargeEventMemory),
            ]);
        }
    }
    table(["An event ten times as large", "Time", "Memory"], rows)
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
