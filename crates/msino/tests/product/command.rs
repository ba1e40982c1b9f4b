//! The `msino` command.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder that holds the assets.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for asset in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../assets")).unwrap().flatten()
        {
            fs::copy(asset.path(), scratch.0.path().join(asset.file_name())).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_msino"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn succeed(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{arguments} --json --device cpu"))).unwrap()
    }

    #[track_caller]
    pub fn refuse(&self, arguments: &str, words: &[&str]) {
        let output = self.run(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        let error = message.split_once("error: ").map_or("", |parts| parts.1);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
            "{arguments}: {message}"
        );
        assert!(words.iter().all(|word| error.contains(word)), "{arguments}: {message}");
    }
}

#[test]
fn fit_predict_evaluate_and_inspect_on_the_sphere() {
    let scratch = Scratch::new();
    let summary = scratch.json("fit waves.csv --max-steps 200");
    assert_eq!(
        summary,
        serde_json::from_slice::<Value>(&fs::read(scratch.path("waves/summary.json")).unwrap()).unwrap()
    );
    assert!(summary["diagnostics"]["measured_smoothness"].as_f64().unwrap() > 0.0);
    let metrics = msino::read_table(scratch.path("waves/metrics.csv")).unwrap();
    assert_eq!(metrics.column("step").unwrap().last().copied(), summary["steps"].as_f64());

    let scores = scratch.json("evaluate waves waves.csv");
    assert!(scores["relative_rmse"].as_f64().unwrap() < 0.03 && scores["samples"] == 500, "{scores}");
    assert_eq!(scratch.json("inspect waves")["domain"], "sphere");

    let printed =
        scratch.succeed("predict waves/model.safetensors places.csv --gradient --laplacian --device cpu");
    assert_eq!(printed.lines().next().unwrap(), "lat,lon,u,du_deast,du_dnorth,laplacian_u,extrapolated");
    scratch.succeed("predict waves places.csv --gradient --laplacian --device cpu --out answers.csv");
    assert_eq!(fs::read_to_string(scratch.path("answers.csv")).unwrap(), printed);
    let answers = msino::read_table(scratch.path("answers.csv")).unwrap();
    for row in 0..answers.len() {
        let [lat, lon, u] = ["lat", "lon", "u"].map(|name| answers.column(name).unwrap()[row]);
        let (lat, lon) = (lat.to_radians(), lon.to_radians());
        assert!((u - lat.cos().powi(4) * (4.0 * lon).sin() - (2.0 * lat.sin()).cos()).abs() < 0.05);
    }
}

#[test]
fn a_mesh_model_needs_no_other_file() {
    let scratch = Scratch::new();
    scratch.json("fit bumpy.csv --on bumpy.obj --max-steps 200 --out run");
    let facts = scratch.json("inspect bumpy.obj --eigenvalues 4");
    assert!(
        facts["vertices"] == 162 && facts["triangles"] == 320 && facts["eigenvalues"][0] == 0.0,
        "{facts}"
    );
    fs::remove_file(scratch.path("bumpy.obj")).unwrap();
    assert!(scratch.json("evaluate run bumpy.csv")["relative_rmse"].as_f64().unwrap() < 0.1);
    assert_eq!(
        scratch.json("predict run bumpy.csv --laplacian")["laplacian_u"].as_array().unwrap().len(),
        162
    );
}

#[test]
fn a_finished_run_is_kept_and_its_summary_repeats_it() {
    let scratch = Scratch::new();
    let model = |folder: &str| fs::read(scratch.path(folder).join("model.safetensors")).unwrap();
    scratch.json("fit waves.csv --max-steps 40 --radius 6371 --no-gradient-check");
    let first = model("waves");
    scratch.refuse("fit waves.csv --out waves", &["--force"]);
    scratch.json("fit waves.csv --config waves/summary.json");
    assert!(model("waves") == first && model("waves-2") == first);

    fs::write(scratch.path("settings.toml"), "width = 8\nmax_steps = 20\nlambda = 0.5\nseed = 1").unwrap();
    let settings =
        &scratch.json("fit waves.csv --config settings.toml --seed 2 --out waves --force")["settings"];
    assert!(
        settings["width"] == 8
            && settings["lambda"] == 0.5
            && settings["seed"] == 2
            && model("waves") != first
    );
}

