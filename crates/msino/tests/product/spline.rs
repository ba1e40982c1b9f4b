//! The kernel spline beside the networks.

use std::sync::atomic::AtomicBool;

use msino::{
    Checkpoint, Derivatives, DeviceChoice, Domain, Field, Fitter, Lambda, Samples, Settings, SplineShare,
};

use crate::{command::Scratch, support::*};

fn defaults() -> Settings {
    Settings { device: DeviceChoice::Cpu, max_steps: Some(400), ..Settings::default() }
}

fn with_share(share: f64) -> Settings {
    Settings { spline: Some(SplineShare::Fixed(share)), ..quick(20) }
}

fn answers(field: &Field) -> Vec<f64> {
    field.predict(&random_points(field.domain(), 50, 5), Derivatives::NONE).unwrap().values
}

fn waves() -> Truth {
    Truth { domain: sphere(3.0), function: |p| (3.0 * p[0]).sin() * (2.0 * p[2]).cos() }
}

#[test]
fn a_few_smooth_samples_get_a_spline_unless_networks_are_asked_for() {
    let (truth, samples) = (waves(), waves().samples(70, 0));
    let [open, networks] = [defaults(), Settings { depth: Some(5), ..defaults() }]
        .map(|settings| msino::fit(&samples, &settings).unwrap());
    assert!(open.field.spline_share() > 0.5 && networks.field.spline_share() == 0.0);
    assert!(truth.error(&open.field) < 0.5 * truth.error(&networks.field));
    assert_eq!(answers(&msino::fit(&samples, &open.summary.settings).unwrap().field), answers(&open.field));
}

#[test]
fn networks_keep_a_field_that_they_fit_better() {
    let front = Truth { domain: sphere(1.0), function: |p| (20.0 * (p[0] + p[1] - 0.5 * p[2])).tanh() };
    let field =
        msino::fit(&front.samples(150, 0), &Settings { max_steps: Some(1000), ..defaults() }).unwrap().field;
    assert_eq!(field.spline_share(), 0.0);
}

#[test]
fn its_derivatives_are_those_of_the_function() {
    let turning = Truth { domain: Domain::So3, function: |p| p[0] * p[4] + p[5] };
    for truth in [saddle(7.0), turning] {
        let field = msino::fit(&truth.samples(200, 0), &with_share(1.0)).unwrap().field;
        let points = random_points(&truth.domain, 50, 1);
        let answers = field.predict(&points, EVERYTHING).unwrap();
        assert_close(&answers.values, &truth.values(&points), 1e-3, "values");
        assert_close(&answers.gradients.unwrap(), &truth.gradients(&points), 1e-3, "gradients");
        assert_close(&answers.laplacians.unwrap(), &truth.laplacians(&points), 3e-3, "Laplacians");
        assert_close(&answers.hessians.unwrap(), &truth.hessians(&points), 3e-3, "Hessians");
    }
}

#[test]
fn each_output_has_its_own_labels_and_survives_saving() {
    let (truths, points) = ([saddle(3.0), waves()], random_points(&sphere(3.0), 300, 0));
    let interleaved = |points: &[f64]| {
        let [first, second] = truths.each_ref().map(|truth| truth.values(points));
        Vec::from_iter(first.into_iter().zip(second).flat_map(|(a, b)| [1e3 * a, b]))
    };
    let mut values = interleaved(&points);
    values.iter_mut().step_by(6).for_each(|value| *value = f64::NAN);
    let samples = Samples::new(sphere(3.0), points, values).unwrap();
    let [none, part, all] =
        [0.0, 0.3, 1.0].map(|share| msino::fit(&samples, &with_share(share)).unwrap().field);
    let expected = interleaved(&random_points(&sphere(3.0), 50, 5));
    for output in 0..2 {
        let own = |numbers: &[f64]| Vec::from_iter(numbers.iter().copied().skip(output).step_by(2));
        assert_close(&own(&answers(&all)), &own(&expected), 1e-3, "an output");
    }
    let mixed = Vec::from_iter(answers(&none).iter().zip(answers(&all)).map(|(a, b)| 0.7 * a + 0.3 * b));
    assert_close(&answers(&part), &mixed, 1e-9, "the blend");

    let folder = tempfile::tempdir().unwrap();
    part.save(folder.path().join("model.safetensors")).unwrap();
    assert_eq!(answers(&Field::load(folder.path()).unwrap()), answers(&part));
}

