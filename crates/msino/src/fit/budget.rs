//! When training ends, and how its steps shrink on the way.
//!
//! The clock only ever decides a number of steps, so that the same number replays the run.

use std::{f64::consts::PI, ops::RangeInclusive, time::Instant};

use serde::{Deserialize, Serialize};

use crate::{Schedule, StopReason};

/// The tenths of a run before its late decay.
const STEADY_TENTHS: usize = 7;

/// The spent shares of a budget at which a network may leave the rest to others.
const SHARES: RangeInclusive<f64> = 0.08..=0.33;

/// The time of a whole fit. It stands still while it is saved.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(f64, Option<f64>)", into = "(f64, Option<f64>)")]
pub(super) struct Clock {
    start: Instant,
    /// The seconds that had passed before `start`.
    earlier: f64,
    limit: Option<f64>,
}

impl From<(f64, Option<f64>)> for Clock {
    fn from((earlier, limit): (f64, Option<f64>)) -> Self {
        Self { start: Instant::now(), earlier, limit }
    }
}

impl From<Clock> for (f64, Option<f64>) {
    fn from(clock: Clock) -> Self {
        (clock.seconds(), clock.limit)
    }
}

impl Clock {
    pub fn start(limit: Option<f64>) -> Self {
        (0.0, limit).into()
    }

    pub fn seconds(&self) -> f64 {
        self.earlier + self.start.elapsed().as_secs_f64()
    }

    /// The seconds at which this share of the limit has passed.
    pub fn at(&self, share: f64) -> f64 {
        self.limit.map_or(f64::INFINITY, |limit| share * limit)
    }
}

/// The steps and time of one network.
#[derive(Serialize, Deserialize)]
pub(super) struct Budget {
    pub clock: Clock,
    pub began: f64,
    /// The time by which the steps should be done, and the time at which they are cut off.
    target: f64,
    deadline: f64,
    pub steps: usize,
    set_by_clock: bool,
    /// Whether what this network leaves would go to others.
    pub may_share: bool,
}

/// The fewest steps whose late decay starts at or after this one.
pub(super) fn steps_steady_until(step: usize) -> usize {
    (step * 10).div_ceil(STEADY_TENTHS)
}

impl Budget {
    /// At most `steps`, cut short to end near the time `target`, and never after `deadline`.
    pub fn new(clock: Clock, steps: usize, target: f64, deadline: f64) -> Self {
        Self { clock, began: clock.seconds(), target, deadline, steps, set_by_clock: false, may_share: false }
    }

    fn time_share(&self) -> f64 {
        (self.clock.seconds() - self.began) / (self.target - self.began).max(1e-9)
    }

    /// The share of the budget that is spent.
    pub fn fraction(&self, step: usize) -> f64 {
        let time_share = if self.set_by_clock { 0.0 } else { self.time_share() };
        time_share.max(step as f64 / self.steps as f64).min(1.0)
    }

    /// Why there is no step after this many, if so. Fixes the last step once the time for the decay has come.
    pub fn spent(&mut self, step: usize) -> Option<StopReason> {
        if step > 0
            && steps_steady_until(step) < self.steps
            && self.time_share() * 10.0 >= STEADY_TENTHS as f64
        {
            (self.steps, self.set_by_clock) = (steps_steady_until(step), true);
        }
        let is_late = step > 0 && self.clock.seconds() >= self.deadline;
        (step >= self.steps || is_late).then_some(if self.set_by_clock || is_late {
            StopReason::MaxTime
        } else {
            StopReason::MaxSteps
        })
    }

    /// Whether this many more seconds would end before the steps should be done.
    pub fn has_time_for(&self, seconds: f64) -> bool {
        self.clock.seconds() + seconds <= self.target
    }

    /// Whether ending now would leave room for a few more networks, but not for many.
    pub fn is_worth_sharing(&self, step: usize) -> bool {
        self.may_share && SHARES.contains(&self.fraction(step))
    }

    /// Whether the late decay has begun.
    pub fn is_ending(&self, step: usize) -> bool {
        step > self.steps * STEADY_TENTHS / 10
    }

    /// The schedule's factor on the step.
    pub fn rate(&self, schedule: Schedule, step: usize) -> f64 {
        match schedule {
            Schedule::Auto | Schedule::Constant => 1.0,
            Schedule::Late => {
                ((self.steps - step) as f64 / (self.steps - self.steps * STEADY_TENTHS / 10) as f64).min(1.0)
            }
            Schedule::Cosine => 0.5 + 0.5 * (PI * self.fraction(step)).cos(),
            Schedule::Inverse => 100.0 / (100.0 + step as f64),
        }
    }
}
