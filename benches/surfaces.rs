//! Times Laplacian assembly and eigenpairs, printing one JSON line for each workload.
//!
//! Arguments name the workloads; without any, all run. The cortex is read from the folder in
//! `MSINO_TEST_DATA`. `surface_peers.py` runs the same work in libigl and SciPy.

use std::error::Error;
use std::f64::consts::TAU;
use std::path::Path;
use std::time::{Duration, Instant};

use msino_geometry::{LaplaceOperator, Mass, Surface, TriangleMesh};
use serde_json::json;

type Outcome<T> = Result<T, Box<dyn Error>>;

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

/// Prints the best time of at least three runs and two seconds, and numbers to check the result by.
fn measure<T>(name: &str, work: impl Fn() -> Outcome<T>, summarise: impl Fn(&T) -> Vec<f64>) -> Outcome<()> {
    let before = resident_megabytes("VmRSS:");
    let check = summarise(&work()?);
    let peak = resident_megabytes("VmHWM:");
    let mut times = Vec::new();
    while times.len() < 3 || times.iter().sum::<Duration>().as_secs() < 2 {
        let start = Instant::now();
        let _result = std::hint::black_box(work()?);
        times.push(start.elapsed());
    }
    let ms = times.iter().min().map(|best| best.as_secs_f64() * 1e3);
    let line = json!({"workload": name, "peer": "msino", "ms": ms, "before_mb": before, "peak_mb": peak, "check": check});
    println!("{line}");
    Ok(())
}

/// One of Linux's figures for this process.
fn resident_megabytes(key: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 = status.split_once(key)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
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
