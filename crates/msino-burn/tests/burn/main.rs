//! Every test runs on each device that is present.

mod geodesic;
mod jets;
mod modules;
mod newton;
mod optimizers;
mod oracle;
mod passes;
mod rules;
mod sparse;
mod support;
