//! The library and the command, as users call them.

#[cfg(feature = "cli")]
mod command;
mod domains;
#[cfg(feature = "cli")]
mod files;
mod labels;
mod models;
#[cfg(feature = "cli")]
mod real_data;
#[cfg(feature = "cli")]
mod report;
mod resuming;
mod spline;
mod support;
mod training;
