//! Per-vertex values as GIFTI and in FreeSurfer's formats. All hold single precision.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use quick_xml::escape::escape;

use super::Named;
use crate::Hemisphere;
use crate::formats::OVERLAY_HEADER_BYTES;

const MGH_FLOAT: usize = 3;

fn singles(numbers: &[f64], to_bytes: fn(f32) -> [u8; 4]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| to_bytes(number as f32)).collect()
}

fn counts(counts: &[usize]) -> Vec<u8> {
    counts.iter().flat_map(|&count| (count as u32).to_be_bytes()).collect()
}

fn metadata(name: &str, value: &str) -> String {
    format!("<MetaData><MD><Name>{name}</Name><Value>{}</Value></MD></MetaData>", escape(value))
}

pub(super) fn write_gifti(
    out: &mut dyn Write,
    hemisphere: Option<Hemisphere>,
    columns: &[Named],
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<GIFTI Version="1.0" NumberOfDataArrays="{}">"#, columns.len())?;
    if let Some(hemisphere) = hemisphere {
        let structure = if hemisphere == Hemisphere::Left { "CortexLeft" } else { "CortexRight" };
        writeln!(out, "{}", metadata("AnatomicalStructurePrimary", structure))?;
    }
    for (name, numbers) in columns {
        write!(out, r#"<DataArray Intent="NIFTI_INTENT_NONE" DataType="NIFTI_TYPE_FLOAT32" "#)?;
        write!(out, r#"ArrayIndexingOrder="RowMajorOrder" Dimensionality="1" Dim0="{}" "#, numbers.len())?;
        writeln!(
            out,
            r#"Encoding="Base64Binary" Endian="LittleEndian" ExternalFileName="" ExternalFileOffset="">"#
        )?;
        let data = STANDARD.encode(singles(numbers, f32::to_le_bytes));
        writeln!(out, "{}\n<Data>{data}</Data>\n</DataArray>", metadata("Name", name))?;
    }
    writeln!(out, "</GIFTI>")
}

pub(super) fn write_morphometry(out: &mut dyn Write, triangles: usize, values: &[f64]) -> io::Result<()> {
    out.write_all(&[0xff; 3])?;
    out.write_all(&counts(&[values.len(), triangles, 1]))?;
    out.write_all(&singles(values, f32::to_be_bytes))
}

/// An MGH volume of vertices × 1 × 1 voxels. The zeros in its header say that it has no orientation.
pub(super) fn write_overlay(out: &mut dyn Write, vertices: usize, frames: &[&[f64]]) -> io::Result<()> {
    let mut header = counts(&[1, vertices, 1, 1, frames.len(), MGH_FLOAT]);
    header.resize(OVERLAY_HEADER_BYTES, 0);
    out.write_all(&header)?;
    frames.iter().try_for_each(|frame| out.write_all(&singles(frame, f32::to_be_bytes)))
}
