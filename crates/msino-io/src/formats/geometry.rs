//! Vertices and triangles as a file lists them.

use msino_geometry::Surface;

use crate::{Error, Hemisphere, Result};

#[derive(Default)]
pub(super) struct Geometry {
    pub vertices: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
    pub hemisphere: Option<Hemisphere>,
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
