//! Tests of reading and writing, through the public interface.

mod arrays;
mod cases;
mod closed_forms;
mod columns;
mod damaged;
mod derived_gradients;
mod fixtures;
mod gradient_check;
mod gradients;
mod grids;
mod hessians;
mod masks;
mod meshes;
mod netcdf;
mod outputs;
mod points;
mod real_files;
mod real_series;
mod reference_geometry;
mod rotations;
mod second_derivatives;
mod support;
mod tables;
mod trajectories;
mod vertex_values;
