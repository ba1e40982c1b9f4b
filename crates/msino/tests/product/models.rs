//! Saving and loading, on each device.

use std::{fs, sync::Arc};

use msino::{
    Derivatives, Domain, EncodingChoice, Field, Fitter, Processor, Samples, Settings,
    geometry::{Surface, TriangleMesh},
};

use crate::support::*;

fn reloaded(field: &Field) -> (Field, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    field.save(&path).unwrap();
    (Field::load(folder.path()).unwrap(), fs::read(path).unwrap())
}

fn mesh_samples(with_time: bool) -> Samples {
    let surface = Arc::new(Surface::Mesh(TriangleMesh::icosphere(2)));
    let point = |vertex: usize| {
        surface.vertex_point(vertex).to_array().into_iter().chain(with_time.then_some(vertex as f64))
    };
    let (points, values) =
        ((0..162).flat_map(point).collect(), surface.vertices().iter().map(|position| position[0]).collect());
    let domain = Domain::Surface(surface);
    Samples::new(if with_time { Domain::WithTime(Box::new(domain)) } else { domain }, points, values).unwrap()
}

#[test]
fn every_kind_of_model_reloads_to_the_same_predictions() {
    for (samples, encoding) in [
        (saddle(7.0).samples(100, 0), EncodingChoice::Harmonics(3)),
        (Truth { domain: Domain::So3, function: |p| p[0] }.samples(100, 0), EncodingChoice::Fourier(5)),
        (mesh_samples(false), EncodingChoice::None),
        (mesh_samples(true), EncodingChoice::Eigenfunctions(9)),
    ] {
        let field =
            msino::fit(&samples, &Settings { encoding: Some(encoding), networks: Some(2), ..quick(20) })
                .unwrap()
                .field;
        let (loaded, bytes) = reloaded(&field);
        let [before, after] =
            [&field, &loaded].map(|field| field.predict(&samples.points, Derivatives::LAPLACIAN).unwrap());
        assert_eq!(before, after);
        assert_eq!(reloaded(&loaded).1, bytes);
    }
}

