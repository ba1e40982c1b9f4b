//! The file from which a fit goes on after an interruption or a kill.
//!
//! It is `MAGIC`, the format and the body's CRC-32 as little-endian `u32`, and a CBOR body. Every
//! later version must open each released format, so change `FORMAT` with any change to what it holds.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use bytemuck::cast_slice;
use msino_io::Samples;
use serde::{Deserialize, Serialize};

use super::{ensemble::Ensemble, run::SavedRun};
use crate::{Error, Result, Settings};

const MAGIC: &[u8] = b"msino checkpoint";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Body<Training> {
    settings: Settings,
    /// The CRC-32 of the samples.
    data: u32,
    /// `None` until the trials are over.
    training: Option<Training>,
}

/// Where a fit keeps its state, so that it can go on after an interruption or a kill.
///
/// See [`Fitter::with_checkpoint`](crate::Fitter::with_checkpoint).
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// The file.
    pub path: PathBuf,
    /// The time between writes.
    pub interval: Duration,
    /// Whether a fit goes on from the file if it exists, or else replaces it.
    pub resumes: bool,
}

impl Checkpoint {
    /// A checkpoint that is written every ten seconds, and resumed.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), interval: Duration::from_secs(10), resumes: true }
    }

    /// The settings of the fit that wrote the file.
    pub fn settings(&self) -> Result<Settings> {
        Ok(read(&self.path)?.settings)
    }
}

fn refusal(path: &Path, cause: impl ToString) -> Error {
    Error::Model { path: path.into(), cause: cause.to_string() }
}

fn read(path: &Path) -> Result<Body<(Ensemble, SavedRun)>> {
    let bytes = fs::read(path).map_err(|cause| refusal(path, cause))?;
    let header = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk::<8>);
    let (header, body) = header.ok_or_else(|| refusal(path, "not an msino checkpoint"))?;
    let [format, checksum] = bytemuck::cast::<_, [u32; 2]>(*header).map(u32::from_le);
    if format > FORMAT {
        let cause =
            format!("the checkpoint has format {format}, and this msino reads up to {FORMAT}; upgrade msino");
        return Err(refusal(path, cause));
    }
    if crc32fast::hash(body) != checksum {
        return Err(refusal(path, "the checkpoint is damaged: its checksum is wrong"));
    }
    ciborium::from_reader(body).map_err(|cause| refusal(path, format!("the checkpoint is damaged: {cause}")))
}

fn fingerprint<'a>(all: impl Iterator<Item = &'a Samples>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for samples in all {
        let Samples { points, values, gradients, laplacians, hessians, directions, weights, .. } = samples;
        let optional = [gradients, laplacians, hessians, directions, weights].into_iter().flatten();
        [points, values].into_iter().chain(optional).for_each(|numbers| hasher.update(cast_slice(numbers)));
        samples.groups.iter().for_each(|groups| hasher.update(cast_slice(groups)));
        match samples.domain.space().surface() {
            Some(surface) => hasher.update(cast_slice(surface.vertices())),
            None => hasher.update(&serde_json::to_vec(&samples.domain).unwrap_or_default()),
        }
    }
    hasher.finalize()
}

/// The names of the settings that differ, apart from the device.
fn differences(saved: &Settings, given: &Settings) -> Vec<String> {
    let [saved, given] = [saved, given].map(|settings| serde_json::json!(settings));
    let fields = given.as_object().into_iter().flatten();
    fields
        .filter(|&(name, value)| name != "device" && saved[name] != *value)
        .map(|field| field.0.clone())
        .collect()
}

/// Writes one fit's checkpoints.
pub(super) struct Keeper<'a> {
    checkpoint: &'a Checkpoint,
    settings: &'a Settings,
    data: u32,
    last_write: Option<Instant>,
}

impl<'a> Keeper<'a> {
    /// Also gives the training that the file holds.
    pub fn open(
        checkpoint: &'a Checkpoint,
        settings: &'a Settings,
        samples: [Option<&Samples>; 2],
    ) -> Result<(Self, Option<(Ensemble, SavedRun)>)> {
        let (data, path) = (fingerprint(samples.into_iter().flatten()), &checkpoint.path);
        let keeper = Self { checkpoint, settings, data, last_write: None };
        if !(checkpoint.resumes && path.exists()) {
            return Ok((keeper, None));
        }
        let saved = read(path)?;
        match (saved.data == data, differences(&saved.settings, settings).join(", ")) {
            (false, _) => {
                Err(refusal(path, "it was made from other data, or from data read with other options"))
            }
            (_, names) if !names.is_empty() => {
                Err(refusal(path, format!("it was made with another {names}")))
            }
            _ => Ok((keeper, saved.training)),
        }
    }

    pub fn is_due(&self) -> bool {
        self.last_write.is_none_or(|last| last.elapsed() >= self.checkpoint.interval)
    }

    pub fn write(&mut self, training: Option<(&Ensemble, SavedRun)>) -> Result<()> {
        let (has_training, mut body) = (training.is_some(), Vec::new());
        ciborium::into_writer(
            &Body { settings: self.settings.clone(), data: self.data, training },
            &mut body,
        )
        .map_err(|cause| refusal(&self.checkpoint.path, cause))?;
        let parts = [MAGIC, &FORMAT.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body];
        msino_io::write_atomically(&self.checkpoint.path, |file| {
            parts.into_iter().try_for_each(|part| file.write_all(part))
        })?;
        self.last_write = has_training.then(Instant::now);
        Ok(())
    }
}
