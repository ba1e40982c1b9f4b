//! Defaults, options, stopping and repeatability.

use msino::{
    Activation, Cap, Derivatives, DeviceChoice, Fitter, Lambda, OptimizerKind, Samples, Schedule, Settings,
    SplineShare, StopReason,
};

use crate::support::*;

fn defaults(steps: usize) -> Settings {
    Settings { device: DeviceChoice::Cpu, max_steps: Some(steps), ..Settings::default() }
}

fn noisy(count: usize) -> Samples {
    let (mut samples, random) = (saddle(1.0).samples(count, 0), &mut generator(1));
    samples
        .values
        .iter_mut()
        .chain(samples.gradients.iter_mut().flatten())
        .for_each(|label| *label += 0.1 * noise(random));
    samples
}

fn predictions(fit: &msino::Fit) -> Vec<f64> {
    fit.field.predict(&random_points(&sphere(1.0), 50, 5), Derivatives::NONE).unwrap().values
}

#[test]
fn every_option_trains() {
    let (truth, base) = (saddle(1.0), quick(200));
    let samples = truth.samples(300, 0);
    for (settings, bound) in [
        (base.clone(), 0.003),
        (Settings { batch: Some(32), ..base.clone() }, 0.03),
        (Settings { batch: Some(32), schedule: Schedule::Inverse, ..base.clone() }, 0.03),
        (Settings { schedule: Schedule::Cosine, ..base.clone() }, 0.01),
        (Settings { lambda: Lambda::Paper, ..base.clone() }, 0.01),
        (Settings { activation: Activation::Tanh, ..base.clone() }, 0.02),
        (Settings { activation: Activation::Silu, ..base.clone() }, 0.02),
        (Settings { activation: Activation::Softplus, ..base.clone() }, 0.05),
        (Settings { cap: Cap::Layerwise, ..base.clone() }, 0.1),
        (Settings { cap: Cap::Frobenius, ..base.clone() }, 0.1),
        (Settings { optimizer: OptimizerKind::Adam, ..base.clone() }, 0.1),
        (Settings { optimizer: OptimizerKind::Sgd, ..base.clone() }, 0.5),
        (Settings { optimizer: OptimizerKind::Newton, ..quick(6) }, 0.01),
    ] {
        let error = truth.fit_error(&samples, &settings);
        assert!(error < bound, "{error} with {settings:?}");
    }
}

#[test]
fn the_step_never_exceeds_its_cap() {
    for optimizer in [OptimizerKind::Metric, OptimizerKind::Sgd] {
        let fit = msino::fit(&saddle(1.0).samples(300, 0), &Settings { optimizer, ..quick(100) }).unwrap();
        assert_eq!(fit.metrics.last().unwrap().step, 100);
        for row in fit.metrics {
            assert!(row.step_size > 0.0 && row.step_size * row.curvature.unwrap() <= 1.0 + 1e-6, "{row:?}");
            assert!((row.value_loss + row.gradient_loss - row.loss).abs() < 1e-12);
        }
    }
}

#[test]
fn trials_follow_the_frequency_of_the_data() {
    let rough = Truth { domain: sphere(1.0), function: |p| (14.0 * p[0]).sin() * (11.0 * p[2]).cos() };
    let [low, high] = [saddle(1.0), rough]
        .map(|truth| msino::fit(&truth.value_samples(1500, 0), &defaults(400)).unwrap().summary);
    assert!(high.settings.frequency.unwrap() > 2.0 * low.settings.frequency.unwrap(), "{low:?} {high:?}");
    assert!(high.validation.as_ref().unwrap().relative_rmse.unwrap() < 0.1, "{high:?}");
}

#[test]
fn noisy_data_stops_early_and_is_averaged_below_its_noise() {
    let fit = msino::fit(&noisy(200), &Settings { max_steps: None, ..defaults(0) }).unwrap();
    assert_eq!(fit.summary.stop_reason, StopReason::EarlyStopping);
    assert!(fit.field.networks() > 1);
    let first = &fit.summary.networks[0];
    let least = fit
        .metrics
        .iter()
        .filter(|row| row.network == 0)
        .map(|row| row.validation_error)
        .fold(f64::INFINITY, f64::min);
    assert!(first.validation_error <= least && first.best_step < first.steps);
    let error = fit.field.evaluate(&saddle(1.0).value_samples(500, 9)).unwrap().rmse.unwrap();
    assert!(error < 0.04, "{error}");
}

