//! The usual binary PLY file, whose records have fixed sizes and are read in parallel.

use std::mem::MaybeUninit;

use rayon::prelude::*;

use super::Wanted;
use super::binary::{Bytes, Endian, Scalar};
use super::geometry::Geometry;
use super::ply_header::{Element, Header, Purpose, purposes};
use crate::memory;

const RECORDS_PER_TASK: usize = 1 << 14;

/// A number's offset in its record, and its type.
type Field = (usize, Scalar);

/// An element's records, if they hold at most one list, of three entries.
struct Records<'a> {
    bytes: &'a [u8],
    endian: Endian,
    size: usize,
    /// The coordinates or the corners.
    triple: [Field; 3],
    /// The offset of the one list's length, which is one byte.
    length: Option<usize>,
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
        let (mut size, mut triple, mut list, mut values) = (0, [(0, Scalar::U8); 3], None, Vec::new());
        for (property, purpose) in element.properties.iter().zip(purposes(element, wanted).ok()?) {
            let scalar = property.scalar;
            if let Some(length) = property.length {
                if length.size() > 1 || list.replace(size).is_some() {
                    return None;
                }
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
        Some(Self { bytes: records, endian: bytes.endian, size, triple, length: list, values })
    }

    /// The type of the triple, if its numbers share one and follow one another.
    fn scalar(&self) -> Option<Scalar> {
        let (offset, scalar) = self.triple[0];
        (self.triple == [0, 1, 2].map(|index| (offset + index * scalar.size(), scalar))).then_some(scalar)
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
        let (mut triples, count) = (Vec::new(), self.bytes.len() / self.size);
        memory::reserve(&mut triples, count).ok()?;
        let slots = triples.spare_capacity_mut()[..count].par_chunks_mut(RECORDS_PER_TASK);
        let reversed = |mut bytes: [u8; SIZE]| {
            bytes.reverse();
            decode(bytes)
        };
        let is_sound =
            slots.zip_eq(self.bytes.par_chunks(RECORDS_PER_TASK * self.size)).all(|(slots, records)| {
                match self.endian {
                    Endian::Little => self.fill(slots, records, &decode, &is_valid),
                    Endian::Big => self.fill(slots, records, reversed, &is_valid),
                }
            });
        if !is_sound {
            return None;
        }
        // SAFETY: `all` was true, so every task ran. Each had a record for each of its slots, and wrote them all.
        unsafe { triples.set_len(count) };
        Some(triples)
    }

    /// Writes every slot, and says whether the records are sound.
    fn fill<T: Copy, const SIZE: usize>(
        &self,
        slots: &mut [MaybeUninit<[T; 3]>],
        records: &[u8],
        decode: impl Fn([u8; SIZE]) -> T,
        is_valid: impl Fn(T) -> bool,
    ) -> bool {
        let (start, length, mut is_sound) = (self.triple[0].0, self.length, true);
        for (slot, record) in slots.iter_mut().zip(records.chunks_exact(self.size)) {
            let numbers = record[start..start + 3 * SIZE].as_chunks().0;
            let [a, b, c] = *slot.write([decode(numbers[0]), decode(numbers[1]), decode(numbers[2])]);
            is_sound &=
                is_valid(a) & is_valid(b) & is_valid(c) & length.is_none_or(|offset| record[offset] == 3);
        }
        is_sound
    }
}
