//! Integration tests of `msino-geometry`.

mod coverage;
mod domains;
mod encodings;
mod manifold_checks;
mod manifolds;
mod rotations;
mod spline;
mod support;
mod surfaces;
