//! Shaded views of meshes and point clouds.

use std::array::from_fn;

use crate::{
    Axis, ColourScale, Panel,
    colours::{BAR_HEIGHT, striped},
    panel::{Area, Mark, TITLE_HEIGHT},
    raster::{Raster, WHITE, block, disc, resolution},
};

const WIDTH: f64 = 336.0;
const MOST_HEIGHT: f64 = 260.0;
/// Towards the light: right, up, and out of the page.
const LIGHT: [f64; 3] = [-0.3, 0.45, 0.84];
/// Steps of brightness. More would only make the files larger.
const SHADES: f64 = 48.0;

/// A surface in space.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Where each vertex lies.
    pub positions: Vec<[f64; 3]>,
    /// Each vertex's unit normal, of either sign.
    pub normals: Vec<[f64; 3]>,
    /// The triangles. Without any, each vertex is drawn as a disc.
    pub triangles: Vec<[u32; 3]>,
    /// The distance between neighbouring vertices, which sizes those discs.
    pub spacing: f64,
}

/// What shows at one pixel.
#[derive(Clone, Copy, Debug)]
struct Fragment {
    vertices: [u32; 3],
    weights: [f32; 3],
    nearness: f32,
}

impl Fragment {
    fn blend(&self, number: impl Fn(usize) -> f64) -> f64 {
        (0..3).map(|corner| f64::from(self.weights[corner]) * number(self.vertices[corner] as usize)).sum()
    }

    fn nearest_vertex(&self) -> usize {
        let corner = (0..3).max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b]));
        self.vertices[corner.unwrap_or(0)] as usize
    }
}

/// A surface as seen from one side, on which any values can then be painted.
#[derive(Clone, Debug)]
pub struct View {
    name: String,
    area: Area,
    fragments: Vec<Option<Fragment>>,
    brightness: Vec<f64>,
}

impl View {
    /// Looks along the coordinate axis in which the shape is thinnest, from its positive or negative side.
    pub fn new(shape: &Shape, from_positive: bool) -> Self {
        let ranges: [[f64; 2]; 3] = from_fn(|axis| {
            let numbers = || shape.positions.iter().map(|position| position[axis]);
            [numbers().fold(f64::MAX, f64::min), numbers().fold(f64::MIN, f64::max)]
        });
        let extents = ranges.map(|[least, most]| most - least);
        let depth = (0..3).min_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(2);
        let sign = if from_positive { 1.0 } else { -1.0 };
        // Up is z where it can be, and the three axes stay right-handed.
        let (right, up, handedness) = [(1, 2, 1.0), (0, 2, -1.0), (0, 1, 1.0)][depth];
        let turn = |vector: [f64; 3]| [sign * handedness * vector[right], vector[up], sign * vector[depth]];

        let height = (WIDTH * extents[up] / extents[right]).round().clamp(80.0, MOST_HEIGHT);
        let area = Area { left: 12.0, top: TITLE_HEIGHT, width: WIDTH, height: height.max(80.0) };
        let size = resolution(&area);
        let zoom = 0.97 * (size[0] as f64 / extents[right]).min(size[1] as f64 / extents[up]);
        let on_page = |position: &[f64; 3]| {
            let [x, y, z] = turn(from_fn(|axis| position[axis] - ranges[axis][0] - extents[axis] / 2.0));
            [size[0] as f64 / 2.0 + zoom * x, size[1] as f64 / 2.0 - zoom * y, zoom * z]
        };
        let places: Vec<[f64; 3]> = shape.positions.iter().map(on_page).collect();
        let depths = Axis::spanning("", places.iter().map(|place| place[2]));
        let brightness = places.iter().enumerate().map(|(vertex, place)| {
            let normal = shape.normals.get(vertex).map_or(LIGHT, |&normal| turn(normal));
            let facing = (0..3).map(|axis| normal[axis] * LIGHT[axis]).sum::<f64>() * normal[2].signum();
            (0.5 + 0.52 * facing.max(0.0)) * (0.88 + 0.12 * depths.share(place[2]))
        });
        Self {
            name: format!("from {}{}", if from_positive { '+' } else { '−' }, ['x', 'y', 'z'][depth]),
            area,
            brightness: brightness.collect(),
            fragments: rasterise(shape, &places, (1.5 * zoom * shape.spacing).clamp(1.0, 24.0), size),
        }
    }