#[test]
fn bad_input_gets_one_message_with_its_file_row_and_cause() {
    let scratch = Scratch::new();
    for (text, arguments, words) in [
        ("lat,lon,u\n1,2,3\n95,2,3\n", "", &["bad.csv", "line 3", "95"][..]),
        ("lat,lon,u\n1,2,3\n4,5,6\n7,oops,9\n", "", &["bad.csv", "line 4", "oops"]),
        ("qw,qx,qy,qz,u\n1,0,0,0,1\n0,0,0,0,2\n", "", &["bad.csv", "line 3", "quaternion"]),
        ("vertex,u\n0,1\n162,2\n", " --on bumpy.obj", &["bad.csv", "line 3", "162"]),
        ("x,y,z,u\n1,0,0,1\n", "", &["bad.csv", "--on"]),
        ("lat,lon,a,b\n1,2,3,4\n", "", &["bad.csv", "--values"]),
        ("lat,lon,u\n1,2,1e300\n3,4,-1e300\n", "", &["bad.csv", "too large"]),
        ("", "", &["bad.csv"]),
    ] {
        fs::write(scratch.path("bad.csv"), text).unwrap();
        scratch.refuse(&format!("fit bad.csv --device cpu{arguments}"), words);
        assert!(!scratch.path("bad").exists());
    }
    fs::write(scratch.path("typo.toml"), "widht = 3").unwrap();
    for (arguments, words) in [
        ("fit absent.csv", &["absent.csv"][..]),
        ("fit waves.csv --width 0", &["width"]),
        ("fit waves.csv --width 99999999", &["width", "1024"]),
        ("fit waves.csv --max-time nan", &["max-time"]),
        ("fit waves.csv --beta -1", &["beta"]),
        ("fit waves.csv --beta 1e40 --max-steps 20 --device cpu", &["no step"]),
        ("fit waves.csv --validation 1", &["validation"]),
        ("fit waves.csv --encoding eigenfunctions --device cpu", &["mesh"]),
        ("fit waves.csv --config typo.toml", &["typo.toml", "widht"]),
        ("fit waves.csv --out waves.csv/run --device cpu", &["cannot write"]),
        ("predict waves.csv places.csv", &["waves.csv", "safetensors"]),
        ("predict run places.csv --out places.csv", &["own input"]),
        ("inspect waves.csv --eigenvalues 3", &["waves.csv", "mesh"]),
    ] {
        scratch.refuse(arguments, words);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_gpu_means_the_cpu_with_a_note() {
    let scratch = Scratch::new();
    let without_drivers = |arguments| {
        let mut command = scratch.command(arguments);
        let output = command
            .env("VK_ICD_FILENAMES", "none")
            .env("VK_DRIVER_FILES", "none")
            .env("__EGL_VENDOR_LIBRARY_FILENAMES", "none")
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let (code, notes) = without_drivers("fit waves.csv --max-steps 10");
    assert!(code == Some(0) && notes.contains("device: CPU") && notes.contains("no hardware GPU"), "{notes}");
    let (code, notes) = without_drivers("fit waves.csv --max-steps 10 --device gpu");
    assert!(code == Some(1) && notes.contains("use the device `cpu`"), "{notes}");
}

#[test]
fn devices_has_one_default_that_is_not_a_software_driver() {
    let devices = Scratch::new().json("devices");
    let defaults =
        Vec::from_iter(devices.as_array().unwrap().iter().filter(|device| device["default"] == true));
    assert!(defaults.len() == 1 && defaults[0]["software"] == false, "{devices}");
}

#[test]
fn bench_prints_a_line_like_the_peers() {
    let line = Scratch::new().json("bench small");
    assert!(line["workload"] == "small" && line["peer"] == "msino f32" && line["ms"].is_f64(), "{line}");
}
