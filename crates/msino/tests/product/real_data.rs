//! The command on public files, from the folder that `MSINO_TEST_DATA` names.

use std::{env, fs, path::PathBuf};

use serde_json::Value;

use crate::{command::Scratch, support::assert_close};

/// A scratch folder with these files, or `None` without the data, which in CI is a failure.
pub fn with_files(names: &[&str]) -> Option<Scratch> {
    let folder = env::var_os("MSINO_TEST_DATA").map(PathBuf::from);
    assert!(folder.is_some() || env::var_os("CI").is_none(), "set MSINO_TEST_DATA in CI");
    let (folder, scratch) = (folder?, Scratch::new());
    for name in names {
        fs::copy(folder.join(name), scratch.path(name.rsplit('/').next().unwrap())).unwrap();
    }
    Some(scratch)
}

#[test]
fn cortical_thickness_is_fitted_straight_from_gifti() {
    let Some(scratch) = with_files(&["cortex/pial_left.gii.gz", "cortex/thick_left.gii.gz"]) else {
        return;
    };
    let summary = scratch.json("fit thick_left.gii.gz --on pial_left.gii.gz --max-steps 500");
    // The 263 zeros of the medial wall are left out. The thickness varies by about 0.6 mm.
    assert_eq!(summary["samples"], 10242 - 263);
    assert!(summary["validation"]["rmse"].as_f64().unwrap() < 0.09, "{summary}");
    assert!(scratch.json("evaluate thick_left thick_left.gii.gz")["rmse"].as_f64().unwrap() < 0.09);
    scratch.succeed("predict thick_left pial_left.gii.gz --out lh.thickness");
    fs::rename(scratch.path("lh.thickness"), scratch.path("rh.thickness")).unwrap();
    scratch.refuse("evaluate thick_left rh.thickness", &["right hemisphere", "left"]);
    scratch.refuse("predict thick_left rh.thickness", &["right hemisphere", "left"]);
    scratch.refuse(
        "fit thick_left.gii.gz --on pial_left.gii.gz --validation rh.thickness",
        &["right hemisphere"],
    );
}

#[test]
fn inspect_agrees_with_the_reference() {
    let files = ["meshes/spot_triangulated.obj", "cortex/lh.thickness", "reference/eigenvalues.json"];
    let Some(scratch) = with_files(&files) else {
        return;
    };
    let reference: Value =
        serde_json::from_slice(&fs::read(scratch.path("eigenvalues.json")).unwrap()).unwrap();
    let numbers =
        |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()));
    let facts = scratch.json("inspect spot_triangulated.obj --eigenvalues 20");
    assert_close(
        &numbers(&facts["eigenvalues"]),
        &numbers(&reference["files"][files[0]]["robust_tufted"]["lowest_20"]),
        1e-6,
        "eigenvalues",
    );
    let facts = scratch.json("inspect lh.thickness");
    assert!(
        facts["samples"] == 10242 && facts["missing"] == 0 && facts["min"].as_f64().unwrap() < 0.0,
        "{facts}"
    );
}
