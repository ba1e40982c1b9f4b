//! STL, text and binary. Corners at exactly equal positions are welded, in order of appearance.

use std::collections::HashMap;

use super::binary::{Bytes, Endian, Scalar, cut_short};
use super::geometry::Geometry;
use super::text::{content_lines, position};
use crate::file::Source;
use crate::limits::check_count;
use crate::{Error, Result};

const COMMENT_BYTES: usize = 80;
const FACET_BYTES: usize = 50;

#[derive(Default)]
struct Welder {
    geometry: Geometry,
    indices: HashMap<[u64; 3], u32>,
    corners: Vec<u32>,
}

impl Welder {
    fn push_corner(&mut self, position: [f64; 3]) -> Result<()> {
        let count = self.geometry.vertices.len() as u32;
        // Adding zero turns -0 into 0.
        let key = position.map(|coordinate| (coordinate + 0.0).to_bits());
        let index = *self.indices.entry(key).or_insert(count);
        if index == count {
            self.geometry.push_vertex(position)?;
        }
        self.corners.push(index);
        Ok(())
    }

    fn end_facet(&mut self) -> Result<()> {
        if self.corners.len() < 3 {
            return Err(Error::format("a facet needs three corners"));
        }
        self.geometry.push_polygon(&self.corners);
        self.corners.clear();
        Ok(())
    }
}

pub(super) fn parse(source: &Source) -> Result<Geometry> {
    // Binary files may start with "solid" too. But their facet count, within the limit, ends in
    // a byte that text does not have, or else matches the file's length.
    let count = source.bytes.get(COMMENT_BYTES..).and_then(<[u8]>::first_chunk);
    let binary = count.is_some_and(|&count| {
        let length = u32::from_le_bytes(count) as usize * FACET_BYTES + COMMENT_BYTES + 4;
        count[3] < b'\t' || !count.is_ascii() && source.bytes.contains(&0) || length == source.bytes.len()
    });
    if binary { parse_binary(&source.bytes) } else { parse_text(&source.text()) }
}

fn parse_binary(bytes: &[u8]) -> Result<Geometry> {
    let mut bytes = Bytes { rest: bytes, endian: Endian::Little };
    bytes.skip(COMMENT_BYTES)?;
    let count = check_count(bytes.count()?, "facets")?;
    if bytes.rest.len() / FACET_BYTES < count {
        return Err(cut_short());
    }
    let mut welder = Welder::default();
    for _ in 0..count {
        let _normal = bytes.triple(Scalar::F32)?;
        for _ in 0..3 {
            welder.push_corner(bytes.triple(Scalar::F32)?)?;
        }
        let _attribute = bytes.number(Scalar::U16)?;
        welder.end_facet()?;
    }
    Ok(welder.geometry)
}

fn parse_text(text: &str) -> Result<Geometry> {
    let mut welder = Welder::default();
    let mut ended = false;
    for (line, content) in content_lines(text) {
        let mut words = content.split_ascii_whitespace();
        let keyword = words.next().unwrap_or_default();
        let is = |name: &str| keyword.eq_ignore_ascii_case(name);
        let step = if is("vertex") {
            position(&mut words).and_then(|position| welder.push_corner(position))
        } else if is("endloop") {
            welder.end_facet()
        } else {
            Ok(())
        };
        step.map_err(|error| error.at_line(line))?;
        ended = is("endsolid") || ended && !is("solid") && !is("vertex");
    }
    if !ended {
        return Err(Error::format("the file is cut short or is not STL: `endsolid` is missing"));
    }
    Ok(welder.geometry)
}
