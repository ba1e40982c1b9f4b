//! Vertices and triangles as a file lists them.

use std::sync::Arc;

use msino_geometry::Surface;

use crate::columns::{VERTEX, XYZ};
use crate::table::{Column, Layout};
use crate::{Error, Hemisphere, Result, Table};

/// Vertex properties that describe how a surface looks, and so are values only on request.
const APPEARANCE: [&str; 12] =
    ["nx", "ny", "nz", "red", "green", "blue", "alpha", "s", "t", "texture_u", "texture_v", "flags"];

#[derive(Default)]
pub(crate) struct Geometry {
    pub vertices: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
    pub hemisphere: Option<Hemisphere>,
    /// Further named numbers at each vertex.
    pub properties: Vec<(String, Vec<f64>)>,
}

impl Geometry {
    pub fn push_vertex(&mut self, position: [f64; 3]) -> Result<()> {
        if !position.iter().all(|coordinate| coordinate.is_finite()) {
            let message = format!("vertex {} (from 0) is not finite", self.vertices.len());
            return Err(Error::value(message));
        }
        self.vertices.push(position);
        Ok(())
    }

    /// Adds a polygon as a fan about its first corner. Points and lines add nothing.
    pub fn push_polygon(&mut self, corners: &[u32]) {
        for edge in corners.windows(2).skip(1) {
            self.triangles.push([corners[0], edge[0], edge[1]]);
        }
    }

    pub fn into_surface(self) -> Result<Surface> {
        if self.vertices.is_empty() {
            return Err(Error::format("the file holds no vertices"));
        }
        Surface::new(self.vertices, self.triangles).map_err(|error| Error::value(error.to_string()))
    }

    /// A row for each vertex: `x`, `y`, `z`, and if there are properties, `vertex` and those.
    pub fn into_table(mut self) -> Result<Table> {
        let mut table = Table { hemisphere: self.hemisphere, ..Table::default() };
        for (axis, name) in XYZ.into_iter().enumerate() {
            table.push(name.to_owned(), aside(self.vertices.iter().map(|vertex| vertex[axis]).collect()));
        }
        if !self.properties.is_empty() {
            table.push(VERTEX.to_owned(), aside((0..table.len()).map(|vertex| vertex as f64).collect()));
        }
        for (name, numbers) in std::mem::take(&mut self.properties) {
            let aside = APPEARANCE.contains(&name.to_ascii_lowercase().as_str());
            table.push(name, Column { aside, ..numbers.into() });
        }
        table.check_names()?;
        table.layout = Layout::Surface(Arc::new(self.into_surface()?));
        Ok(table)
    }

    /// Gives per-vertex values their positions, and this surface if they cover it.
    pub fn locate(self, mut values: Table) -> Result<Table> {
        let count = self.vertices.len();
        if values.covers_surface && values.len() != count {
            return Err(Error::layout(format!(
                "the file has {} values for its {count} vertices",
                values.len()
            )));
        }
        let vertices = values.find(VERTEX)?.unwrap_or_default().iter();
        let vertices = vertices.map(|&vertex| vertex_index(vertex, count)).collect::<Result<Vec<_>>>()?;
        for (axis, name) in XYZ.into_iter().enumerate() {
            values.push(
                name.to_owned(),
                aside(vertices.iter().map(|&vertex| self.vertices[vertex as usize][axis]).collect()),
            );
        }
        if let Some(column) = values.position(VERTEX) {
            values.columns[column].aside = true;
        }
        if std::mem::take(&mut values.covers_surface) {
            values.layout = Layout::Surface(Arc::new(self.into_surface()?));
        }
        Ok(values)
    }
}

fn aside(numbers: Vec<f64>) -> Column {
    Column { aside: true, ..numbers.into() }
}

/// A number from a file as the index, from 0, of one of `count` vertices.
#[inline]
pub(crate) fn vertex_index(number: f64, count: usize) -> Result<u32> {
    let index = number as u32;
    if f64::from(index) != number || index as usize >= count {
        return Err(Error::value(format!(
            "there is no vertex {number}: the surface has {count}, numbered from 0"
        )));
    }
    Ok(index)
}
