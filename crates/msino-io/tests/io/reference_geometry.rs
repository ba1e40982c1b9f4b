//! Operators on real meshes and a real scan, against libigl, robust_laplacian and potpourri3d.

use std::path::Path;

use msino_geometry::{HeatMethod, Mass, SparseMatrix, Surface, TriangleMesh, Triangulation};
use msino_io::{Table, read_surface};
use serde_json::Value;

use crate::support::data_folder;

fn read_mesh(path: &Path) -> TriangleMesh {
    match read_surface(path).unwrap() {
        Surface::Mesh(mesh) => mesh,
        Surface::Cloud(_) => panic!("{path:?} has no triangles"),
    }
}

/// The entries of a reference file, by the name of the data file.
fn read_entries(data: &Path, name: &str) -> serde_json::Map<String, Value> {
    let bytes = std::fs::read(data.join("reference").join(name)).unwrap();
    serde_json::from_value(serde_json::from_slice::<Value>(&bytes).unwrap()["files"].take()).unwrap()
}

/// The largest error, over the largest expected number.
fn error(found: &[f64], expected: &[f64]) -> f64 {
    assert!(found.len() == expected.len() && found.iter().all(|number| number.is_finite()));
    let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    worst / expected.iter().map(|number| number.abs()).fold(0.0, f64::max)
}

/// The largest relative error among the 20 lowest eigenvalues above zero. Zeros must be exact.
fn spectrum_error(reference: &Value, solve: impl Fn(usize) -> Vec<f64>) -> f64 {
    let zeros = reference["zero_eigenvalues"].as_u64().unwrap() as usize;
    let listed = reference.get("lowest_20_nonzero").unwrap_or(&reference["lowest_20"]);
    let mut expected: Vec<f64> = serde_json::from_value(listed.clone()).unwrap();
    expected.retain(|&value| value != 0.0);
    let found = solve(zeros + expected.len());
    assert_eq!(found[..zeros], vec![0.0; zeros]);
    let ratios: Vec<f64> = found[zeros..].iter().zip(&expected).map(|(a, b)| a / b).collect();
    error(&ratios, &vec![1.0; expected.len()])
}

#[test]
fn cotangent_operators_and_gradients_match_libigl() {
    let Some(data) = data_folder() else { return };
    for name in ["hand_lowres", "suzanne"] {
        let mesh = read_mesh(&data.join(format!("meshes/{name}.obj")));
        let reference = |suffix: &str| data.join(format!("reference/{name}_{suffix}"));
        let operator = mesh.cotangent_operator(Mass::Voronoi);

        let text = std::fs::read_to_string(reference("cotmatrix.mtx")).unwrap();
        let entry = |line: &str| {
            let numbers: Vec<f64> = line.split_whitespace().map(|word| word.parse().unwrap()).collect();
            (numbers[0] as u32 - 1, numbers[1] as u32 - 1, numbers[2])
        };
        let entries: Vec<_> = text.lines().filter(|line| !line.starts_with('%')).skip(1).map(entry).collect();
        let size = mesh.vertices().len();
        let expected = SparseMatrix::from_triplets(size, size, &entries).unwrap();
        assert!(operator.weights().row_offsets() == expected.row_offsets());
        assert!(operator.weights().column_indices() == expected.column_indices());
        assert!(error(operator.weights().values(), expected.values()) < 1e-12);

        let vertices = Table::read(reference("vertex.csv")).unwrap();
        let column = |name| vertices.column(name).unwrap();
        let barycentric = mesh.cotangent_operator(Mass::Barycentric);
        assert!(error(operator.areas(), column("mass_voronoi")) < 1e-12);
        assert!(error(barycentric.areas(), column("mass_barycentric")) < 1e-12);
        assert!(error(&operator.weights().apply(column("f")), column("L_times_f")) < 1e-12);

        let faces = Table::read(reference("face_gradient.csv")).unwrap();
        assert!(error(&mesh.face_areas(), faces.column("area").unwrap()) < 1e-12);
        let gradients = mesh.face_gradients(column("f")).unwrap();
        for (axis, name) in ["gx", "gy", "gz"].into_iter().enumerate() {
            let found: Vec<f64> = gradients.iter().map(|gradient| gradient[axis]).collect();
            assert!(error(&found, faces.column(name).unwrap()) < 1e-12);
        }
    }
}

