//! Runs every case in every round, so that all of them meet the same machine.

use std::time::Instant;

use anyhow::{Context as _, Result};
use indicatif::ProgressBar;
use rand::SeedableRng as _;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom as _;

use crate::processes::Setup;
use crate::programs::Build;

/// A slow case runs in one round out of this many.
const SELDOM: u32 = 10;

/// Names a case. The report lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    True,
    Hookbox(Build, Setup),
    NativeHook,
    Jq,
    Python,
    Node,
    SafetyNet,
    OpenMoat,
    WarmTrivial,
    WarmPack,
    WarmNative,
    OneThread,
    TwoThreads,
    CommandHook,
    CommandAlone,
    /// With an event of this many KiB.
    LargeEvent(Setup, usize),
    /// For this policy of the hostile guest.
    Overrun(&'static str),
    Memory(Build),
    LargeEventMemory(Setup, usize),
}

/// Gives one round's samples, in seconds or in bytes.
type Sampler = Box<dyn FnMut() -> Result<Vec<f64>>>;

pub struct Case {
    id: Id,
    label: String,
    /// Or why the case is skipped.
    sampler: Result<Sampler, String>,
}

pub struct Measured {
    pub id: Id,
    pub label: String,
    /// Or why the case was skipped.
    pub summary: Result<Summary, String>,
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub median: f64,
    pub p99: f64,
    pub samples: usize,
}

impl Id {
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Memory(_) | Self::LargeEventMemory(..))
    }

    /// Whether it times a whole process on the ordinary event.
    pub fn is_process(self) -> bool {
        self <= Self::OpenMoat
    }

    fn is_slow(self) -> bool {
        self.is_memory() || matches!(self, Self::LargeEvent(..) | Self::Overrun(_))
    }
}

impl Case {
    pub fn new(
        id: Id,
        label: impl Into<String>,
        sampler: impl FnMut() -> Result<Vec<f64>> + 'static,
    ) -> Self {
        Self {
            id,
            label: label.into(),
            sampler: Ok(Box::new(sampler)),
        }
    }

    pub fn skipped(id: Id, label: impl Into<String>, why: impl ToString) -> Self {
        Self {
            id,
            label: label.into(),
            sampler: Err(why.to_string()),
        }
    }
}

/// The order changes from round to round, as a case is slower after one that evicts the caches.
/// Round zero only warms up.
pub fn interleave(cases: Vec<Case>, rounds: u32) -> Result<Vec<Measured>> {
    let mut cases: Vec<_> = cases.into_iter().map(|case| (case, Vec::new())).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let progress = ProgressBar::new(rounds.into());
    for round in 0..=rounds {
        cases.shuffle(&mut random);
        for (case, samples) in &mut cases {
            let is_due = !case.id.is_slow() || round % SELDOM == 1;
            if let (Ok(sampler), true) = (&mut case.sampler, is_due) {
                let taken = sampler().with_context(|| case.label.clone())?;
                samples.extend(taken.into_iter().filter(|_| round > 0));
            }
        }
        progress.set_position(round.into());
    }
    progress.finish_and_clear();
    cases.sort_by_key(|(case, _)| case.id);
    let measured = |(case, samples): (Case, Vec<f64>)| Measured {
        id: case.id,
        label: case.label,
        summary: case.sampler.map(|_| summarise(samples)),
    };
    Ok(cases.into_iter().map(measured).collect())
}

fn summarise(mut samples: Vec<f64>) -> Summary {
    samples.sort_by(f64::total_cmp);
    let percentile = |percent: usize| samples[(samples.len() * percent).div_ceil(100) - 1];
    Summary {
        median: percentile(50),
        p99: percentile(99),
        samples: samples.len(),
    }
}

/// In seconds.
pub fn time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64())
}
