//! The command on grids, trajectories, masks and meshes as points.

use std::{fmt::Write, fs};

use msino::geometry::TriangleMesh;

use crate::{command::Scratch, real_data::with_files, support::assert_close};

const QUICK: &str = "--width 24 --depth 2 --frequency 1.5 --encoding none --networks 1 --max-steps 40";

fn column(scratch: &Scratch, file: &str, name: &str) -> Vec<f64> {
    msino::read_table(scratch.path(file)).unwrap().column(name).unwrap().to_vec()
}

#[test]
fn a_grid_is_written_read_masked_and_weighed_by_area() {
    let scratch = Scratch::new();
    scratch.json(&format!("fit waves.csv {QUICK} --out first"));
    scratch.succeed("predict first --grid 10 --gradient --device cpu --out map.nc");
    let name = scratch.json("inspect first")["values"][0].as_str().unwrap().to_owned();
    assert_eq!(scratch.json(&format!("inspect map.nc --var {name}"))["samples"], 18 * 36);
    assert!(scratch.json("evaluate first map.nc")["rmse"].as_f64().unwrap() < 1e-12);
    scratch.refuse("fit map.nc", &["map.nc", "--var", &name]);
    scratch.refuse("fit map.nc --select time", &["time=0"]);
    scratch.refuse("fit waves.csv --var u", &["only for NetCDF"]);
    scratch.refuse("predict first --grid 7", &["divide 180"]);

    fs::write(scratch.path("south.txt"), "1\n".repeat(9 * 36) + &"0\n".repeat(9 * 36)).unwrap();
    let summary = scratch.json(&format!("fit map.nc --var {name} --mask south.txt {QUICK} --out second"));
    assert_eq!(summary["samples"], 9 * 36);
    assert_eq!(scratch.json("fit map.nc --config second/summary.json --out third")["samples"], 9 * 36);
    assert_eq!(scratch.json("evaluate second map.nc --mask south.txt")["samples"], 9 * 36);

    scratch.succeed("predict first map.nc --device cpu --out labels.csv");
    scratch.succeed("predict second map.nc --device cpu --out again.nc");
    let (labels, values) = (column(&scratch, "labels.csv", &name), column(&scratch, "again.nc", &name));
    let areas: Vec<f64> =
        column(&scratch, "again.nc", "lat").iter().map(|lat| lat.to_radians().cos()).collect();
    let squares = (0..areas.len()).map(|cell| areas[cell] * (labels[cell] - values[cell]).powi(2));
    let expected = (squares.sum::<f64>() / areas.iter().sum::<f64>()).sqrt();
    assert_close(
        &[scratch.json("evaluate second map.nc")["rmse"].as_f64().unwrap()],
        &[expected],
        1e-9,
        "rmse",
    );
}

/// A PLY file of a sphere, whose property `height` is z.
fn ball(level: usize, radius: f64) -> String {
    let mesh = TriangleMesh::icosphere(level);
    let (vertices, triangles) = (mesh.vertices(), mesh.triangles());
    let mut text = format!("ply\nformat ascii 1.0\nelement vertex {}\n", vertices.len());
    ["x", "y", "z", "height"].iter().for_each(|name| writeln!(text, "property double {name}").unwrap());
    writeln!(text, "element face {}\nproperty list uchar int vertex_indices\nend_header", triangles.len())
        .unwrap();
    for [x, y, z] in vertices.iter().map(|vertex| vertex.map(|part| part * radius)) {
        writeln!(text, "{x} {y} {z} {z}").unwrap();
    }
    triangles.iter().for_each(|[a, b, c]| writeln!(text, "3 {a} {b} {c}").unwrap());
    text
}

#[test]
fn a_model_of_a_coarse_mesh_predicts_on_a_finer_one() {
    let scratch = Scratch::new();
    for (name, level, radius) in [("coarse.ply", 2, 1.0), ("fine.ply", 3, 1.0), ("large.ply", 2, 1.5)] {
        fs::write(scratch.path(name), ball(level, radius)).unwrap();
    }
    let facts = scratch.json("inspect fine.ply");
    assert!(facts["vertices"] == 642 && facts["samples"] == 642 && facts["max"] == 1.0, "{facts}");
    scratch.json(&format!("fit coarse.ply {QUICK}"));
    scratch.succeed("predict coarse fine.ply --device cpu --out fine.func.gii");
    assert_close(
        &column(&scratch, "fine.func.gii", "u"),
        &column(&scratch, "fine.ply", "z"),
        0.05,
        "heights",
    );
    assert!(scratch.json("evaluate coarse fine.ply")["relative_rmse"].as_f64().unwrap() < 0.05);
    assert_eq!(scratch.json("evaluate coarse coarse.ply --missing -1")["samples"], 161);
    scratch
        .refuse("predict coarse large.ply --device cpu --out large.gii", &["large.ply", "from the surface"]);
    scratch.refuse("predict coarse --grid 10", &["sphere"]);
    assert!(!scratch.path("large.gii").exists());
}

