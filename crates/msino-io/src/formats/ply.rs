//! PLY meshes and clouds, as text or in either byte order.

use super::binary::{Bytes, Scalar, cut_short};
use super::geometry::{Geometry, vertex_index};
use super::ply_header::{Header, Purpose, purposes};
use super::text::next;
use super::{Wanted, ply_fixed};
use crate::{Error, Result};

pub(super) fn parse(bytes: &[u8], wanted: Wanted) -> Result<Geometry> {
    let header = Header::parse(bytes)?;
    let rest = &bytes[header.bytes..];
    if let Some(endian) = header.endian {
        let mut bytes = Bytes { rest, endian };
        let fixed = ply_fixed::read(&header, bytes, wanted);
        return fixed.map_or_else(|| read_elements(&header, wanted, |scalar| bytes.number(scalar)), Ok);
    }
    let text = String::from_utf8_lossy(rest);
    let mut lines = text.lines();
    let (mut line, mut words) = (header.lines, "".split_ascii_whitespace().peekable());
    let geometry = read_elements(&header, wanted, |scalar| {
        while words.peek().is_none() {
            words = lines.next().ok_or_else(cut_short)?.split_ascii_whitespace().peekable();
            line += 1;
        }
        Ok(scalar.round(next(&mut words, "a number")?))
    });
    let geometry = geometry.map_err(|error| error.at_line(line))?;
    let mut left_over = words.chain(lines.flat_map(str::split_ascii_whitespace));
    if left_over.next().is_some_and(|word| word.parse::<f64>().is_ok()) {
        let message =
            "the header's elements end here, but more numbers follow; check its counts and properties";
        return Err(Error::format(message).at_line(line));
    }
    Ok(geometry)
}

/// Memory grows with what is read, never with what the header claims.
fn read_elements(
    header: &Header,
    wanted: Wanted,
    mut number: impl FnMut(Scalar) -> Result<f64>,
) -> Result<Geometry> {
    let mut vertices = header.elements.iter().filter(|element| element.name == "vertex");
    let vertex_count = vertices.clone().map(|element| element.count).sum();
    // The properties of several vertex elements would not line up.
    let wanted = if vertices.nth(1).is_some() { Wanted::Positions } else { wanted };
    let mut geometry = Geometry::default();
    let mut corners = Vec::new();
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        let purposes = purposes(element, wanted)?;
        let is_vertex = element.name == "vertex";
        let values = element.properties.iter().zip(&purposes).filter(|pair| *pair.1 == Purpose::Value);
        geometry.properties.extend(values.map(|(property, _)| (property.name.clone(), Vec::new())));
        for _ in 0..element.count {
            let (mut position, mut next_value) = ([0.0; 3], 0);
            for (property, &purpose) in element.properties.iter().zip(&purposes) {
                let length = property.length.map_or(Ok(1.0), &mut number)?;
                if length < 0.0 || length.fract() != 0.0 {
                    return Err(Error::format(format!("{length} is not the length of a list")));
                }
                corners.clear();
                for _ in 0..length as usize {
                    let value = number(property.scalar)?;
                    match purpose {
                        Purpose::Coordinate(axis) => position[axis] = value,
                        Purpose::Value => {
                            geometry.properties[next_value].1.push(value);
                            next_value += 1;
                        }
                        Purpose::Strips if value == -1.0 => corners.clear(),
                        Purpose::Strips => {
                            corners.push(vertex_index(value, vertex_count)?);
                            geometry.triangles.extend(last_in_strip(&corners));
                        }
                        Purpose::Polygon => corners.push(vertex_index(value, vertex_count)?),
                        Purpose::Nothing => {}
                    }
                }
                if purpose == Purpose::Polygon {
                    geometry.push_polygon(&corners);
                }
            }
            if is_vertex {
                geometry.push_vertex(position)?;
            }
        }
    }
    Ok(geometry)
}

/// Every other triangle of a strip is turned over; repeated corners only join strips.
fn last_in_strip(strip: &[u32]) -> Option<[u32; 3]> {
    let &[a, b, c] = strip.last_chunk()?;
    let triangle = if strip.len() % 2 == 1 { [a, b, c] } else { [b, a, c] };
    (a != b && b != c && a != c).then_some(triangle)
}
