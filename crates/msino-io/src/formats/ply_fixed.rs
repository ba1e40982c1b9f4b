//! The usual binary PLY file, whose records have fixed sizes and are read in parallel.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::Wanted;
use super::binary::{Bytes, Endian, Scalar};
use super::geometry::Geometry;
use super::ply_header::{Element, Header, Purpose, purposes};
use crate::memory;

/// A number's offset in its record, and its type.
type Field = (usize, Scalar);

/// An element's records, if every list in them has three entries.
struct Records<'a> {
    bytes: &'a [u8],
    endian: Endian,
    size: usize,
    /// The coordinates or the corners.
    triple: [Field; 3],
    /// The offset of each list's length, which is one byte.
    lengths: Vec<usize>,
    values: Vec<(String, Field)>,
}

/// `None` unless the file is vertices and then triangles, in the usual types, and is sound.
pub(super) fn read(header: &Header, mut bytes: Bytes, wanted: Wanted) -> Option<Geometry> {
    let (vertices, faces) = match &header.elements[..] {
        [vertices] if vertices.name == "vertex" => (vertices, None),
        [vertices, faces] if vertices.name == "vertex" && faces.name == "face" => (vertices, Some(faces)),
        _ => return None,
    };
    let records = Records::take(vertices, &mut bytes, wanted)?;
    let vertices = match records.scalar()? {
        Scalar::F32 => records.triples(|bytes| f32::from_le_bytes(bytes).into(), f64::is_finite)?,
        Scalar::F64 => records.triples(f64::from_le_bytes, f64::is_finite)?,
        _ => return None,
    };
    let mut triangles = Vec::new();
    if let Some(faces) = faces.filter(|faces| faces.count > 0) {
        let faces = Records::take(faces, &mut bytes, wanted)?;
        faces.scalar().filter(|scalar| matches!(scalar, Scalar::I32 | Scalar::U32))?;
        triangles = faces.triples(u32::from_le_bytes, |index| (index as usize) < vertices.len())?;
    }
    let values = records.values.iter().map(|(name, field)| Some((name.clone(), records.column(*field)?)));
    Some(Geometry { vertices, triangles, hemisphere: None, properties: values.collect::<Option<_>>()? })
}

impl<'a> Records<'a> {
    fn take(element: &Element, bytes: &mut Bytes<'a>, wanted: Wanted) -> Option<Self> {
        let (mut size, mut triple, mut lengths, mut values) =
            (0, [(0, Scalar::U8); 3], Vec::new(), Vec::new());
        for (property, purpose) in element.properties.iter().zip(purposes(element, wanted).ok()?) {
            let scalar = property.scalar;
            if let Some(length) = property.length {
                lengths.push((length.size() == 1).then_some(size)?);
                size += 1;
            }
            match purpose {
                Purpose::Coordinate(axis) => triple[axis] = (size, scalar),
                Purpose::Polygon => triple = [0, 1, 2].map(|corner| (size + corner * scalar.size(), scalar)),
                Purpose::Value => values.push((property.name.clone(), (size, scalar))),
                Purpose::Strips | Purpose::Nothing => {}
            }
            size += scalar.size() * if property.length.is_some() { 3 } else { 1 };
        }
        let (records, rest) = bytes.rest.split_at_checked(size.checked_mul(element.count)?)?;
        bytes.rest = rest;
        Some(Self { bytes: records, endian: bytes.endian, size, triple, lengths, values })
    }

    /// The type that the triple shares.
    fn scalar(&self) -> Option<Scalar> {
        let [first, second, third] = self.triple.map(|(_, scalar)| scalar);
        (first == second && first == third).then_some(first)
    }

    fn column(&self, (offset, scalar): Field) -> Option<Vec<f64>> {
        let number =
            |record: &[u8]| Bytes { rest: &record[offset..], endian: self.endian }.number(scalar).ok();
        self.bytes.chunks_exact(self.size).map(number).collect()
    }

    /// `decode` takes a number's bytes, least significant first.
    fn triples<T: Copy + Send, const SIZE: usize>(
        &self,
        decode: impl Fn([u8; SIZE]) -> T + Sync,
        is_valid: impl Fn(T) -> bool + Sync,
    ) -> Option<Vec<[T; 3]>> {
        let records = self.bytes.par_chunks_exact(self.size);
        let (mut triples, is_sound) = (Vec::new(), AtomicBool::new(true));
        memory::reserve(&mut triples, records.len()).ok()?;
        let (offsets, is_big) = (self.triple.map(|(offset, _)| offset), matches!(self.endian, Endian::Big));
        triples.par_extend(records.map(|record| {
            let number = |offset: usize| {
                let mut bytes = [0; SIZE];
                bytes.copy_from_slice(&record[offset..offset + SIZE]);
                if is_big {
                    bytes.reverse();
                }
                decode(bytes)
            };
            let [a, b, c] = [number(offsets[0]), number(offsets[1]), number(offsets[2])];
            let has_threes = self.lengths.iter().all(|&offset| record[offset] == 3);
            if !(has_threes && is_valid(a) && is_valid(b) && is_valid(c)) {
                is_sound.store(false, Ordering::Relaxed);
            }
            [a, b, c]
        }));
        is_sound.into_inner().then_some(triples)
    }
}
