//! The progress bar of a fit. It is drawn only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use msino::Event;

const LENGTH: u64 = 1000;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{elapsed:>4} {bar:24} {wide_msg}").expect("a valid template");
        let bar = ProgressBar::new(LENGTH).with_style(style).with_message("choosing settings");
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
        Self(bar)
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Trial(trial) => self.0.set_message(format!(
                "trial of frequency {}, width {}: relative error {:.2e}",
                trial.frequency, trial.width, trial.validation_error
            )),
            Event::Step { metrics, fraction } => {
                self.0.set_position((fraction * LENGTH as f64) as u64);
                self.0.set_message(format!(
                    "network {}, step {}: relative error {:.2e}",
                    metrics.network + 1,
                    metrics.step,
                    metrics.validation_error
                ));
            }
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
