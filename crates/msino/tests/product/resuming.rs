//! Interrupted, killed and failed fits, and studies of many files.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use msino::{
    Checkpoint, Derivatives, Domain, Event, Fit, Fitter, OptimizerKind, Samples, Settings, StopReason,
    geometry::{Surface, TriangleMesh},
};

use crate::{command::Scratch, support::*};

/// Interrupts a fit at its `events`th trial or check.
fn interrupt_after(events: usize, fitter: Fitter) -> msino::Result<Fit> {
    let (flag, mut seen) = (AtomicBool::new(false), 0);
    fitter.with_interrupt(&flag).run(|_| {
        seen += 1;
        flag.fetch_or(seen >= events, Ordering::Relaxed);
    })
}

fn answers(fit: &Fit, samples: &Samples) -> Vec<f64> {
    fit.field.predict(&samples.points, Derivatives::NONE).unwrap().values
}

fn mesh_samples() -> Samples {
    let surface = Arc::new(Surface::Mesh(TriangleMesh::icosphere(2)));
    let points = (0..162).flat_map(|vertex| surface.vertex_point(vertex).to_array()).collect();
    let values = surface.vertices().iter().map(|point| point[0] * point[1]).collect();
    Samples::new(Domain::Surface(surface), points, values).unwrap()
}

#[test]
fn a_fit_that_is_broken_again_and_again_ends_with_the_same_field() {
    let mut noisy = saddle(1.0).samples(300, 0);
    let random = &mut generator(1);
    noisy.gradients.iter_mut().flatten().for_each(|label| *label += 0.3 * noise(random));
    let two = Settings { networks: Some(2), ..quick(100) };
    let cases = [
        (noisy.clone(), Settings { frequency: None, ..two.clone() }),
        (noisy.clone(), Settings { batch: Some(64), ..two.clone() }),
        (noisy.clone(), Settings { beta: Some(1e-3), ..two.clone() }),
        (noisy.clone(), Settings { optimizer: OptimizerKind::Adam, ..quick(60) }),
        (noisy, Settings { optimizer: OptimizerKind::Sgd, ..quick(60) }),
        (mesh_samples(), Settings { beta: Some(1e-4), batch: Some(32), ..two.clone() }),
        (mesh_samples(), Settings { beta: Some(1e-4), derive_gradients: true, ..two }),
    ];
    for (samples, settings) in cases {
        let (folder, unbroken) = (tempfile::tempdir().unwrap(), msino::fit(&samples, &settings).unwrap());
        let checkpoint = Checkpoint::new(folder.path().join("state"));
        let fitter = || Fitter::new(&samples, &settings).with_checkpoint(&checkpoint);
        let first = interrupt_after(1, fitter()).unwrap();
        assert_eq!(first.summary.stop_reason, StopReason::Interrupted);
        assert!(first.summary.validation.unwrap().relative_rmse.unwrap() < 2.0);
        for events in
            [unbroken.summary.trials.len() + 1, 3, 7].into_iter().take(1 + settings.networks.unwrap())
        {
            assert_eq!(
                interrupt_after(events, fitter()).unwrap().summary.stop_reason,
                StopReason::Interrupted
            );
        }
        // A flag that is set from the start allows one step, so this breaks between two checks.
        fitter().with_interrupt(&AtomicBool::new(true)).run(|_| {}).unwrap();

        let mut checks = 0;
        let resumed =
            fitter().run(|event| checks += usize::from(matches!(event, Event::Step { .. }))).unwrap();
        assert!(checks < unbroken.metrics.len(), "it started afresh");
        assert_eq!(answers(&resumed, &samples), answers(&unbroken, &samples), "{settings:?}");
        assert_eq!(resumed.metrics.len(), unbroken.metrics.len());
    }
}

