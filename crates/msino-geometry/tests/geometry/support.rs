//! Comparisons, random numbers and reference files.

use std::path::PathBuf;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

/// A file in the folder that `MSINO_TEST_DATA` names. Only CI insists on that folder.
pub fn data_file(relative: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("MSINO_TEST_DATA");
    assert!(folder.is_some() || std::env::var_os("CI").is_none(), "CI needs MSINO_TEST_DATA");
    Some(PathBuf::from(folder?).join(relative))
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// The `N` numbers that `write` fills in.
pub fn written<const N: usize>(write: impl FnOnce(&mut [f64])) -> [f64; N] {
    let mut numbers = [f64::NAN; N];
    write(&mut numbers);
    numbers
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let error = (found - expected).abs();
        assert!(error <= tolerance, "entry {index} is {found}, not {expected}: off by {error:e}");
    }
}
