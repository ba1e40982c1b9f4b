//! Tables, meshes and surface values as their users save them.