#[test]
fn a_checkpoint_of_something_else_or_a_damaged_one_is_refused_by_name() {
    let (samples, settings, folder) = (saddle(1.0).samples(50, 0), quick(40), tempfile::tempdir().unwrap());
    let checkpoint = Checkpoint::new(folder.path().join("state"));
    interrupt_after(1, Fitter::new(&samples, &settings).with_checkpoint(&checkpoint)).unwrap();
    let whole = fs::read(&checkpoint.path).unwrap();
    let refuse = |bytes: &[u8], samples: &Samples, settings: &Settings, words: &str| {
        fs::write(&checkpoint.path, bytes).unwrap();
        let error =
            Fitter::new(samples, settings).with_checkpoint(&checkpoint).run(|_| {}).unwrap_err().to_string();
        assert!(error.contains("state") && error.contains(words), "{error}");
        assert_eq!(fs::read(&checkpoint.path).unwrap(), bytes);
    };
    refuse(&whole, &saddle(1.0).samples(50, 1), &settings, "other data");
    refuse(&whole, &samples, &Settings { seed: 1, ..settings.clone() }, "another seed");
    refuse(&whole[..whole.len() / 2], &samples, &settings, "damaged");
    refuse(&whole[..10], &samples, &settings, "not an msino checkpoint");
    refuse(&[&whole[..16], &[2], &whole[17..]].concat(), &samples, &settings, "upgrade msino");
}

#[test]
fn a_failed_write_leaves_the_last_checkpoint_usable() {
    let (samples, settings, folder) = (saddle(1.0).samples(50, 0), quick(60), tempfile::tempdir().unwrap());
    let [near, away] = ["near", "away"].map(|name| folder.path().join(name));
    fs::create_dir(&near).unwrap();
    let checkpoint = Checkpoint { interval: Duration::ZERO, ..Checkpoint::new(near.join("state")) };
    let fitter = || Fitter::new(&samples, &settings).with_checkpoint(&checkpoint);
    let failed = fitter().run(|event| {
        if matches!(event, Event::Step { metrics, .. } if metrics.step == 30) {
            fs::rename(&near, &away).unwrap();
        }
    });
    assert!(failed.unwrap_err().to_string().contains("state"));
    fs::rename(&away, &near).unwrap();
    assert_eq!(
        answers(&fitter().run(|_| {}).unwrap(), &samples),
        answers(&msino::fit(&samples, &settings).unwrap(), &samples)
    );
}

#[test]
fn the_checkpoint_of_format_one_resumes() {
    let (scratch, fixtures) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    fs::create_dir(scratch.path("run")).unwrap();
    fs::copy(fixtures.join("format-1.checkpoint"), scratch.path("run/checkpoint.msino")).unwrap();
    fs::copy(fixtures.join("format-1-checkpoint.csv"), scratch.path("line.csv")).unwrap();
    let summary = scratch.json("fit line.csv --on euclidean --out run --resume");
    assert_eq!(summary["settings"]["width"], 4);
    assert!(summary["validation"]["relative_rmse"].as_f64().unwrap() < 0.01);
}

#[cfg(unix)]
#[test]
fn the_command_resumes_after_ctrl_c_and_after_a_kill() {
    let scratch = Scratch::new();
    let fit = "fit waves.csv --device cpu --width 32 --frequency 2 --beta 0 --batch 128 --encoding none --networks 1 --max-steps 1500";
    scratch.succeed(&format!("{fit} --out whole"));
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let mut child = scratch
            .command(&format!("{fit} --out {signal}"))
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let checkpoint = scratch.path(signal).join("checkpoint.msino");
        while !fs::metadata(&checkpoint).is_ok_and(|file| file.len() > 10_000) {
            assert!(child.try_wait().unwrap().is_none(), "it ended before its first checkpoint");
            std::thread::sleep(Duration::from_millis(1));
        }
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), status);
        if status.is_some() {
            scratch.succeed(&format!("predict {signal} places.csv"));
        }
        scratch.refuse(&format!("{fit} --out {signal}"), &["unfinished", "--resume"]);
        scratch.refuse(&format!("fit waves.csv --out {signal} --force --encoding eigenfunctions"), &["mesh"]);
        scratch.succeed(&format!("fit waves.csv --out {signal} --force --resume"));
        let [resumed, whole] =
            [signal, "whole"].map(|run| fs::read(scratch.path(run).join("model.safetensors")).unwrap());
        assert!(resumed == whole && !checkpoint.exists());
    }
    scratch.refuse("fit waves.csv --out whole --resume", &["finished"]);
}