#[test]
fn its_validation_rows_are_unseen_and_lambda_zero_leaves_gradients_out() {
    let (mut samples, settings) =
        (waves().samples(100, 0), Settings { lambda: Lambda::Fixed(0.0), ..with_share(1.0) });
    let fit = msino::fit(&samples, &settings).unwrap();
    let (seen, unseen) = (fit.field.evaluate(&samples).unwrap(), fit.summary.validation.unwrap());
    assert!(unseen.rmse.unwrap() > 20.0 * seen.rmse.unwrap(), "{unseen:?} {seen:?}");
    samples.gradients = None;
    assert_close(
        &answers(&msino::fit(&samples, &settings).unwrap().field),
        &answers(&fit.field),
        1e-9,
        "without gradients",
    );
}

#[test]
fn a_checkpoint_keeps_it() {
    let (samples, settings, folder) = (waves().samples(60, 0), with_share(0.5), tempfile::tempdir().unwrap());
    let (checkpoint, flag) = (Checkpoint::new(folder.path().join("state")), AtomicBool::new(false));
    let fitter = || Fitter::new(&samples, &settings).with_checkpoint(&checkpoint);
    let broken = fitter()
        .with_interrupt(&flag)
        .run(|_| flag.store(true, std::sync::atomic::Ordering::Relaxed))
        .unwrap();
    let [resumed, unbroken] = [fitter().run(|_| {}), msino::fit(&samples, &settings)].map(Result::unwrap);
    assert!(broken.summary.steps < resumed.summary.steps);
    assert_eq!(answers(&resumed.field), answers(&unbroken.field));
}

#[test]
fn a_spline_that_is_too_large_or_too_slow_is_refused() {
    let hurried = Settings { max_time: Some(0.001), ..with_share(0.5) };
    let error = msino::fit(&saddle(1.0).samples(3000, 0), &hurried).unwrap_err().to_string();
    assert!(error.contains("time limit"), "{error}");
    let error = msino::fit(&saddle(1.0).samples(7000, 0), &with_share(0.5)).unwrap_err().to_string();
    assert!(error.contains("20000"), "{error}");
}

#[test]
fn one_value_fixes_its_constant() {
    let well = Truth { domain: sphere(1.0), function: |p| -(20.0 * (p[2] - 1.0)).exp() };
    let mut samples = well.samples(300, 0);
    let lowest = samples.values.iter().copied().fold(0.0, f64::min);
    samples.values.iter_mut().filter(|value| **value > lowest).for_each(|value| *value = f64::NAN);
    let error = well.fit_error(&samples, &with_share(1.0));
    assert!(error < 0.05, "{error}");
}

#[test]
fn it_must_win_on_every_output_and_in_every_file_of_a_study() {
    let scratch = Scratch::new();
    // A name, and the cells of a row at (x, y), where the front is t.
    type Cells = fn(f64, f64, f64) -> String;
    let files: [(&str, &str, Cells); 3] = [
        ("smooth", "u", |x, y, _| format!("{}", x.sin() * y)),
        ("front", "u", |_, _, t| format!("{t}")),
        ("both", "u,v,dv_dx1,dv_dx2", |x, y, t| {
            format!("{},,{slope},{slope}", x.sin() * y, slope = 15.0 * (1.0 - t * t))
        }),
    ];
    for (name, header, cells) in files {
        let points = (0..150)
            .map(|i| [0.754_877_7, 0.569_840_3].map(|step| 2.0 * (step * f64::from(i)).fract() - 1.0));
        let rows = points.map(|[x, y]| format!("{x},{y},{}\n", cells(x, y, (15.0 * (x + y)).tanh())));
        std::fs::write(
            scratch.path(&format!("{name}.csv")),
            format!("x1,x2,{header}\n{}", String::from_iter(rows)),
        )
        .unwrap();
    }
    let flags = "--on euclidean --device cpu --max-steps 500 --width 32 --frequency 1.5 --spline auto";
    scratch.succeed(&format!("fit smooth.csv front.csv {flags}"));
    scratch.succeed(&format!("fit both.csv --values u,v {flags}"));
    let shares = ["study/smooth_csv", "study/front_csv", "both"]
        .map(|run| Field::load(scratch.path(run)).unwrap().spline_share());
    assert_eq!(shares, [1.0, 0.0, 0.0]);
}
