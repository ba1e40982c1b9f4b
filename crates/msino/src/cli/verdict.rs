//! How a fit went, in words.

use msino::{SplineShare, StopReason, Summary};

/// Why training stopped, as a clause.
pub fn why_stopped(reason: StopReason) -> &'static str {
    match reason {
        StopReason::MaxTime => "the time ran out, and more may help",
        StopReason::MaxSteps => "the steps ran out, and more may help",
        StopReason::EarlyStopping => "the error had stopped falling",
        StopReason::Interrupted => "it was interrupted",
    }
}

/// Two lines for the terminal.
pub fn verdict(summary: &Summary) -> String {
    let scores = summary.validation.as_ref();
    let error = match scores.map(|scores| (scores.rmse, scores.relative_rmse, scores.gradient_rmse)) {
        Some((Some(rmse), Some(relative), _)) => {
            format!("validation RMSE {rmse:.3e} ({relative:.2e} of the labels' spread)")
        }
        Some((Some(rmse), None, _)) => format!("validation RMSE {rmse:.3e}"),
        Some((None, _, Some(rmse))) => format!("validation RMSE of the gradient {rmse:.3e}"),
        _ => "no rows were held back, so there is no validation error".to_owned(),
    };
    let reason = why_stopped(summary.stop_reason);
    let (spline, subject) = match summary.settings.spline {
        Some(SplineShare::Fixed(share)) if share > 0.0 => {
            (format!(", with a kernel spline as {:.0} % of the model", 100.0 * share), "the networks ")
        }
        _ => Default::default(),
    };
    format!(
        "{error}{spline}\n{subject}stopped after {} steps and {:.1} s: {reason}",
        summary.steps, summary.seconds
    )
}
