//! Every test runs on each device that is present.

mod jets;
mod optimizers;
mod oracle;
mod passes;
mod sparse;
mod support;
