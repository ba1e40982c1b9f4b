//! Times Laplacian assembly and eigenpairs, printing one JSON line for each workload.
//!
//! Arguments name the workloads; without any, all run. The cortex is read from the folder in
//! `MSINO_TEST_DATA`. `surface_peers.py` runs the same work in libigl and SciPy.

mod measuring;

use std::f64::consts::TAU;
use std::path::Path;

use measuring::{Outcome, measure};
use msino_geometry::{LaplaceOperator, Mass, Surface, TriangleMesh};

const WORKLOADS: [&str; 5] =
    ["cotangent-10k", "cotangent-1m", "delaunay-10k", "delaunay-1m", "eigenpairs-cortex"];

fn main() -> Outcome<()> {
    let mut workloads: Vec<String> = std::env::args().skip(1).filter(|name| name != "--bench").collect();
    if workloads.is_empty() {
        workloads = WORKLOADS.map(String::from).into();
    }
    for name in &workloads {
        match name.as_str() {
            "cotangent-10k" => assembly(name, 100, TriangleMesh::cotangent_operator),
            "cotangent-1m" => assembly(name, 1000, TriangleMesh::cotangent_operator),
            "delaunay-10k" => assembly(name, 100, TriangleMesh::delaunay_operator),
            "delaunay-1m" => assembly(name, 1000, TriangleMesh::delaunay_operator),
            "eigenpairs-cortex" => eigenpairs(name),
            _ => Err(format!("the workloads are {}", WORKLOADS.join(", ")).into()),
        }?;
    }
    Ok(())
}

/// From raw arrays to weights and areas. Copying and checking the arrays is timed too.
fn assembly(name: &str, side: u32, build: fn(&TriangleMesh, Mass) -> LaplaceOperator) -> Outcome<()> {
    let (vertices, triangles) = doughnut(side);
    let work = || Ok(build(&TriangleMesh::new(vertices.clone(), triangles.clone())?, Mass::Voronoi));
    measure(name, work, |operator| {
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum();
        vec![squares(operator.weights().values()), squares(operator.areas())]
    })
}

fn eigenpairs(name: &str) -> Outcome<()> {
    let Some(folder) = std::env::var_os("MSINO_TEST_DATA") else {
        eprintln!("{name} is skipped: MSINO_TEST_DATA is not set");
        return Ok(());
    };
    let Surface::Mesh(cortex) = msino_io::read_surface(Path::new(&folder).join("cortex/pial_left.gii.gz"))?
    else {
        return Err("the cortex has no triangles".into());
    };
    let operator = cortex.cotangent_operator(Mass::Voronoi);
    measure(name, || Ok(operator.eigenpairs(128)?), |pairs| pairs.values[1..].to_vec())
}

/// A doughnut of side² vertices, each nudged off its grid so that many edges are not Delaunay.
fn doughnut(side: u32) -> (Vec<[f64; 3]>, Vec<[u32; 3]>) {
    let vertex = |index: u32| {
        let angle = |step: u32, rate: f64| {
            (f64::from(step) + 0.2 * (rate * f64::from(index)).sin()) * TAU / f64::from(side)
        };
        let (around, across) = (angle(index / side, 1.7), angle(index % side, 2.3));
        let radius = 2.0 + across.cos();
        [radius * around.cos(), radius * around.sin(), across.sin()]
    };
    let cell = |index: u32| {
        let at = |row, column| (index / side + row) % side * side + (index + column) % side;
        [[index, at(1, 0), at(1, 1)], [index, at(1, 1), at(0, 1)]]
    };
    ((0..side * side).map(vertex).collect(), (0..side * side).flat_map(cell).collect())
}
