//! The axes that a user may have written labels along, and the ways to mix them up.

use std::ops::Range;

use msino_geometry::{Domain, Embedding, Sphere};

use super::pairs::dot;

/// Mixed-up axes are named only within families of at most this many.
const LARGEST_MIXED_FAMILY: usize = 8;

/// Axes that together span one factor of the domain.
pub(super) struct Family {
    pub name: &'static str,
    pub axes: Range<usize>,
    /// Whether there are more axes than dimensions, as with x, y and z on a surface.
    pub is_ambient: bool,
}

/// The axes of the domain's frames, and after them east and north or the world's axes of rotation.
pub(super) struct Axes<'a> {
    domain: &'a Domain,
    pub names: Vec<String>,
    /// The families of the frames' own axes, and the further one.
    pub own: Vec<Family>,
    pub further: Option<Family>,
}

/// A mix-up of axes within one family.
pub(super) struct Mixing<'a> {
    pub family: &'a Family,
    /// The label given for the first axis is the sign times the derivative along the second.
    pub moves: Vec<(usize, usize, f64)>,
    /// `None` if only the sign of one axis is wrong.
    pub description: Option<String>,
}

impl<'a> Axes<'a> {
    pub fn new(domain: &'a Domain) -> Self {
        let (space, mut names) = (domain.space(), Vec::<String>::new());
        let mut family = |name, is_ambient, listed: &str| {
            let start = names.len();
            names.extend(listed.split(' ').map(str::to_owned));
            Family { name, axes: start..names.len(), is_ambient }
        };
        let is_ambient = space.axis_count() > space.dimension();
        let mut own = match space {
            Domain::So3 | Domain::Se3(_) => vec![family("the rotations", false, "rx ry rz")],
            _ if is_ambient && space.dimension() == 2 => vec![family("space", true, "x y z")],
            _ => {
                let numbered: Vec<_> = (1..=space.axis_count()).map(|axis| format!("x{axis}")).collect();
                vec![family("space", is_ambient, &numbered.join(" "))]
            }
        };
        if matches!(space, Domain::Se3(_)) {
            own.push(family("the translations", false, "tx ty tz"));
        }
        for _ in space.dimension()..domain.dimension() {
            own.push(family("time", false, "time"));
        }
        let further = match space {
            Domain::So3 | Domain::Se3(_) => {
                Some(family("the rotations", false, "torque_x torque_y torque_z"))
            }
            Domain::Sphere(_) if space.dimension() == 2 => Some(family("space", false, "east north")),
            _ => None,
        };
        Self { domain, names, own, further }
    }

    /// All the frames' own axes.
    pub fn whole(&self) -> Range<usize> {
        0..self.domain.axis_count()
    }

    pub fn families(&self) -> impl Iterator<Item = &Family> {
        self.further.iter().chain(&self.own)
    }

