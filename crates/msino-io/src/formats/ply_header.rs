//! The header of a PLY file, which declares its elements and their properties.

use super::Wanted;
use super::binary::{Endian, Scalar};
use super::text::next;
use crate::error::quoted;
use crate::limits::{check_columns, check_count};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Header {
    /// `None` for text.
    pub endian: Option<Endian>,
    pub elements: Vec<Element>,
    /// The header's size.
    pub bytes: usize,
    pub lines: usize,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub(super) struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// The type of the length, if this is a list.
    pub length: Option<Scalar>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut header = Self::default();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            header.bytes += line.len();
            header.lines += 1;
            let line = String::from_utf8_lossy(line);
            match line.trim_start_matches('\u{feff}').trim() {
                "ply" => {}
                _ if header.lines == 1 => {
                    return Err(Error::format("a PLY file starts with the line `ply`"));
                }
                "end_header" => return Ok(header),
                line => header.declare(line).map_err(|error| error.at_line(header.lines))?,
            }
        }
        Err(Error::format("the file is cut short: `end_header` is missing"))
    }

    fn declare(&mut self, line: &str) -> Result<()> {
        let words: Vec<_> = line.split_ascii_whitespace().take(6).collect();
        let unknown = || Error::format(format!("{} is not a PLY declaration", quoted(line)));
        let (length, scalar, name) = match words[..] {
            ["property", "list", length, scalar, name] => (Some(length), scalar, name),
            ["property", scalar, name] => (None, scalar, name),
            ["element", name, count] => {
                let count = next(&mut [count].into_iter(), "a number of elements")?;
                let count = check_count(count, &format!("{} elements", quoted(name)))?;
                self.elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
                return Ok(());
            }
            ["format", encoding, _] => {
                self.endian = match encoding {
                    "ascii" => None,
                    "binary_little_endian" => Some(Endian::Little),
                    "binary_big_endian" => Some(Endian::Big),
                    _ => return Err(unknown()),
                };
                return Ok(());
            }
            [] | ["comment" | "obj_info", ..] => return Ok(()),
            _ => return Err(unknown()),
        };
        self.elements.last_mut().ok_or_else(unknown)?.properties.push(Property {
            name: name.to_owned(),
            scalar: parse_scalar(scalar)?,
            length: length.map(parse_scalar).transpose()?,
        });
        Ok(())
    }
}

fn parse_scalar(name: &str) -> Result<Scalar> {
    Ok(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return Err(Error::format(format!("{} is not a PLY type", quoted(name)))),
    })
}

/// What a property is kept for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Coordinate(usize),
    /// Any other number at a vertex.
    Value,
    Polygon,
    Strips,
    Nothing,
}

pub(super) fn purposes(element: &Element, wanted: Wanted) -> Result<Vec<Purpose>> {
    let purpose = |name: &str, is_list| match (element.name.as_str(), name, is_list) {
        ("vertex", "x", false) => Purpose::Coordinate(0),
        ("vertex", "y", false) => Purpose::Coordinate(1),
        ("vertex", "z", false) => Purpose::Coordinate(2),
        ("vertex", _, false) if wanted == Wanted::Values => Purpose::Value,
        ("face", "vertex_indices" | "vertex_index", true) => Purpose::Polygon,
        ("tristrips", "vertex_indices" | "vertex_index", true) => Purpose::Strips,
        _ => Purpose::Nothing,
    };
    check_columns(element.properties.len())?;
    let properties = element.properties.iter();
    let purposes: Vec<_> = properties
        .map(|property| purpose(&property.name.to_ascii_lowercase(), property.length.is_some()))
        .collect();
    match element.name.as_str() {
        "vertex" if !(0..3).all(|axis| purposes.contains(&Purpose::Coordinate(axis))) => {
            Err(Error::format("the vertices need the properties `x`, `y` and `z`"))
        }
        "face" if element.count > 0 && !purposes.contains(&Purpose::Polygon) => {
            Err(Error::format("the faces need the list property `vertex_indices`"))
        }
        _ => Ok(purposes),
    }
}