#[test]
fn a_study_chooses_settings_once_and_goes_on_past_a_bad_file() {
    let scratch = Scratch::new();
    for subject in ["a", "b"] {
        fs::create_dir(scratch.path(subject)).unwrap();
        fs::copy(scratch.path("bumpy.csv"), scratch.path(subject).join("values.csv")).unwrap();
    }
    fs::write(scratch.path("=bad.csv"), "vertex,u\n9999,1\n").unwrap();
    let fit = "fit =bad.csv a/values.csv b/values.csv --on bumpy.obj --max-steps 60 --width 16 --device cpu";
    assert_eq!(scratch.run(fit).status.code(), Some(1));
    let table = fs::read_to_string(scratch.path("study/study.csv")).unwrap();
    let rows: Vec<&str> = table.lines().collect();
    assert!(rows.len() == 4 && rows[1].starts_with("'=bad.csv,,") && rows[1].contains("9999"), "{table}");
    assert!(rows[3].starts_with("b/values.csv,b_values_csv,162,"), "{table}");
    let [first, second] = ["a", "b"].map(|subject| {
        let summary = fs::read(scratch.path(&format!("study/{subject}_values_csv/summary.json"))).unwrap();
        serde_json::from_slice::<serde_json::Value>(&summary).unwrap()
    });
    assert!(first["trials"][0].is_object() && second["trials"][0].is_null());
    assert_eq!(first["settings"]["frequency"], second["settings"]["frequency"]);

    scratch.refuse(fit, &["finished"]);
    fs::create_dir_all(scratch.path("other/b")).unwrap();
    fs::copy(scratch.path("bumpy.csv"), scratch.path("other/b/values.csv")).unwrap();
    scratch
        .refuse("fit other/b/values.csv other/c.csv --on bumpy.obj --resume", &["b/values.csv", "--force"]);
    fs::copy(scratch.path("bumpy.csv"), scratch.path("=bad.csv")).unwrap();
    scratch.succeed(&format!("{fit} --resume"));
    assert!(
        fs::read_to_string(scratch.path("study/study.csv")).unwrap().ends_with(&format!("{}\n", rows[3]))
    );
}

/// Held-back values must not reach training through their neighbours' derived gradients.
#[test]
fn derived_gradients_know_nothing_of_the_rows_held_back() {
    let (samples, settings) = (mesh_samples(), Settings { derive_gradients: true, ..quick(10) });
    let fit = msino::fit(&samples, &settings).unwrap();
    assert!(fit.metrics[0].gradient_loss > 0.0);
    // Exchanging two of them keeps the values' mean and spread.
    let (mut changed, held) = (samples.clone(), &fit.held_out.rows);
    let other = *held.iter().max_by(|&&a, &&b| samples.values[a].total_cmp(&samples.values[b])).unwrap();
    let one = *held.iter().min_by(|&&a, &&b| samples.values[a].total_cmp(&samples.values[b])).unwrap();
    changed.values.swap(one, other);
    let fixed = Settings { lambda: msino::Lambda::Fixed(0.2), ..settings };
    let [before, after] =
        [&samples, &changed].map(|given| answers(&msino::fit(given, &fixed).unwrap(), &samples));
    assert_close(&after, &before, 1e-4, "predictions");
}

#[test]
fn an_interruption_right_after_the_trials_keeps_their_best_weights() {
    let (samples, settings) = (saddle(1.0).samples(100, 0), Settings { frequency: None, ..quick(800) });
    let trials = interrupt_after(12, Fitter::new(&samples, &settings)).unwrap().summary.trials.len();
    for events in [1, trials + 1] {
        let fit = interrupt_after(events, Fitter::new(&samples, &settings)).unwrap();
        assert!(fit.summary.networks[0].best_step > 50 && saddle(1.0).error(&fit.field) < 0.01);
    }
}

#[test]
fn a_closed_standard_error_does_not_fail_a_fit() {
    let (scratch, (reader, writer)) = (Scratch::new(), std::io::pipe().unwrap());
    drop(reader);
    assert!(
        scratch
            .command("fit waves.csv --max-steps 20 --width 8")
            .stderr(writer)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(!scratch.path("waves/checkpoint.msino").exists());
}

#[test]
fn a_fill_value_among_the_validation_labels_is_refused_before_training() {
    let (samples, mut validation, settings) =
        (saddle(1.0).samples(50, 0), saddle(1.0).samples(5, 1), quick(10));
    validation.values[2] = 1e30;
    let error = Fitter::new(&samples, &settings)
        .with_validation(&validation)
        .run(|_| panic!("it trained"))
        .unwrap_err();
    assert!(error.to_string().contains("validation label"), "{error}");
}
