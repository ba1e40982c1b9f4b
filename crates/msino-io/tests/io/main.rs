//! Tests of reading and writing, through the public interface.

mod cases;
mod closed_forms;
mod columns;
mod damaged;
mod fixtures;
mod gradient_check;
mod gradients;
mod hessians;
mod meshes;
mod points;
mod real_files;
mod reference_geometry;
mod rotations;
mod second_derivatives;
mod support;
mod tables;
mod vertex_values;