    /// The whole, each factor and each axis.
    pub fn parts(&self) -> Vec<Range<usize>> {
        let factors = self.own.iter().map(|family| family.axes.clone());
        let singles = (0..self.names.len()).map(|axis| axis..axis + 1);
        let mut parts = Vec::new();
        for part in [self.whole()].into_iter().chain(factors).chain(singles) {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts
    }

    /// The name of a factor or an axis, or `None` for the whole.
    pub fn name_of(&self, part: &Range<usize>) -> Option<String> {
        let family = self.families().find(|family| family.axes == *part);
        let is_whole = *part == self.whole() || family.is_some() && self.own.len() == 1;
        (!is_whole).then(|| family.map_or(self.names[part.start].as_str(), |family| family.name).to_owned())
    }

    /// For each axis, the frame components of its unit vector's tangential part.
    pub fn vectors(&self, point: &[f64]) -> Vec<f64> {
        let dimension = self.domain.dimension();
        let mut vectors = vec![0.0; self.names.len() * dimension];
        for (component, row) in self.domain.frame(point).vectors().enumerate() {
            let length = dot(row, row).sqrt();
            for (axis, entry) in row.iter().enumerate() {
                vectors[axis * dimension + component] = entry / length;
            }
        }
        let further = vectors[self.whole().end * dimension..].chunks_exact_mut(dimension);
        if let (Domain::Sphere(_), Some(up)) = (self.domain.space(), point.first_chunk()) {
            let (latitude, longitude) = Sphere::lat_lon(up);
            let compass = Sphere::east_north(latitude, longitude).unwrap_or_default();
            further.zip(compass).for_each(|(vector, axis)| vector[..2].copy_from_slice(&axis));
        } else {
            // The body components of a world axis are a row of the matrix.
            further.zip(point.chunks_exact(3)).for_each(|(vector, row)| vector[..3].copy_from_slice(row));
        }
        vectors
    }

    /// The common mix-ups.
    pub fn mixings(&self) -> Vec<Mixing<'_>> {
        let mut mixings = Vec::new();
        for family in self.families().filter(|family| family.axes.len() <= LARGEST_MIXED_FAMILY) {
            let mut add = |moves, description| mixings.push(Mixing { family, moves, description });
            for a in family.axes.clone() {
                add(vec![(a, a, -1.0)], None);
                for b in family.axes.start..a {
                    let swapped = format!("those along {} and {} are swapped", self.names[b], self.names[a]);
                    add(vec![(a, b, 1.0), (b, a, 1.0)], Some(swapped.clone()));
                    for (read, real) in [(a, b), (b, a)] {
                        let turned = format!(
                            "{swapped}, and the one given for {} has the wrong sign",
                            self.names[read]
                        );
                        add(vec![(read, real, -1.0), (real, read, 1.0)], Some(turned));
                    }
                }
            }
            if family.axes.len() == 3 {
                for shift in [1, 2] {
                    let real = |index: usize| family.axes.start + (index + shift) % 3;
                    let [x, y, z] = [0, 1, 2].map(|index| &self.names[real(index)]);
                    let moves = family.axes.clone().enumerate().map(|(index, read)| (read, real(index), 1.0));
                    add(
                        moves.collect(),
                        Some(format!("three axes are swapped: they come in the order {x}, {y}, {z}")),
                    );
                }
            }
        }
        if let Some(world) = self.further.as_ref().filter(|family| family.axes.len() == 3) {
            let body = &self.own[0];
            for (read, real, words) in [(body, world, ["world", "body"]), (world, body, ["body", "world"])] {
                mixings.push(Mixing {
                    family: body,
                    moves: read
                        .axes
                        .clone()
                        .zip(real.axes.clone())
                        .map(|(read, real)| (read, real, 1.0))
                        .collect(),
                    description: Some(format!(
                        "they are about the {}'s axes but were read as about the {}'s",
                        words[0], words[1]
                    )),
                });
            }
        }
        mixings
    }
}

impl Mixing<'_> {
    /// The gradient that this mix-up would turn into `label`, given the axes' `vectors`.
    pub fn undo(&self, label: &[f64], vectors: &[f64]) -> Vec<f64> {
        let apply = |given: &[f64], is_forward: bool| {
            let mut result = given.to_vec();
            for &(read, real, sign) in &self.moves {
                let [read, real] = [read, real].map(|axis| &vectors[axis * label.len()..][..label.len()]);
                let (along_read, along_real) = (dot(read, given), sign * dot(real, given));
                for ((entry, read), real) in result.iter_mut().zip(read).zip(real) {
                    *entry += if is_forward {
                        read * (along_real - along_read)
                    } else {
                        (sign * real - read) * along_read
                    };
                }
            }
            result
        };
        // The transpose is the inverse, unless labels lost a normal part: then it starts an iteration.
        let mut gradient = apply(label, false);
        for _ in 0..if self.family.is_ambient { 6 } else { 0 } {
            let rest: Vec<f64> =
                label.iter().zip(apply(&gradient, true)).map(|(label, made)| label - made).collect();
            gradient.iter_mut().zip(apply(&rest, false)).for_each(|(entry, change)| *entry += change);
        }
        gradient
    }
}
