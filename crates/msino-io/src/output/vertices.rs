//! The points of a prediction as a mesh or cloud in space.

use std::sync::Arc;

use msino_geometry::{Domain, Embedding, Surface};

use crate::columns::{Chart, Site, TRANSLATION, VERTEX, leading};
use crate::table::Layout;
use crate::{Error, Result, Table};

#[derive(Debug)]
pub(super) enum Vertices {
    /// All the vertices of a surface, in order.
    Surface(Arc<Surface>),
    Loose(Vec<[f64; 3]>),
}

impl Vertices {
    /// `columns` are the chart's.
    pub fn new(points: &Table, chart: &Chart, columns: &[&[f64]]) -> Result<Self> {
        if let Layout::Surface(surface) = &points.layout {
            return Ok(Self::Surface(surface.clone()));
        }
        let by_vertex = chart.domain.surface().filter(|_| chart.names[0].eq_ignore_ascii_case(VERTEX));
        let is_every_vertex = |surface: &&Arc<Surface>| {
            columns[0].iter().copied().eq((0..surface.vertices().len()).map(|vertex| vertex as f64))
        };
        if let Some(surface) = by_vertex.filter(is_every_vertex) {
            return Ok(Self::Surface(surface.clone()));
        }
        let mut site = Site::default();
        let position = |row: usize| {
            let located = chart.locate(columns.iter().map(|column| column[row]), &mut site);
            located.map_err(|error| points.blame(error.at(points.place(row))))?;
            position(chart, &site)
        };
        (0..points.len()).map(position).collect::<Result<_>>().map(Self::Loose)
    }

    /// Formats without positions would put loose points on the wrong vertices.
    pub fn of_whole_surface(self) -> Result<Self> {
        match self {
            Self::Surface(_) => Ok(self),
            Self::Loose(_) => Err(Error::layout(
                "this format holds a value for every vertex of a surface, so give a mesh file as the points",
            )),
        }
    }

    pub fn positions(&self) -> &[[f64; 3]] {
        match self {
            Self::Surface(surface) => surface.vertices(),
            Self::Loose(positions) => positions,
        }
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        match self {
            Self::Surface(surface) => surface.triangles(),
            Self::Loose(_) => &[],
        }
    }
}

fn position(chart: &Chart, Site { given, point }: &Site) -> Result<[f64; 3]> {
    let space = chart.domain.space();
    let width = given.len() - usize::from(matches!(chart.domain, Domain::WithTime(_)));
    Ok(match (space, &given[..width]) {
        (Domain::Surface(surface), &[vertex]) => surface.vertices()[vertex as usize],
        (Domain::Sphere(sphere), [_, _]) if sphere.point_length() == 3 => {
            leading(point).map(|part| part * sphere.radius())
        }
        (Domain::Se3(_), given) => leading(&given[width - TRANSLATION.len()..]),
        (_, given) if width <= 3 => [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(0.0)),
        _ => {
            return Err(Error::layout(format!(
                "points of {} have no place in space; write .csv, .npy or .nc",
                space.name()
            )));
        }
    })
}
