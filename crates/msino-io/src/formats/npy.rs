//! NumPy's arrays, in versions 1 to 3 of the format.

use super::binary::{Bytes, Endian, Scalar, cut_short};
use super::npy_header::{Field, Header};
use super::{per_vertex, trajectory};
use crate::file::Source;
use crate::limits::{check_columns, check_count, check_expansion};
use crate::{Error, FileOptions, Result, Table};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// A structured array is a table. A plain one holds per-vertex values, unless the user names its columns.
pub(super) fn parse(source: &Source, options: &FileOptions) -> Result<Table> {
    let (header, data) = split(&source.bytes)?;
    let sizes: Vec<usize> = header.shape.iter().copied().filter(|&size| size != 1).collect();
    let names: Vec<String> = header.fields.iter().filter_map(|field| field.name.clone()).collect();
    let (rows, width) = match (&sizes[..], names.is_empty()) {
        ([], _) => (1, header.fields.len()),
        (&[width], true) if options.columns.len() == width => (1, width),
        (&[rows], _) => (rows, header.fields.len()),
        (&[rows, width], true) => (rows, width),
        _ => {
            return Err(Error::layout(format!(
                "an array of shape {:?} is not rows and columns",
                header.shape
            )));
        }
    };
    check_columns(width)?;
    if check_count(rows, "rows")? == 0 {
        return Err(Error::format("the file holds no values"));
    }
    let fields = || header.fields.iter().cycle().take(width);
    let row_size: usize = fields().map(|field| field.scalar.size()).sum();
    if data.len() < rows.saturating_mul(row_size) {
        return Err(cut_short());
    }
    check_expansion(source.stored_size, rows.saturating_mul(width * size_of::<f64>()))?;

    let (mut columns, mut offset) = (Vec::new(), 0);
    for &Field { scalar, endian, .. } in fields() {
        let (start, step) = if header.is_column_major && names.is_empty() {
            (offset * rows, scalar.size())
        } else {
            (offset, row_size)
        };
        let numbers = (0..rows).map(|row| Bytes { rest: &data[start + row * step..], endian }.number(scalar));
        columns.push(numbers.collect::<Result<Vec<_>>>()?.into());
        offset += scalar.size();
    }
    match [&options.columns, &names].into_iter().find(|names| !names.is_empty()) {
        Some(names) => trajectory::recognise(per_vertex::name_columns(columns, names, Vec::new())?),
        None => match options.trajectory {
            Some(format) => {
                let names: Vec<_> = (1..=width).map(|number| format!("u{number}")).collect();
                format.apply(per_vertex::name_columns(columns, &names, Vec::new())?)
            }
            None => per_vertex::list(columns, &source.name()),
        },
    }
}

fn split(bytes: &[u8]) -> Result<(Header, &[u8])> {
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| Error::format("this is not an npy file"))?;
    let mut bytes = Bytes { rest, endian: Endian::Little };
    let (major, _minor) = (bytes.number(Scalar::U8)?, bytes.number(Scalar::U8)?);
    let length = match major as u8 {
        1 => bytes.number(Scalar::U16)? as usize,
        2 | 3 => bytes.count()?,
        _ => return Err(Error::format(format!("version {major} of the npy format is not read"))),
    };
    let (text, data) = bytes.rest.split_at_checked(length).ok_or_else(cut_short)?;
    // Versions 1 and 2 write Latin-1.
    let text =
        if major < 3.0 { encoding_rs::mem::decode_latin1(text) } else { String::from_utf8_lossy(text) };
    Ok((Header::parse(&text)?, data))
}
