//! Files to read, and what reading them says.

use std::io::Write;
use std::path::{Path, PathBuf};

use msino_io::{FileOptions, On, Reading, Result, Samples, Table};
use serde_json::Value;

/// The folder of outside data. Without one a test returns early, except in CI.
pub fn data_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("MSINO_TEST_DATA").map(PathBuf::from);
    assert!(folder.is_some() || std::env::var_os("CI").is_none(), "set MSINO_TEST_DATA in CI");
    folder
}

/// The outside files under some folders, each with what other programs read from it.
pub fn facts(folders: &[&str]) -> Option<Vec<(PathBuf, Value)>> {
    let data = data_folder()?;
    let facts: Value =
        serde_json::from_slice(&std::fs::read(data.join("reference/facts.json")).unwrap()).unwrap();
    let files = facts["files"].as_object().unwrap().iter();
    let files = files.filter(|(name, _)| folders.iter().any(|folder| name.starts_with(folder)));
    Some(files.map(|(name, facts)| (data.join(name), facts.clone())).collect())
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// A file of `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

pub fn choosing(variables: &str, select: &[(&str, usize)]) -> FileOptions {
    let select = select.iter().map(|&(name, index)| (name.to_owned(), index)).collect();
    FileOptions { variables: words(variables), select, ..FileOptions::default() }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close =
        |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs()) || a.is_nan() && b.is_nan();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "found {found:?}, expected {expected:?}"
    );
}

pub fn with_file<T>(name: &str, bytes: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path)
}

pub fn table(bytes: impl AsRef<[u8]>) -> Result<Table> {
    with_file("data.csv", bytes, |path| Table::read(path))
}

/// The samples of a text file, and the lines for the user.
pub fn samples(bytes: impl AsRef<[u8]>, reading: &Reading) -> Result<(Samples, String)> {
    let (samples, lines) = Samples::from_table(&table(bytes)?, reading)?;
    Ok((samples, lines.join("\n")))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {words:?}") };
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

pub fn on(on: On) -> Reading {
    Reading { on: Some(on), ..Reading::default() }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
