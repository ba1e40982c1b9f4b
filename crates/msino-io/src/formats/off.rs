//! Geomview's text OFF, with or without colours, normals and texture coordinates.

use super::binary::cut_short;
use super::geometry::{Geometry, vertex_index};
use super::text::{content_lines, next, position};
use crate::error::quoted;
use crate::limits::check_count;
use crate::{Error, Result};

pub(super) fn parse(text: &str) -> Result<Geometry> {
    let mut lines = content_lines(text);
    let mut next_line = || lines.next().ok_or_else(cut_short);
    // The keyword is optional, and the counts may share its line.
    let (mut line, mut counts) = next_line()?;
    if let Some((prefix, rest)) = counts.split_once("OFF") {
        if prefix.contains(|letter| !"STCN".contains(letter)) || rest.contains("BINARY") {
            let message = format!("{} is not read, only text OFF in three dimensions", quoted(counts));
            return Err(Error::format(message).at_line(line));
        }
        (line, counts) = if rest.is_empty() { next_line()? } else { (line, rest) };
    }
    let (vertex_count, face_count) = parse_counts(counts).map_err(|error| error.at_line(line))?;

    let mut geometry = Geometry::default();
    for _ in 0..vertex_count {
        let (line, content) = next_line()?;
        position(&mut content.split_ascii_whitespace())
            .and_then(|position| geometry.push_vertex(position))
            .map_err(|error| error.at_line(line))?;
    }
    let mut corners = Vec::new();
    for _ in 0..face_count {
        let (line, content) = next_line()?;
        parse_face(content, vertex_count, &mut corners).map_err(|error| error.at_line(line))?;
        geometry.push_polygon(&corners);
    }
    Ok(geometry)
}

fn parse_counts(content: &str) -> Result<(usize, usize)> {
    let mut words = content.split_ascii_whitespace();
    let vertices = check_count(next(&mut words, "the number of vertices")?, "vertices")?;
    let faces = check_count(next(&mut words, "the number of faces")?, "faces")?;
    Ok((vertices, faces))
}

/// Whatever follows the corners is a colour.
fn parse_face(content: &str, vertex_count: usize, corners: &mut Vec<u32>) -> Result<()> {
    let mut words = content.split_ascii_whitespace();
    corners.clear();
    for _ in 0..next::<usize>(&mut words, "a number of corners")? {
        corners.push(vertex_index(next(&mut words, "a vertex number")?, vertex_count)?);
    }
    Ok(())
}
