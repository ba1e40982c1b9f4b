//! Every test runs on each device that is present.

mod geodesic;
mod jets;
mod newton;
mod optimizers;
mod oracle;
mod passes;
mod sparse;
mod support;
