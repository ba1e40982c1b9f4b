//! Wavefront OBJ. A vertex is a `v` line: texture coordinates and normals never split it.

use super::geometry::Geometry;
use super::text::{content_lines, next, position};
use crate::{Error, Result};

#[derive(Default)]
struct Parser {
    geometry: Geometry,
    corners: Vec<u32>,
    /// The highest vertex number that a face names, and its line. A face may precede its vertices.
    highest: (u32, usize),
}

pub(super) fn parse(text: &str) -> Result<Geometry> {
    let mut parser = Parser::default();
    let mut continued = String::new();
    for (line, content) in content_lines(text) {
        if let Some(start) = content.strip_suffix('\\') {
            continued.extend([start, " "]);
            continue;
        }
        let statement = if continued.is_empty() {
            content
        } else {
            continued.push_str(content);
            &continued
        };
        parser.statement(statement, line).map_err(|error| error.at_line(line))?;
        continued.clear();
    }
    if !continued.is_empty() {
        return Err(Error::format("the file ends in the middle of a continued line"));
    }
    let ((highest, line), count) = (parser.highest, parser.geometry.vertices.len());
    if highest as usize > count {
        return Err(no_vertex(highest.into(), count).at_line(line));
    }
    Ok(parser.geometry)
}

impl Parser {
    fn statement(&mut self, statement: &str, line: usize) -> Result<()> {
        let mut words = statement.split_ascii_whitespace();
        match words.next() {
            Some("v") => self.geometry.push_vertex(position(&mut words)?),
            Some("f" | "fo") => self.face(words, line),
            Some("surf") => Err(Error::format("free-form surfaces are not read; export polygons")),
            _ => Ok(()),
        }
    }

    fn face<'a>(&mut self, corners: impl Iterator<Item = &'a str>, line: usize) -> Result<()> {
        let count = self.geometry.vertices.len();
        self.corners.clear();
        for corner in corners {
            let given: i64 = next(&mut corner.split('/'), "a vertex number")?;
            // A negative number counts back from the latest vertex.
            let number = if given < 0 { given + count as i64 + 1 } else { given };
            let number = u32::try_from(number).ok().filter(|&number| number > 0);
            let number = number.ok_or_else(|| no_vertex(given, count))?;
            if number > self.highest.0 {
                self.highest = (number, line);
            }
            self.corners.push(number - 1);
        }
        if self.corners.len() < 3 {
            return Err(Error::format("a face needs at least three corners"));
        }
        self.geometry.push_polygon(&self.corners);
        Ok(())
    }
}

fn no_vertex(number: i64, count: usize) -> Error {
    Error::value(format!("a face names vertex {number}, but there are {count}, numbered from 1"))
}
