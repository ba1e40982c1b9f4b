//! Values that are built in parallel on first use.

use std::sync::OnceLock;

/// A [`OnceLock`] that is safe to fill from inside a parallel loop.
///
/// The builder gets a thread pool of its own. On the caller's pool it could deadlock: the other
/// workers may all be waiting for this value, and the builder may steal a task that needs it.
#[derive(Clone, Debug)]
pub(super) struct Lazy<T>(OnceLock<T>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T: Send> Lazy<T> {
    pub fn get(&self, build: impl FnOnce() -> T + Send) -> &T {
        self.0.get_or_init(|| {
            let (mut build, mut value) = (Some(build), None);
            run_apart(&mut || value = build.take().map(|build| build()));
            value.expect("the builder has run")
        })
    }
}

fn run_apart(work: &mut (dyn FnMut() + Send)) {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads())
        .build()
        .expect("the system can start threads");
    // A worker that called `install` itself would go on stealing while it waited.
    std::thread::scope(|scope| {
        scope.spawn(|| pool.install(work));
    });
}
