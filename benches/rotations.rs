//! Times batched exp and log on SO(3), and prints one JSON line for each measurement.
//!
//! `cargo bench --bench rotations [-- exp|log COUNT]`. `rotation_peers.py` runs SciPy beside it.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use msino_geometry::{Manifold, So3};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

const MEASURING_TIME: Duration = Duration::from_secs(1);
const MIN_RUNS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match &arguments[..] {
        [] => [10_000, 1_000_000]
            .into_iter()
            .try_for_each(|count| measure("exp", count).and_then(|()| measure("log", count))),
        [operation, count] => measure(operation, count.parse()?),
        _ => Err("usage: rotations [exp|log COUNT]".into()),
    }
}

/// Each run allocates its result, as SciPy's does.
fn measure(operation: &str, count: usize) -> Result<(), Box<dyn Error>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let rotations = (0..count).map(|_| {
        let mut rotation = [0.0; 9];
        So3.sample(&mut rng, &mut rotation);
        rotation
    });
    let milliseconds = match operation {
        "exp" => {
            let vectors: Vec<_> = rotations.map(|rotation| So3::group_log(&rotation)).collect();
            median_milliseconds(|| So3::group_exp_batch(black_box(&vectors)))
        }
        "log" => {
            let rotations: Vec<_> = rotations.collect();
            median_milliseconds(|| So3::group_log_batch(black_box(&rotations)))
        }
        _ => return Err(format!("the operation is exp or log, not {operation}").into()),
    };
    let line = serde_json::json!({
        "operation": operation,
        "count": count,
        "peer": "msino",
        "ms": milliseconds,
        "peak_mib": peak_mebibytes(),
    });
    println!("{line}");
    Ok(())
}

fn median_milliseconds<T>(run: impl Fn() -> T) -> f64 {
    black_box(run());
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < MIN_RUNS || start.elapsed() < MEASURING_TIME {
        let before = Instant::now();
        black_box(run());
        times.push(before.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// The process's peak resident memory so far, where Linux reports it.
fn peak_mebibytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}
