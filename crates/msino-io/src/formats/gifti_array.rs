//! One GIFTI data array, in any encoding, byte order and indexing order.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use flate2::bufread::{GzDecoder, ZlibDecoder};

use super::binary::{Bytes, Endian, Scalar};
use super::text::next;
use crate::error::quoted;
use crate::limits::{check_columns, check_count};
use crate::{Error, Result};

const MAX_DIMENSIONALITY: usize = 6;

#[derive(Default)]
pub(super) struct Array {
    pub attributes: HashMap<String, String>,
    /// The text of the `Data` element.
    pub data: String,
    /// Whether the metadata says that this is cortical thickness.
    pub thickness: bool,
    /// Whether this is the flag that predictions come with, which is no value.
    pub is_flag: bool,
}

impl Array {
    /// Empty if absent.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    fn invalid(&self, name: &str) -> Error {
        Error::format(format!("a data array's {name} cannot be {}", quoted(self.attribute(name))))
    }

    fn count(&self, name: &str) -> Result<usize> {
        self.attribute(name).parse().map_err(|_| self.invalid(name))
    }

    /// Rows, and numbers in a row.
    fn shape(&self) -> Result<(usize, usize)> {
        let dimensionality = self.count("Dimensionality")?;
        if !(1..=MAX_DIMENSIONALITY).contains(&dimensionality) {
            return Err(self.invalid("Dimensionality"));
        }
        let rows = check_count(self.count("Dim0")?, "rows")?;
        let mut width = 1usize;
        for axis in 1..dimensionality {
            width = width.saturating_mul(self.count(&format!("Dim{axis}"))?);
        }
        // Some programs write one value a vertex as a single row.
        if rows == 1 && width > 3 {
            return Ok((check_count(width, "values")?, 1));
        }
        check_columns(width)?;
        Ok((rows, width))
    }

    /// The memory that decoding will take. An external file is checked against its own size.
    pub fn claimed_bytes(&self) -> Result<usize> {
        let (rows, width) = self.shape()?;
        let external = self.attribute("Encoding") == "ExternalFileBinary";
        Ok(if external { 0 } else { rows.saturating_mul(width * size_of::<f64>()) })
    }

    fn scalar(&self) -> Result<Scalar> {
        Ok(match self.attribute("DataType").trim_start_matches("NIFTI_TYPE_") {
            "INT8" => Scalar::I8,
            "UINT8" => Scalar::U8,
            "INT16" => Scalar::I16,
            "UINT16" => Scalar::U16,
            "INT32" => Scalar::I32,
            "UINT32" => Scalar::U32,
            "INT64" => Scalar::I64,
            "UINT64" => Scalar::U64,
            "FLOAT32" => Scalar::F32,
            "FLOAT64" => Scalar::F64,
            _ => return Err(self.invalid("DataType")),
        })
    }

    /// The array's columns. `path` is the GIFTI file's.
    pub fn decode(&self, path: &Path) -> Result<Vec<Vec<f64>>> {
        let (rows, width) = self.shape()?;
        let numbers = self.numbers(rows * width, path)?;
        let (row_step, column_step) = match self.attribute("ArrayIndexingOrder") {
            _ if width == 1 => return Ok(vec![numbers]),
            "RowMajorOrder" => (width, 1),
            "ColumnMajorOrder" if self.is_text_in_rows(width) => (width, 1),
            "ColumnMajorOrder" => (1, rows),
            _ => return Err(self.invalid("ArrayIndexingOrder")),
        };
        let column = |start| (0..rows).map(|row| numbers[start + row * row_step]).collect();
        Ok((0..width).map(|index| column(index * column_step)).collect())
    }

    /// nibabel writes text one row to a line, whichever order it declares.
    fn is_text_in_rows(&self, width: usize) -> bool {
        let mut lengths = self.data.lines().map(|line| line.split_ascii_whitespace().count());
        self.attribute("Encoding") == "ASCII" && lengths.all(|length| length == 0 || length == width)
    }

    fn numbers(&self, count: usize, path: &Path) -> Result<Vec<f64>> {
        let scalar = self.scalar()?;
        let mismatch = || Error::format(format!("a data array does not hold the {count} numbers it claims"));
        let size = count * scalar.size();
        let bytes = match self.attribute("Encoding") {
            "ASCII" => {
                let mut words = self.data.split_ascii_whitespace();
                if words.clone().count() != count {
                    return Err(mismatch());
                }
                return (0..count).map(|_| Ok(scalar.round(next(&mut words, "a number")?))).collect();
            }
            "Base64Binary" => self.base64()?,
            "GZipBase64Binary" => inflate(&self.base64()?, size)?,
            "ExternalFileBinary" => self.external(path, size)?,
            _ => return Err(self.invalid("Encoding")),
        };
        if bytes.len() != size {
            return Err(mismatch());
        }
        let endian = match self.attribute("Endian") {
            "LittleEndian" => Endian::Little,
            "BigEndian" => Endian::Big,
            _ => return Err(self.invalid("Endian")),
        };
        Bytes { rest: &bytes, endian }.numbers(scalar, count)
    }

    fn base64(&self) -> Result<Vec<u8>> {
        let letters: String = self.data.split_ascii_whitespace().collect();
        let bytes = STANDARD_PAD_INDIFFERENT.decode(letters);
        bytes.map_err(|error| Error::format(format!("a data array is not Base64 ({error})")))
    }

    /// The format keeps an external file in the GIFTI file's own folder.
    fn external(&self, path: &Path, size: usize) -> Result<Vec<u8>> {
        let name = Path::new(self.attribute("ExternalFileName")).file_name();
        let path = path.with_file_name(name.ok_or_else(|| self.invalid("ExternalFileName"))?);
        let offset = match self.attribute("ExternalFileOffset") {
            "" => 0,
            _ => self.count("ExternalFileOffset")?,
        };
        let read = || -> io::Result<Vec<u8>> {
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            file.seek(SeekFrom::Start(offset as u64))?;
            file.take(size as u64).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(|error| Error::from(error).in_file(&path))
    }
}

/// At most one byte more than `size`. Despite the encoding's name, most programs write zlib.
fn inflate(compressed: &[u8], size: usize) -> Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match compressed {
        [0x1f, 0x8b, ..] => Box::new(GzDecoder::new(compressed)),
        _ => Box::new(ZlibDecoder::new(compressed)),
    };
    let mut bytes = Vec::new();
    let read = decoder.take(size as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| Error::format(format!("a compressed data array is damaged ({error})")))?;
    Ok(bytes)
}
