//! Real grids and trajectories read as other programs read them.

use std::path::Path;

use msino_geometry::Domain;
use msino_io::{FileOptions, Inspection, On, Queries, Reading, Samples, Statistics, Table};
use serde_json::Value;

use crate::support::{assert_close, choosing, data_folder, facts, numbers};

#[track_caller]
fn assert_statistics(found: Statistics, facts: &Value) {
    assert_eq!(found.missing, facts["missing"]);
    assert_eq!([found.min, found.max], [facts["min"].as_f64(), facts["max"].as_f64()]);
}

fn check_variable(path: &Path, name: &str, facts: &Value, file: &Value) {
    let Inspection::Grids(variables) = choosing(name, &[]).inspect(path).unwrap() else {
        panic!("not a grid")
    };
    assert_statistics(variables[0].statistics.unwrap(), facts);

    let dimensions: Vec<&str> =
        facts["dims"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
    let (further, horizontal) = dimensions.split_at(dimensions.len() - 2);
    let select: Vec<_> = further.iter().map(|&name| (name, 0)).collect();
    let (table, first) = (choosing(name, &select).read_table(path).unwrap(), &facts["first_slice"]);
    let values = table.column(name).unwrap();
    assert_statistics(Statistics::default().with(values), first);
    let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    assert_close(
        &[present.iter().sum::<f64>() / present.len() as f64],
        &[first["mean"].as_f64().unwrap()],
        1e-12,
    );
    let (probe, columns) =
        (numbers(&first["probe_index"]), file["dimensions"][horizontal[1]].as_f64().unwrap());
    let expected = first["probe_value"].as_f64().unwrap_or(f64::NAN);
    assert_close(&[values[(probe[0] * columns + probe[1]) as usize]], &[expected], 0.0);
    for (column, dimension) in ["lat", "lon"].into_iter().zip(horizontal) {
        let (found, facts) = (table.column(column).unwrap(), &file["variables"][dimension]);
        assert_eq!(
            [found[0], found[found.len() - 1]],
            ["first", "last"].map(|end| facts[end].as_f64().unwrap())
        );
    }
}

#[test]
fn every_climate_file_matches_the_facts() {
    let Some(files) = facts(&["climate/"]) else { return };
    let mut checked = 0;
    for (path, file) in &files {
        for (name, facts) in file["variables"].as_object().unwrap() {
            if facts.get("first_slice").is_some() {
                println!("{}: {name}", path.display());
                check_variable(path, name, facts, file);
                checked += 1;
            }
        }
    }
    assert!(checked >= 12);
}

#[test]
fn every_pose_file_matches_the_facts() {
    let Some(files) = facts(&["poses/"]) else { return };
    assert!(files.len() >= 5);
    for (path, facts) in files {
        println!("{}", path.display());
        let table = FileOptions::default().read_points(&path).unwrap();
        assert_eq!(
            (table.len(), table.is_trajectory()),
            (facts["rows"].as_u64().unwrap() as usize, facts["first_pose"].is_object())
        );
        if let Some(first) = facts["first_timestamp_text"].as_str() {
            let times = table.column("timestamp").or(table.column("u")).unwrap();
            let second = if facts["time_unit"] == "ns" { 1e9 } else { 1.0 };
            assert_eq!(times[0], first.parse::<f64>().unwrap());
            assert_close(
                &[(times[times.len() - 1] - times[0]) / second],
                &[facts["duration_s"].as_f64().unwrap()],
                1e-7,
            );
        }
        if table.is_trajectory() {
            let points = Queries::from_table(&table, &Domain::Se3(msino_geometry::Se3::new(1.0).unwrap()))
                .unwrap()
                .points;
            for (found, pose) in
                [(&points[..12], &facts["first_pose"]), (&points[points.len() - 12..], &facts["last_pose"])]
            {
                let rows = pose["rotation_matrix"].as_array().unwrap().iter().chain([&pose["position"]]);
                assert_close(found, &rows.flat_map(numbers).collect::<Vec<_>>(), 1e-7);
            }
        }
    }
}

/// Gaussian weights are the areas that make the grid's quadrature exact.
#[test]
fn areas_match_gaussian_weights() {
    let Some(data) = data_folder() else { return };
    let path = data.join("climate/t2m_gaussian.nc");
    let gaussian = netcdf_reader::NcFile::open(&path).unwrap().read_variable_as_f64("gwgt").unwrap();
    let table = Table::read(&path).unwrap();
    let rows = table.column("weight").unwrap().chunks(192);
    let error: f64 = rows.zip(&gaussian).map(|(row, weight)| (row[0] / 94.0 - weight / 2.0).abs()).sum();
    assert!(error < 2e-4, "{error}");
}

/// Away from the equator, the wind blows along the contours of the geopotential.
#[test]
fn derived_gradients_agree_with_the_geostrophic_wind() {
    let Some(files) = facts(&["climate/eraint"]) else { return };
    let (path, facts) = &files[0];
    let table = choosing("z u v", &[("month", 0), ("level", 1)]).read_table(path).unwrap();
    let reading = Reading {
        on: Some(On::Sphere),
        radius: Some(6371e3),
        values: vec!["z".into()],
        ..Reading::default()
    };
    let (samples, _) = Samples::from_table(&table, &reading).unwrap();
    let rows: Vec<usize> = (0..samples.len()).collect();
    let gradients = msino_io::GradientEstimator::new(&samples).unwrap().gradients(&samples.values, &rows);
    let [lat, lon, u, v] = ["lat", "lon", "u", "v"].map(|name| table.column(name).unwrap());
    let (mut error, mut size) = (0.0, 0.0);
    for row in rows.into_iter().filter(|&row| (20.0..=70.0).contains(&lat[row].abs())) {
        let coriolis = 2.0 * 7.2921e-5 * lat[row].to_radians().sin();
        let axes = msino_geometry::Sphere::east_north(lat[row], lon[row]).unwrap();
        for (axis, expected) in axes.iter().zip([coriolis * v[row], -coriolis * u[row]]) {
            let found = crate::support::dot(axis, &gradients[2 * row..]);
            (error, size) = (error + (found - expected).powi(2), size + found * found);
        }
    }
    let central_differences = facts["geostrophic_check"]["relative_rms_difference"].as_f64().unwrap();
    println!("{} against {central_differences}", (error / size).sqrt());
    assert!((error / size).sqrt() < 1.05 * central_differences);
}
