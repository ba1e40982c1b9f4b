//! The subdivided icosahedron.

use std::collections::HashMap;
use std::f64::consts::PI;

use super::{TriangleMesh, Vector};

impl TriangleMesh {
    /// A unit sphere with 10·4ⁿ + 2 vertices and outward normals, after n subdivisions.
    ///
    /// # Panics
    /// Above 10 subdivisions, which would pass the limit on vertices.
    pub fn icosphere(subdivisions: usize) -> Self {
        assert!(subdivisions <= 10, "an icosphere has at most 10 subdivisions");
        // Two poles, and a zigzag of ten vertices around the equator.
        let zigzag = (0..10).map(|index| {
            let (sin, cos) = (f64::from(index) * PI / 5.0).sin_cos();
            Vector::new(cos, sin, if index % 2 == 0 { 0.5 } else { -0.5 }).normalize()
        });
        let mut vertices: Vec<Vector> = zigzag.chain([Vector::z(), -Vector::z()]).collect();
        let mut triangles: Vec<[u32; 3]> = (0..5)
            .flat_map(|fifth| {
                let [a, b, c, d] = [0, 1, 2, 3].map(|step| (2 * fifth + step) % 10);
                [[10, a, c], [a, b, c], [c, b, d], [11, d, b]]
            })
            .collect();
        for _ in 0..subdivisions {
            let mut midpoints = HashMap::new();
            let mut midpoint = |a: u32, b: u32| {
                *midpoints.entry((a.min(b), a.max(b))).or_insert_with(|| {
                    vertices.push((vertices[a as usize] + vertices[b as usize]).normalize());
                    vertices.len() as u32 - 1
                })
            };
            let split = |[a, b, c]: [u32; 3]| {
                let (ab, bc, ca) = (midpoint(a, b), midpoint(b, c), midpoint(c, a));
                [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
            };
            triangles = triangles.into_iter().flat_map(split).collect();
        }
        let vertices = vertices.into_iter().map(Into::into).collect();
        Self::new(vertices, triangles).expect("an icosphere is a valid mesh")
    }
}