#[test]
fn a_seed_repeats_exactly_and_another_differs() {
    let [first, again, other] = [3, 3, 4].map(|seed| {
        predictions(&msino::fit(&noisy(300), &Settings { seed, batch: Some(64), ..defaults(100) }).unwrap())
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn the_summary_replays_a_fit_of_several_networks() {
    let fit = msino::fit(&noisy(150), &Settings { batch: Some(64), ..defaults(1500) }).unwrap();
    assert!(fit.field.networks() > 1 && fit.summary.steps <= 1500);
    let replay = msino::fit(&noisy(150), &fit.summary.settings).unwrap();
    assert!(replay.summary.trials.is_empty());
    assert_eq!(predictions(&replay), predictions(&fit));
}

#[test]
fn a_time_limit_ends_the_fit() {
    let settings = Settings { max_time: Some(0.001), max_steps: None, ..defaults(0) };
    let fit = msino::fit(&saddle(1.0).samples(3000, 0), &settings).unwrap();
    assert_eq!(fit.summary.stop_reason, StopReason::MaxTime);
    assert!(predictions(&fit).iter().all(|value| value.is_finite()));
}

#[test]
fn units_matter_less_than_the_seed() {
    let error = |spline: f64, radius: f64, scale: f64, shift: f64, seed: u64| {
        let convert = |mut samples: Samples| {
            samples.domain = sphere(radius);
            samples.values.iter_mut().for_each(|value| *value = *value * scale + shift);
            samples.gradients.iter_mut().flatten().for_each(|label| *label *= scale / radius);
            samples
        };
        let field = msino::fit(
            &convert(noisy(200)),
            &Settings { seed, spline: Some(SplineShare::Fixed(spline)), ..defaults(300) },
        )
        .unwrap()
        .field;
        field.evaluate(&convert(saddle(1.0).samples(500, 9))).unwrap().relative_rmse.unwrap()
    };
    let plain = [0.0, 1.0].map(|spline| error(spline, 1.0, 1.0, 0.0, 0));
    let by_seed = (1..4).map(|seed| (error(0.0, 1.0, 1.0, 0.0, seed) - plain[0]).abs()).fold(0.0, f64::max);
    // No seed moves a spline, so units may move it only by rounding.
    for (spline, plain, allowed) in [(0.0, plain[0], by_seed), (1.0, plain[1], 1e-7)] {
        for [radius, scale, shift] in [[1e3, 1.0, 0.0], [1.0, 1e3, 0.0], [1e-3, 1e-3, 1e3]] {
            let changed = error(spline, radius, scale, shift, 0);
            assert!(
                (changed - plain).abs() <= allowed,
                "{changed} against {plain}, where {allowed} is allowed"
            );
        }
    }
}

#[test]
fn repeated_points_and_groups_do_not_leak_into_validation() {
    // Pure noise can only be memorised, so an honest validation error is about its spread.
    let (points, random) = (random_points(&sphere(1.0), 60, 0), &mut generator(0));
    let values = Vec::from_iter((0..60).map(|_| noise(random))).repeat(5);
    let repeated = Samples::new(sphere(1.0), points.repeat(5), values).unwrap();
    let mut grouped = Samples { groups: Some((0..300).map(|row| row % 60).collect()), ..repeated.clone() };
    grouped.points.iter_mut().for_each(|number| *number += 1e-9 * noise(random));
    let leaking = Samples { groups: None, ..grouped.clone() };
    let error = |samples| {
        msino::fit(samples, &Settings { frequency: Some(6.0), ..quick(200) })
            .unwrap()
            .summary
            .validation
            .unwrap()
            .relative_rmse
            .unwrap()
    };
    assert!(error(&repeated) > 0.6 && error(&grouped) > 0.6 && error(&leaking) < 0.1);
}

#[test]
fn the_users_validation_samples_give_the_score() {
    let (samples, validation, settings) = (noisy(100), saddle(1.0).samples(100, 7), quick(50));
    let fit = Fitter::new(&samples, &settings).with_validation(&validation).run(|_| {}).unwrap();
    assert_eq!(fit.summary.validation, Some(fit.field.evaluate(&validation).unwrap()));
}

#[test]
fn tiny_data_gives_finite_predictions() {
    for count in [1, 2, 3, 17] {
        for samples in [saddle(1.0).samples(count, 0), saddle(1.0).value_samples(count, 0)] {
            let fit = msino::fit(&samples, &defaults(100)).unwrap();
            assert!(predictions(&fit).iter().all(|value| value.abs() < 10.0), "{count} samples");
            assert!(fit.field.evaluate(&samples).unwrap().rmse.unwrap() < 0.1, "{count} samples");
        }
    }
}

#[test]
fn points_away_from_the_data_are_marked() {
    let samples = saddle(1.0).samples(1000, 0);
    let north = Vec::from_iter((0..1000).filter(|row| samples.points[3 * row + 2] > 0.0));
    let field = msino::fit(&samples.select(&north), &quick(10)).unwrap().field;
    let answers = field
        .predict_table(&table("lat lon", [vec![50.0, 10.0], vec![-50.0, 10.0]]), Derivatives::NONE)
        .unwrap();
    assert_eq!(answers.names().last().unwrap(), "extrapolated");
    assert_eq!(answers.column("extrapolated").unwrap(), [0.0, 1.0]);
}
