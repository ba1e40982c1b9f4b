//! Whole files in, whole files out.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use memmap2::Mmap;

use crate::formats::is_netcdf;
use crate::limits::{MAX_BYTES, check_expansion};
use crate::{Error, Result};

/// Files from this size up are mapped: copying them would take as long as parsing them.
const MAPPED_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub(crate) enum Buffer {
    Read(Arc<Vec<u8>>),
    Mapped(Arc<Mmap>),
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl Buffer {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let too_large = || Error::limit("the file is larger than the limit of 4 GiB");
        let size = file.metadata()?.len();
        if size >= MAPPED_BYTES {
            // SAFETY: the map is read-only and is dropped when parsing ends. It relies on no other
            // program rewriting the file in place until then, as the crate's documentation asks.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                // Only a slice of a NetCDF file is read, so it may have any size.
                if map.len() <= MAX_BYTES || is_netcdf(&map) {
                    return Ok(Self::Mapped(Arc::new(map)));
                }
            }
        }
        if size > MAX_BYTES as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        // A pipe has no size to check beforehand.
        if file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
            return Err(too_large());
        }
        Ok(Self::Read(Arc::new(bytes)))
    }
}

/// A file's contents, decompressed if they were gzipped.
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub bytes: Buffer,
    /// The file's size on disk.
    pub stored_size: usize,
}

impl<'a> Source<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut bytes = Buffer::open(path)?;
        let stored_size = bytes.len();
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = Buffer::Read(Arc::new(gunzip(&bytes)?));
        }
        if bytes.is_empty() {
            return Err(Error::format("the file is empty"));
        }
        Ok(Self { path, bytes, stored_size })
    }

    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    /// The file's name in lower case, without `.gz`.
    pub fn name(&self) -> String {
        plain_name(self.path)
    }
}

/// A file's name in lower case, without `.gz`.
pub(crate) fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase().trim_end_matches(".gz").to_owned()
}

/// Checks the expansion as it goes, so that a compression bomb is refused near its start.
fn gunzip(compressed: &[u8]) -> Result<Vec<u8>> {
    const STEP: u64 = 1 << 20;
    let mut decoder = MultiGzDecoder::new(compressed);
    let mut bytes = Vec::new();
    loop {
        let read = decoder
            .by_ref()
            .take(STEP)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::format(format!("the gzip data is damaged or cut short ({error})")))?;
        if read == 0 {
            return Ok(bytes);
        }
        check_expansion(compressed.len() - decoder.get_ref().len(), bytes.len())?;
    }
}

/// Writes a file whole or not at all: `path` keeps its old contents unless `write` succeeds.
///
/// A pipe or device, which cannot be replaced, is written directly.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("note.txt");
/// msino_io::write_atomically(&path, |out| out.write_all(b"whole"))?;
/// assert_eq!(std::fs::read(&path)?, b"whole");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(path, write).map_err(|error| Error::from(error).in_file(path))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        Some(metadata) if !metadata.is_file() => return fill(&File::create(path)?),
        // Write through a symbolic link, not over it.
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    let partial =
        tempfile::Builder::new().prefix(".partial-").make_in(folder, |path| File::create_new(path))?;
    if let Some(metadata) = existing {
        partial.as_file().set_permissions(metadata.permissions())?;
    }
    fill(partial.as_file())?;
    partial.as_file().sync_all()?;
    partial.persist(&target)?;
    Ok(())
}