#[test]
fn predictions_are_not_written_under_the_name_of_the_other_hemisphere() {
    let scratch = Scratch::new();
    for name in ["lh.ply", "unmarked.ply"] {
        fs::write(scratch.path(name), ball(1, 1.0)).unwrap();
    }
    scratch.json(&format!("fit lh.ply {QUICK} --out run"));
    for name in ["rh.height", "height.R.func.gii", "right.mgz"] {
        let arguments = format!("predict run unmarked.ply --device cpu --out {name}");
        scratch.refuse(&arguments, &[name, "right hemisphere", "left"]);
        assert!(!scratch.path(name).exists());
    }
    scratch.succeed("predict run unmarked.ply --device cpu --out lh.height");
    scratch.succeed("predict run unmarked.ply --device cpu --out height.gii");
}

#[test]
fn a_trajectory_takes_its_labels_from_a_second_file() {
    let scratch = Scratch::new();
    let (mut poses, mut labels) = (String::new(), "timestamp,cost\n".to_owned());
    for time in (0..320).map(|step| f64::from(step) / 100.0) {
        writeln!(poses, "{time} {time} 0 0 0 0 {} {}", (time / 2.0).sin(), (time / 2.0).cos()).unwrap();
        writeln!(labels, "{},{}", time + 0.002, time.sin()).unwrap();
    }
    fs::write(scratch.path("walk.txt"), poses).unwrap();
    fs::write(scratch.path("cost.csv"), labels).unwrap();
    scratch.refuse("fit walk.txt --labels cost.csv", &["walk.txt", "--format tum"]);
    let facts = scratch.json("inspect walk.txt --format tum");
    assert!(facts["kind"] == "trajectory" && facts["samples"] == 320, "{facts}");
    let summary =
        scratch.json(&format!("fit walk.txt --format tum --labels cost.csv --validation 0.11 {QUICK}"));
    // Four whole blocks of ten poses, where single rows would make 36.
    assert_eq!(summary["validation"]["samples"], 40);
    assert!(
        scratch.json("evaluate walk walk.txt --format tum --labels cost.csv")["rmse"].as_f64().unwrap() < 0.1
    );
    assert_eq!(scratch.succeed("predict walk walk.txt --format tum --device cpu").lines().count(), 321);
}

#[test]
fn sea_temperature_is_fitted_straight_from_netcdf() {
    let Some(scratch) = with_files(&["climate/oisst_19811231_2deg.nc", "climate/cru_absolute.nc"]) else {
        return;
    };
    let facts = scratch.json("inspect oisst_19811231_2deg.nc --var sst");
    assert!(facts["samples"] == 16200 && facts["missing"] == 4448, "{facts}");
    let summary = scratch.json(&format!("fit oisst_19811231_2deg.nc --var sst {QUICK} --out sea"));
    assert_eq!(summary["samples"], 16200 - 4448);
    scratch.refuse("evaluate sea cru_absolute.nc --var tem", &["--select time=INDEX", "11 (12)"]);
    assert_eq!(scratch.json("evaluate sea cru_absolute.nc --var tem --select time=11")["samples"], 36 * 72);
}

#[test]
fn a_mask_of_rows_leaves_the_validation_file_whole() {
    let scratch = Scratch::new();
    for (name, text) in [
        ("rows.csv", "vertex,u\n10,1\n20,2\n30,4\n"),
        ("others.csv", "vertex,u\n11,1\n21,2\n31,4\n"),
        ("keep.txt", "1\n0\n1\n"),
    ] {
        std::fs::write(scratch.path(name), text).unwrap();
    }
    let summary =
        scratch.json("fit rows.csv --on bumpy.obj --mask keep.txt --validation others.csv --max-steps 5");
    assert_eq!([&summary["samples"], &summary["validation"]["samples"]], [2, 3]);
}
