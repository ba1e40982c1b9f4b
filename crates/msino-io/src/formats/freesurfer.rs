//! FreeSurfer's triangle surfaces, morphometry files, MGH overlays and labels. Numbers are big-endian.

use super::binary::{Bytes, Endian, Scalar, cut_short};
use super::geometry::{Geometry, vertex_index};
use super::text::{content_lines, next};
use super::{Parsed, per_vertex};
use crate::file::Source;
use crate::limits::{check_columns, check_count};
use crate::{Error, Result, Table};

pub(crate) const OVERLAY_HEADER_BYTES: usize = 284;

fn big_endian(rest: &[u8]) -> Bytes<'_> {
    Bytes { rest, endian: Endian::Big }
}

pub(super) fn parse(source: &Source) -> Result<Parsed> {
    match &source.bytes[..] {
        [0xff, 0xff, 0xfe, rest @ ..] => parse_surface(rest).map(Parsed::Geometry),
        [0xff, 0xff, 0xff, rest @ ..] => parse_morphometry(source, rest).map(Parsed::Table),
        _ => Err(quadrangles()),
    }
}

fn quadrangles() -> Error {
    Error::format(
        "this is not a FreeSurfer triangle surface or morphometry file; \
         convert an old quadrangle surface with mris_convert",
    )
}

fn parse_surface(rest: &[u8]) -> Result<Geometry> {
    // A line says who made the file, and an empty line usually follows.
    let stamp = rest.iter().position(|&byte| byte == b'\n').ok_or_else(cut_short)?;
    let rest = &rest[stamp + 1..];
    let mut bytes = big_endian(rest.strip_prefix(b"\n").unwrap_or(rest));
    let vertex_count = check_count(bytes.count()?, "vertices")?;
    let face_count = check_count(bytes.count()?, "faces")?;
    let mut geometry = Geometry::default();
    for _ in 0..vertex_count {
        geometry.push_vertex(bytes.triple(Scalar::F32)?)?;
    }
    for _ in 0..face_count {
        let [a, b, c] = bytes.triple(Scalar::I32)?.map(|index| vertex_index(index, vertex_count));
        geometry.triangles.push([a?, b?, c?]);
    }
    Ok(geometry)
}

fn parse_morphometry(source: &Source, rest: &[u8]) -> Result<Table> {
    let mut bytes = big_endian(rest);
    let [count, _faces, values_per_vertex] = [bytes.count()?, bytes.count()?, bytes.count()?];
    // Quadrangle surfaces start with the same three bytes.
    if values_per_vertex != 1 {
        return Err(quadrangles());
    }
    read_frames(source, bytes, Scalar::F32, count, 1)
}

/// An MGH file whose voxels are the vertices of a surface.
pub(super) fn parse_overlay(source: &Source) -> Result<Table> {
    let mut header = big_endian(&source.bytes);
    if header.count()? != 1 {
        return Err(Error::format("this is not an MGH file of version 1"));
    }
    let shape = [header.count()?, header.count()?, header.count()?];
    let frames = header.count()?;
    let scalar = match header.count()? {
        0 => Scalar::U8,
        1 => Scalar::I32,
        3 => Scalar::F32,
        4 => Scalar::I16,
        other => return Err(Error::format(format!("MGH data type {other} is not read"))),
    };
    if shape.iter().all(|&size| size > 1) {
        return Err(Error::layout("this is a volume, not values on a surface"));
    }
    let mut bytes = big_endian(&source.bytes);
    bytes.skip(OVERLAY_HEADER_BYTES)?;
    let count = shape.into_iter().fold(1, usize::saturating_mul);
    read_frames(source, bytes, scalar, count, frames)
}

/// A label file lists the vertices of a region. Each gets the value 1, so that it serves as a mask.
pub(super) fn parse_label(text: &str) -> Result<Table> {
    let first_word = |(line, content): (usize, &str)| {
        next::<u32>(&mut content.split_ascii_whitespace(), "a whole number")
            .map_err(|error| error.at_line(line))
    };
    let mut numbers = content_lines(text).map(first_word);
    let count = numbers.next().ok_or_else(cut_short)?? as usize;
    let vertices = numbers.map(|vertex| vertex.map(f64::from)).collect::<Result<Vec<_>>>()?;
    if vertices.len() != count {
        return Err(Error::format(format!(
            "the label claims {count} vertices, but lists {}",
            vertices.len()
        )));
    }
    per_vertex::table(Some(vertices), vec![vec![1.0; count].into()])
}

fn read_frames(
    source: &Source,
    mut bytes: Bytes,
    scalar: Scalar,
    count: usize,
    frames: usize,
) -> Result<Table> {
    check_count(count, "values")?;
    check_columns(frames)?;
    let thickness = per_vertex::names_thickness(&source.name());
    let columns = (0..frames).map(|_| Ok(per_vertex::column(bytes.numbers(scalar, count)?, thickness)));
    per_vertex::table(None, columns.collect::<Result<_>>()?)
}