    /// Where the eye is, such as `from +x`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Paints a value for each vertex: grey where it is NaN, and striped where `extrapolated` is set.
    pub fn panel(&self, title: &str, values: &[f64], extrapolated: &[bool], scale: &ColourScale) -> Panel {
        let (size, value) =
            (resolution(&self.area), |vertex: usize| values.get(vertex).copied().unwrap_or(f64::NAN));
        let picture = Raster::new(size, |column, row| {
            let Some(fragment) = &self.fragments[row * size[0] + column] else { return WHITE };
            // Next to a missing value, each vertex colours only the part of the triangle nearest to it.
            let blended = fragment.blend(value);
            let mut colour =
                scale.colour(if blended.is_nan() { value(fragment.nearest_vertex()) } else { blended });
            if fragment.blend(|vertex| f64::from(extrapolated.get(vertex) == Some(&true))) > 0.5 {
                colour = striped(colour, column, row);
            }
            let shade = (fragment.blend(|vertex| self.brightness[vertex]) * SHADES).round() / SHADES;
            colour[..3].iter_mut().for_each(|channel| *channel = (f64::from(*channel) * shade) as u8);
            colour
        });
        let mut panel = Panel::new(title, self.area.bottom() + BAR_HEIGHT);
        panel.marks.push(Mark::Picture(self.area, picture));
        scale.draw(&mut panel);
        panel
    }
}

/// The nearest part of the shape at each pixel. `places` are the vertices' columns, rows and nearness.
fn rasterise(shape: &Shape, places: &[[f64; 3]], radius: f64, size: [usize; 2]) -> Vec<Option<Fragment>> {
    let mut fragments: Vec<Option<Fragment>> = vec![None; size[0] * size[1]];
    let mut offer = |pixel: usize, fragment: Fragment| {
        if fragments[pixel].is_none_or(|shown| fragment.nearness > shown.nearness) {
            fragments[pixel] = Some(fragment);
        }
    };
    for &vertices in &shape.triangles {
        let [Some(&a), Some(&b), Some(&c)] = vertices.map(|vertex| places.get(vertex as usize)) else {
            continue;
        };
        let corner = |pick: fn(f64, f64) -> f64| from_fn(|axis| pick(pick(a[axis], b[axis]), c[axis]));
        for [column, row] in block(corner(f64::min), corner(f64::max), size) {
            let (x, y) = (column as f64 + 0.5, row as f64 + 0.5);
            let areas =
                [(b, c), (c, a), (a, b)].map(|(p, q)| (p[0] - x) * (q[1] - y) - (p[1] - y) * (q[0] - x));
            let weights = areas.map(|area| area / areas.iter().sum::<f64>());
            if weights.iter().all(|&weight| weight >= -1e-9) {
                let nearness = (weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) as f32;
                offer(
                    row * size[0] + column,
                    Fragment { vertices, weights: weights.map(|weight| weight as f32), nearness },
                );
            }
        }
    }
    for (vertex, &[x, y, z]) in (0..).zip(places).filter(|_| shape.triangles.is_empty()) {
        for (pixel, squared) in disc([x, y], radius, size) {
            // A disc falls away from its centre, so that neighbours meet halfway.
            let nearness = (z - 2.0 * squared / radius) as f32;
            offer(pixel, Fragment { vertices: [vertex; 3], weights: [1.0, 0.0, 0.0], nearness });
        }
    }
    fragments
}
