//! Advances an engine's epoch while a guest runs, and sleeps otherwise.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(4);

/// Its thread starts with the first [`Ticking`], and ends with the ticker.
pub(super) struct Ticker {
    engine: Engine,
    active_calls: Arc<AtomicUsize>,
    thread: OnceLock<Thread>,
}

/// The epoch advances while one of these exists.
pub(super) struct Ticking(Arc<AtomicUsize>);

impl Ticker {
    pub fn new(engine: Engine) -> Self {
        Self {
            engine,
            active_calls: Arc::default(),
            thread: OnceLock::new(),
        }
    }

    pub fn start(&self) -> io::Result<Ticking> {
        let was_idle = self.active_calls.fetch_add(1, Ordering::SeqCst) == 0;
        let ticking = Ticking(self.active_calls.clone());
        match self.thread.get() {
            Some(thread) if was_idle => thread.unpark(),
            Some(_) => {}
            None => self.spawn()?,
        }
        Ok(ticking)
    }

    fn spawn(&self) -> io::Result<()> {
        let (engine, active_calls) = (self.engine.clone(), Arc::downgrade(&self.active_calls));
        let (keep, was_kept) = std::sync::mpsc::sync_channel(1);
        let builder = thread::Builder::new().name("hookbox-epoch".into());
        let spawned = builder.stack_size(128 * 1024).spawn(move || {
            // Two first calls may each get here, and only one thread is kept.
            if was_kept.recv() == Ok(true) {
                tick(&engine, &active_calls);
            }
        })?;
        let _ = keep.send(self.thread.set(spawned.thread().clone()).is_ok());
        Ok(())
    }
}

fn tick(engine: &Engine, active_calls: &Weak<AtomicUsize>) {
    loop {
        thread::sleep(TICK);
        engine.increment_epoch();
        match active_calls
            .upgrade()
            .map(|count| count.load(Ordering::SeqCst))
        {
            Some(0) => thread::park(),
            Some(_) => {}
            None => return,
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // Count a call that never ends, so that the thread cannot park before it sees the drop.
        self.active_calls.fetch_add(1, Ordering::SeqCst);
        if let Some(thread) = self.thread.get() {
            thread.unpark();
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}