#[test]
fn a_gpu_trains_repeatably_and_models_move_between_devices() {
    let Some(gpu) = gpu() else { return };
    let (truth, settings) = (
        saddle(1.0),
        Settings { width: Some(16), depth: Some(2), batch: Some(64), beta: Some(1e-6), ..quick(60) },
    );
    let samples = truth.samples(200, 0);
    let [on_gpu, again, on_cpu] = [gpu.clone(), gpu.clone(), Processor::cpu()]
        .map(|processor| Fitter::new(&samples, &settings).on(processor).run(|_| {}).unwrap().field);
    assert_eq!(reloaded(&on_gpu).1, reloaded(&again).1);
    assert!(truth.error(&on_gpu) < 1.5 * truth.error(&on_cpu) && truth.error(&on_gpu) < 0.2);
    for (field, other) in [(on_gpu, Processor::cpu()), (on_cpu, gpu)] {
        let moved = reloaded(&field).0.to_device(&other.device);
        let [here, there] =
            [field, moved].map(|field| field.predict(&samples.points, Derivatives::LAPLACIAN).unwrap());
        assert_close(&there.values, &here.values, 1e-5, "values");
        assert_close(&there.gradients.unwrap(), &here.gradients.unwrap(), 1e-5, "gradients");
        assert_close(&there.laplacians.unwrap(), &here.laplacians.unwrap(), 1e-5, "Laplacians");
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused_by_name() {
    let (_, bytes) = reloaded(&msino::fit(&mesh_samples(false), &quick(10)).unwrap().field);
    let replaced = |from: &str, to: &str| {
        let at = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&bytes[..at], to.as_bytes(), &bytes[at + to.len()..]].concat()
    };
    let mut flipped = bytes.clone();
    *flipped.last_mut().unwrap() ^= 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.safetensors");
    for (bytes, cause) in [
        (Vec::new(), "not a whole safetensors file"),
        (bytes[..bytes.len() - 9].to_vec(), "not a whole safetensors file"),
        (flipped, "checksum"),
        (replaced(r#"format\":1"#, r#"format\":9"#), "upgrade msino"),
        (replaced(r#"width\":32"#, r#"width\":33"#), "do not fit together"),
        (replaced("msino", "other"), "not an msino model"),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = Field::load(&path).unwrap_err().to_string();
        assert!(message.contains("broken.safetensors") && message.contains(cause), "{message}");
    }
}

/// The fixture was fitted to `assets/bumpy.csv`, and must open in every later version.
#[test]
fn a_model_of_format_one_gives_its_recorded_predictions() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let field = Field::load(format!("{folder}/format-1.safetensors")).unwrap();
    let recorded = msino::read_table(format!("{folder}/format-1.csv")).unwrap();
    let answers = field.predict_table(&recorded, Derivatives::LAPLACIAN).unwrap();
    for name in ["u", "du_dx", "du_dy", "du_dz", "laplacian_u"] {
        assert_close(answers.column(name).unwrap(), recorded.column(name).unwrap(), 1e-4, name);
    }
}

#[test]
fn malformed_points_are_refused() {
    let on_sphere = msino::fit(&saddle(1.0).samples(20, 0), &quick(10)).unwrap().field;
    let on_mesh = msino::fit(&mesh_samples(false), &quick(10)).unwrap().field;
    for (field, points) in [
        (&on_sphere, &[1.0, 0.0][..]),
        (&on_sphere, &[f64::NAN, 0.0, 0.0]),
        (&on_sphere, &[0.0; 3]),
        (&on_mesh, &[999.0, 0.0, 0.0, 1.0, 0.0, 0.0]),
    ] {
        assert!(field.predict(points, Derivatives::NONE).is_err(), "{points:?}");
    }
    assert!(on_sphere.evaluate(&saddle(2.0).samples(5, 0)).is_err());
    assert!(on_mesh.evaluate(&saddle(1.0).samples(5, 0)).is_err());
    assert!(on_sphere.predict(&[], EVERYTHING).unwrap().values.is_empty());
}

#[test]
fn a_long_prediction_keeps_each_point_in_its_row() {
    let domain = Domain::Euclidean(msino::geometry::Euclidean::new(2).unwrap());
    let truth = Truth { domain: domain.clone(), function: |p| p[0] * p[1] };
    let field = msino::fit(&truth.samples(50, 0), &quick(5)).unwrap().field;
    let mut points = random_points(&domain, 20_001, 1);
    let [all, last] =
        [&points[..], &points[40_000..]].map(|points| field.predict(points, Derivatives::LAPLACIAN).unwrap());
    assert_eq!(all.values[20_000..], last.values);
    assert_eq!(all.gradients.unwrap()[40_000..], last.gradients.unwrap());
    assert_eq!(all.laplacians.unwrap()[20_000..], last.laplacians.unwrap());

    for bad in [f64::NAN, 1e300] {
        (points[2 * 12_345], points[2 * 19_000]) = (bad, bad);
        let refusal = field.predict(&points, Derivatives::NONE).unwrap_err().to_string();
        assert!(refusal.contains("point 12345"), "{refusal}");
    }
    assert!(
        field
            .extrapolated(&[vec![0.0; 20_000], vec![f64::NAN; 2]].concat())
            .unwrap_err()
            .to_string()
            .contains("point 10000")
    );
}

#[test]
fn eigenfunctions_leave_the_derivative_in_time_alone() {
    let (samples, encoding) = (mesh_samples(true), Some(EncodingChoice::Eigenfunctions(9)));
    let field = msino::fit(&samples, &Settings { encoding, ..quick(20) }).unwrap().field;
    let length = samples.points.len() / samples.values.len();
    let [before, now, after] = [-0.25, 0.0, 0.25].map(|shift| {
        let mut points = samples.points.clone();
        points.chunks_mut(length).for_each(|point| point[length - 1] += shift);
        field.predict(&points, Derivatives::GRADIENT).unwrap()
    });
    let differences = Vec::from_iter(after.values.iter().zip(&before.values).map(|(a, b)| (a - b) / 0.5));
    let predicted = Vec::from_iter(now.gradients.unwrap().chunks(3).map(|gradient| gradient[2]));
    assert_close(&predicted, &differences, 1e-3, "derivative in time");
}
