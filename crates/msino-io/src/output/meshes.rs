//! Meshes and clouds with values at their vertices, as binary PLY and legacy VTK.

use std::io::{self, Write};

use super::Named;
use super::vertices::Vertices;
use crate::columns::{XYZ, free_name};

const VTK_VERTEX: u32 = 1;
const VTK_TRIANGLE: u32 = 5;

/// Both headers take a name as one word of ASCII.
fn word(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_graphic() || letter == '%', "_")
}

pub(super) fn write_ply(out: &mut dyn Write, vertices: &Vertices, columns: &[Named]) -> io::Result<()> {
    let (positions, triangles) = (vertices.positions(), vertices.triangles());
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", positions.len())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z")?;
    for (name, _) in columns {
        let is_taken = |name: &str| XYZ.iter().any(|axis| name.eq_ignore_ascii_case(axis));
        writeln!(out, "property double {}", word(&free_name(name, is_taken)))?;
    }
    if !triangles.is_empty() {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", triangles.len())?;
    }
    writeln!(out, "end_header")?;
    for (vertex, position) in positions.iter().enumerate() {
        let mut numbers = position.iter().chain(columns.iter().map(|(_, numbers)| &numbers[vertex]));
        numbers.try_for_each(|number| out.write_all(&number.to_le_bytes()))?;
    }
    triangles.iter().try_for_each(|triangle| {
        out.write_all(&[3])?;
        out.write_all(triangle.map(u32::to_le_bytes).as_flattened())
    })
}

/// An unstructured grid, which more programs read than polygonal data. Its numbers are big-endian.
pub(super) fn write_vtk(out: &mut dyn Write, vertices: &Vertices, columns: &[Named]) -> io::Result<()> {
    let (positions, triangles) = (vertices.positions(), vertices.triangles());
    let reals = |out: &mut dyn Write, numbers: &[f64]| {
        numbers.iter().try_for_each(|number| out.write_all(&number.to_be_bytes()))
    };
    writeln!(out, "# vtk DataFile Version 3.0\nmsino predictions\nBINARY\nDATASET UNSTRUCTURED_GRID")?;
    writeln!(out, "POINTS {} double", positions.len())?;
    reals(out, positions.as_flattened())?;

    let loose: Vec<u32> = (0..positions.len() as u32).filter(|_| triangles.is_empty()).collect();
    let (corners, size, kind) = if triangles.is_empty() {
        (&loose[..], 1, VTK_VERTEX)
    } else {
        (triangles.as_flattened(), 3, VTK_TRIANGLE)
    };
    let cells = corners.len() / size;
    writeln!(out, "\nCELLS {cells} {}", cells + corners.len())?;
    for cell in corners.chunks(size) {
        [size as u32].iter().chain(cell).try_for_each(|number| out.write_all(&number.to_be_bytes()))?;
    }
    writeln!(out, "\nCELL_TYPES {cells}")?;
    out.write_all(&kind.to_be_bytes().repeat(cells))?;

    write!(out, "\nPOINT_DATA {}", positions.len())?;
    for (name, numbers) in columns {
        writeln!(out, "\nSCALARS {} double 1\nLOOKUP_TABLE default", word(name))?;
        reals(out, numbers)?;
    }
    writeln!(out)
}
