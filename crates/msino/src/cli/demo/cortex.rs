//! A thickness on a folded surface.

use std::{
    array::from_fn,
    io::{self, Write},
};

use anyhow::Result;
use msino::{Table, geometry::TriangleMesh};

use super::{partials, table};

pub const DESCRIPTION: &str = "Generated data, not a measurement: a thickness in millimetres, with its gradient, \
    on a folded surface of 2562 vertices. It is greater on ridges than in furrows, and varies from region to region.";
/// The half axes of the unfolded ellipsoid, in millimetres.
const HALF_AXES: [f64; 3] = [42.0, 80.0, 56.0];
/// How far ridges rise and furrows sink, as a share of the half axes.
const RELIEF: f64 = 0.1;
const WAVES: u32 = 16;
/// Radians of a wave for each radian of the sphere.
const FREQUENCY: f64 = 12.0;

/// From −1 in a furrow to 1 on a ridge: plane waves of one length, whose directions lie on a spiral.
fn fold([x, y, z]: [f64; 3]) -> f64 {
    let waves = (0..WAVES).map(f64::from).map(|index| {
        let (height, (sin, cos)) = ((index + 0.5) / f64::from(WAVES), (2.4 * index).sin_cos());
        let along = (1.0 - height * height).sqrt() * (x * cos + y * sin) + z * height;
        (FREQUENCY * along + index * index).sin()
    });
    (waves.sum::<f64>() / f64::from(WAVES).sqrt()).tanh()
}

fn thickness(position: [f64; 3]) -> f64 {
    let scaled: [f64; 3] = from_fn(|axis| position[axis] / HALF_AXES[axis]);
    let radius = scaled[0].hypot(scaled[1]).hypot(scaled[2]);
    let [x, y, z] = scaled.map(|number| number / radius);
    let regions = 0.3 * (6.0 * y + 2.0 * z).sin() * (5.0 * z - 3.0 * x).cos() + 0.3 * y;
    2.5 + 0.5 * ((radius - 1.0) / RELIEF).tanh() + regions
}

pub fn generate() -> Result<(TriangleMesh, Table)> {
    let sphere = TriangleMesh::icosphere(4);
    let folded = |&direction: &[f64; 3]| {
        from_fn(|axis| HALF_AXES[axis] * direction[axis] * (1.0 + RELIEF * fold(direction)))
    };
    let mesh =
        TriangleMesh::new(sphere.vertices().iter().map(folded).collect(), sphere.triangles().to_vec())?;
    let rows = mesh.vertices().iter().enumerate().map(|(vertex, &position)| {
        let [x, y, z] = partials(thickness, position);
        [vertex as f64, thickness(position), x, y, z]
    });
    let table = table(
        ["vertex", "thickness", "dthickness_dx", "dthickness_dy", "dthickness_dz"],
        &Vec::from_iter(rows),
    )?;
    Ok((mesh, table))
}

/// Writes the mesh as OBJ.
pub fn write_mesh(mesh: &TriangleMesh, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "# {DESCRIPTION}")?;
    mesh.vertices().iter().try_for_each(|[x, y, z]| writeln!(file, "v {x} {y} {z}"))?;
    mesh.triangles().iter().try_for_each(|[a, b, c]| writeln!(file, "f {} {} {}", a + 1, b + 1, c + 1))
}