#[test]
fn every_mesh_has_the_reference_area_components_boundary_and_spectra() {
    let Some(data) = data_folder() else { return };
    let facts = read_entries(&data, "facts.json");
    let mut spectra = read_entries(&data, "eigenvalues.json");
    spectra.retain(|_, reference| reference.get("robust_tufted").is_some());
    assert!(spectra.len() >= 12);
    for (name, reference) in spectra {
        let mesh = read_mesh(&data.join(&name));
        for (key, mass) in [("cotan_voronoi", Mass::Voronoi), ("cotan_barycentric", Mass::Barycentric)] {
            let solve = |count| mesh.cotangent_operator(mass).eigenpairs(count).unwrap().values;
            let error = spectrum_error(&reference[key], solve);
            assert!(error < 1e-10, "{name}: {key} is off by {error:e}");
        }
        let surface = Surface::Mesh(mesh);
        let error =
            spectrum_error(&reference["robust_tufted"], |count| surface.eigenpairs(count).unwrap().values);
        // The plate has many ties between two diagonals, and the choice moves the areas.
        let tolerance = if name.contains("plate_holes") { 1e-4 } else { 1e-10 };
        assert!(error < tolerance, "{name}: robust_tufted is off by {error:e}");

        let fact = |key: &str| facts[&name][key].as_f64().unwrap();
        assert!((surface.area() / fact("area") - 1.0).abs() < 1e-12, "{name}");
        assert_eq!(surface.components() as f64, fact("components"), "{name}");
        // The boundaries are simple loops, with as many vertices as edges.
        let boundary = (0..surface.vertices().len()).filter(|&vertex| surface.is_boundary(vertex));
        assert_eq!(boundary.count() as f64, fact("boundary_edges"), "{name}");
    }
}

#[test]
fn a_depth_scan_has_about_the_reference_spectrum_wherever_it_lies() {
    let Some(data) = data_folder() else { return };
    let name = "meshes/milk_carton_points.ply";
    let scan = read_surface(data.join(name)).unwrap();
    let values = scan.eigenpairs(20).unwrap().values;
    let spectra = read_entries(&data, "eigenvalues.json");
    // The methods differ, and the two reference settings are themselves a few percent apart.
    for key in ["robust_point_cloud_k15", "robust_point_cloud_k30"] {
        let reference = &spectra[name][key];
        assert!(spectrum_error(reference, |_| values.clone()) < 0.1);
        assert!((scan.area() / reference["total_mass"].as_f64().unwrap() - 1.0).abs() < 0.1);
    }
    let twice = scan.vertices().iter().chain(scan.vertices());
    let on_a_map = twice.map(|&[x, y, z]| [x + 6.9e5, y + 5.3e6, z]).collect();
    let moved = Surface::new(on_a_map, vec![]).unwrap().eigenpairs(20).unwrap().values;
    assert!(error(&moved, &values) < 1e-7);
}

#[test]
fn a_cortex_without_its_triangles_keeps_its_spectrum() {
    let Some(data) = data_folder() else { return };
    let spectra = read_entries(&data, "eigenvalues.json");
    for name in ["cortex/sphere_left.gii.gz", "cortex/infl_left.gii.gz"] {
        let cloud = Surface::new(read_mesh(&data.join(name)).vertices().to_vec(), vec![]).unwrap();
        let solve = |count| cloud.eigenpairs(count).unwrap().values;
        assert!(spectrum_error(&spectra[name]["cotan_voronoi"], solve) < 0.01, "{name}");
    }
}

#[test]
fn heat_distances_match_potpourri3d_and_approach_the_exact_ones() {
    let Some(data) = data_folder() else { return };
    let mesh = read_mesh(&data.join("meshes/spot_triangulated.obj"));
    let table = Table::read(data.join("reference/spot_distance_from_vertex0.csv")).unwrap();
    let error_against = |found: &[f64], column| error(found, table.column(column).unwrap());
    for (triangulation, column) in [
        (Triangulation::Given, "heat_potpourri3d_plain"),
        (Triangulation::Delaunay, "heat_potpourri3d_robust"),
    ] {
        let found = HeatMethod::new(&mesh, triangulation).unwrap().distances(&[0]).unwrap();
        // The reference adds 1e-6 to its Poisson matrix's diagonal, which moves it by about 1e-4.
        assert!(error_against(&found, column) < 2e-4);
        assert!(error_against(&found, "heat_libigl") < 0.02);
        assert!(error_against(&found, "exact_libigl") < 0.05);
    }
}
