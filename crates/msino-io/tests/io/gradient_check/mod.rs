//! The check of gradient labels against values.

mod correct;
mod fields;
mod mistakes;

use msino_io::{GradientVerdict, Samples};

fn verdict(samples: &Samples) -> GradientVerdict {
    samples.check_gradients().outputs.remove(0).verdict
}
