//! The usual binary PLY file, whose records have fixed sizes and are read in parallel.

use rayon::prelude::*;

use super::binary::{Bytes, Endian, Scalar};
use super::geometry::{Geometry, vertex_index};
use super::ply_header::{Element, Header, Purpose, purposes};
use crate::memory;

/// An element's records, if every list in them has three entries.
struct Records<'a> {
    bytes: &'a [u8],
    endian: Endian,
    size: usize,
    /// The offset and type of each of the three numbers wanted.
    fields: [(usize, Scalar); 3],
    /// The offset and type of each list's length.
    lengths: Vec<(usize, Scalar)>,
}

/// `None` unless the file is vertices and then triangles, and is sound.
pub(super) fn read(header: &Header, mut bytes: Bytes) -> Option<Geometry> {
    let (vertices, faces) = match &header.elements[..] {
        [vertices] if vertices.name == "vertex" => (vertices, None),
        [vertices, faces] if vertices.name == "vertex" && faces.name == "face" => (vertices, Some(faces)),
        _ => return None,
    };
    let finite = |number: f64| number.is_finite().then_some(number);
    let vertices = Records::take(vertices, &mut bytes)?.read(finite)?;
    let triangles = match faces.filter(|faces| faces.count > 0) {
        Some(faces) => {
            Records::take(faces, &mut bytes)?.read(|number| vertex_index(number, vertices.len()).ok())?
        }
        None => Vec::new(),
    };
    Some(Geometry { vertices, triangles, hemisphere: None })
}

impl<'a> Records<'a> {
    fn take(element: &Element, bytes: &mut Bytes<'a>) -> Option<Self> {
        let (mut size, mut fields, mut lengths) = (0, [(0, Scalar::U8); 3], Vec::new());
        for (property, purpose) in element.properties.iter().zip(purposes(element).ok()?) {
            let scalar = property.scalar;
            if let Some(length) = property.length {
                lengths.push((size, length));
                size += length.size();
            }
            match purpose {
                Purpose::Coordinate(axis) => fields[axis] = (size, scalar),
                Purpose::Polygon => fields = [0, 1, 2].map(|corner| (size + corner * scalar.size(), scalar)),
                Purpose::Strips | Purpose::Nothing => {}
            }
            size += scalar.size() * if property.length.is_some() { 3 } else { 1 };
        }
        let (records, rest) = bytes.rest.split_at_checked(size.checked_mul(element.count)?)?;
        bytes.rest = rest;
        Some(Self { bytes: records, endian: bytes.endian, size, fields, lengths })
    }

    #[inline(always)]
    fn number(&self, record: &[u8], (offset, scalar): (usize, Scalar)) -> Option<f64> {
        Bytes { rest: &record[offset..], endian: self.endian }.number(scalar).ok()
    }

    fn read<T: Copy + Default + Send>(
        &self,
        convert: impl Fn(f64) -> Option<T> + Sync,
    ) -> Option<Vec<[T; 3]>> {
        let records = self.bytes.par_chunks_exact(self.size);
        let mut triples = Vec::new();
        memory::reserve(&mut triples, records.len()).ok()?;
        triples.resize(records.len(), [T::default(); 3]);
        triples.par_iter_mut().zip(records).try_for_each(|(triple, record)| {
            for &field in &self.lengths {
                self.number(record, field).filter(|&length| length == 3.0)?;
            }
            for (slot, field) in triple.iter_mut().zip(self.fields) {
                *slot = convert(self.number(record, field)?)?;
            }
            Some(())
        })?;
        Some(triples)
    }
}
