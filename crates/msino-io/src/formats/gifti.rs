//! GIFTI: XML that holds a surface, per-vertex values, or both.
//!
//! Coordinates are taken as stored; a coordinate system's matrix is not applied.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::geometry::{Geometry, vertex_index};
use super::gifti_array::Array;
use super::{Hemisphere, Parsed, Wanted, per_vertex};
use crate::columns::EXTRAPOLATED;
use crate::file::Source;
use crate::limits::{check_columns, check_expansion};
use crate::{Error, Result};

pub(super) fn parse(source: &Source, wanted: Wanted) -> Result<Parsed> {
    let (arrays, hemisphere) = read_arrays(&source.text())?;
    let mut claimed = 0usize;
    for array in &arrays {
        claimed = claimed.saturating_add(array.claimed_bytes()?);
    }
    check_expansion(source.stored_size, claimed)?;

    let named_thickness = per_vertex::names_thickness(&source.name());
    let (mut points, mut triangles, mut vertices, mut columns) = (None, None, None, Vec::new());
    for array in arrays.iter().filter(|array| !array.is_flag) {
        let decoded = array.decode(source.path)?;
        let (slot, width) = match array.attribute("Intent") {
            "NIFTI_INTENT_POINTSET" => (&mut points, 3),
            "NIFTI_INTENT_TRIANGLE" => (&mut triangles, 3),
            "NIFTI_INTENT_NODE_INDEX" => (&mut vertices, 1),
            _ => {
                let thickness = array.thickness || named_thickness;
                columns.extend(decoded.into_iter().map(|values| per_vertex::column(values, thickness)));
                check_columns(columns.len())?;
                continue;
            }
        };
        if decoded.len() != width || slot.replace(decoded).is_some() {
            let intent = array.attribute("Intent");
            return Err(Error::format(format!("expected one {intent} array, {width} wide")));
        }
    }

    let table = |columns| per_vertex::table(vertices.and_then(|mut only| only.pop()), columns);
    let parsed = match points {
        Some(points) if columns.is_empty() || wanted == Wanted::Positions => {
            Parsed::Geometry(geometry(points, triangles)?)
        }
        Some(points) => Parsed::Both(geometry(points, triangles)?, table(columns)?),
        None => Parsed::Table(table(columns)?),
    };
    Ok(parsed.on(hemisphere))
}

/// Each argument holds three columns.
fn geometry(points: Vec<Vec<f64>>, triangles: Option<Vec<Vec<f64>>>) -> Result<Geometry> {
    fn rows(columns: &[Vec<f64>]) -> impl Iterator<Item = [f64; 3]> {
        (0..columns[0].len()).map(|row| [0, 1, 2].map(|column| columns[column][row]))
    }
    let mut geometry = Geometry::default();
    rows(&points).try_for_each(|position| geometry.push_vertex(position))?;
    for corners in triangles.iter().flat_map(|columns| rows(columns)) {
        let [a, b, c] = corners.map(|index| vertex_index(index, geometry.vertices.len()));
        geometry.triangles.push([a?, b?, c?]);
    }
    Ok(geometry)
}

fn damaged(error: impl std::fmt::Display) -> Error {
    let detail: String = error.to_string().chars().take(200).collect();
    Error::format(format!("the XML is damaged ({detail})"))
}

fn read_arrays(text: &str) -> Result<(Vec<Array>, Option<Hemisphere>)> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut arrays, mut array, mut hemisphere) = (Vec::new(), Array::default(), None);
    // The text of the innermost element, and the name of the latest metadata entry.
    let (mut content, mut key) = (String::new(), String::new());
    let mut all_thickness = false;
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => {
                content.clear();
                if tag.local_name().as_ref() == "DataArray" {
                    // Metadata outside an array is of the whole file.
                    all_thickness |= array.thickness;
                    array = Array { thickness: all_thickness, ..start_array(&tag)? };
                }
            }
            Event::Text(text) => content.push_str(&text),
            Event::CData(text) => content.push_str(&text),
            Event::End(tag) => match tag.local_name().as_ref() {
                "Name" => key = content.trim().to_owned(),
                "Value" if key == "Name" || key == "ShapeDataType" => {
                    array.thickness |= per_vertex::names_thickness(&content);
                    array.is_flag |= content.trim() == EXTRAPOLATED;
                }
                "Value" if key == "AnatomicalStructurePrimary" => {
                    hemisphere = Hemisphere::named_by(content.trim())
                }
                "Data" => array.data = std::mem::take(&mut content),
                "DataArray" => {
                    arrays.push(std::mem::take(&mut array));
                    check_columns(arrays.len())?;
                }
                "GIFTI" => return Ok((arrays, hemisphere)),
                _ => {}
            },
            Event::Eof => {
                return Err(Error::format("the file is cut short or is not GIFTI: `</GIFTI>` is missing"));
            }
            _ => {}
        }
    }
}

fn start_array(tag: &BytesStart) -> Result<Array> {
    let mut array = Array::default();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(damaged)?;
        let value = quick_xml::escape::unescape(&attribute.value).map_err(damaged)?;
        array.attributes.insert(attribute.key.0.to_owned(), value.trim().to_owned());
    }
    Ok(array)
}
