//! Whether a table's `vertex` column agrees with its own `x`, `y`, `z`.

use msino_geometry::Surface;

use super::chart::length;
use crate::{Error, Result, Table};

/// How many rows are looked at.
const CHECKED_ROWS: usize = 32;
/// A position is at a vertex within this share of a mean edge, and of the way to the vertex that is named.
const AT_VERTEX: f64 = 0.1;

/// Refuses positions that are mostly those of other vertices. Positions that are at no vertex prove
/// nothing: they may be of the same vertices on another surface, such as an inflated one.
pub(super) fn check(table: &Table, vertex: usize, position: &[usize], surface: &Surface) -> Result<()> {
    let (vertices, edge) = (surface.vertices(), surface.mean_edge_length());
    let cell = |column: usize, row: usize| table.columns[column].numbers[row];
    let other_vertex = |row: usize| {
        let given = [0, 1, 2].map(|axis| cell(position[axis], row));
        let distance = |to: &[f64; 3]| length(to.iter().zip(given).map(|(a, b)| a - b));
        let named = distance(vertices.get(cell(vertex, row) as usize)?);
        let near = AT_VERTEX * edge.min(named);
        vertices.iter().position(|other| distance(other) < near).map(|other| (row, other))
    };
    let rows = (0..table.len()).step_by(table.len().div_ceil(CHECKED_ROWS).max(1));
    let others: Vec<_> = rows.clone().filter_map(other_vertex).collect();
    if 2 * others.len() <= rows.len() {
        return Ok(());
    }
    let (row, other) = others[0];
    let message = format!(
        "`vertex` is {}, but `x`, `y`, `z` are those of vertex {other}; \
         number the vertices from 0 as the surface does, or remove the column",
        cell(vertex, row)
    );
    Err(Error::layout(message).at(table.place(row)))
}
