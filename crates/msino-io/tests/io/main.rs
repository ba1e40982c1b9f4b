//! Tests of reading and writing, through the public interface.

mod closed_forms;
mod columns;
mod damaged;
mod fixtures;
mod gradient_check;
mod gradients;
mod meshes;
mod points;
mod real_files;
mod support;
mod tables;
mod vertex_values;
