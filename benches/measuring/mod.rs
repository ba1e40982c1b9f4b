//! Time and memory, measured as `measurement.py` measures the peers'.

use std::error::Error;
use std::time::{Duration, Instant};

use serde_json::json;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// Prints the best time of at least three runs and two seconds, and numbers to check the result by.
pub fn measure<T>(
    name: &str,
    work: impl Fn() -> Outcome<T>,
    summarise: impl Fn(&T) -> Vec<f64>,
) -> Outcome<()> {
    let before = resident_megabytes("VmRSS:");
    let check = summarise(&work()?);
    let peak = resident_megabytes("VmHWM:");
    let mut times = Vec::new();
    while times.len() < 3 || times.iter().sum::<Duration>().as_secs() < 2 {
        let start = Instant::now();
        let _result = std::hint::black_box(work()?);
        times.push(start.elapsed());
    }
    let ms = times.iter().min().map(|best| best.as_secs_f64() * 1e3);
    let line = json!({"workload": name, "peer": "msino", "ms": ms, "before_mb": before, "peak_mb": peak, "check": check});
    println!("{line}");
    Ok(())
}

/// One of Linux's figures for this process.
fn resident_megabytes(key: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 = status.split_once(key)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}
