//! The axes that gradient columns can name, as tangent vectors.

use std::ops::Range;

use msino_geometry::{Domain, Embedding, Sphere};

use super::chart::{Chart, Form, Site, leading};
use super::names::{TIME, TRANSLATION, XYZ};

/// A family of axes that together span one factor of the domain.
#[derive(Clone)]
pub(crate) struct Axes {
    /// In lower case. Empty names cannot be written in a `d<value>_d<axis>` column.
    pub names: Vec<String>,
    /// Whether gradients at such points are written along these axes.
    matches_points: bool,
    /// The frame vectors that the axes span.
    pub(super) span: Range<usize>,
    /// `force` or `torque`, if such columns hold minus the derivatives along these axes.
    pub(super) load: Option<&'static str>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Axes of the domain's frame from `first` on, where one unit is `stretch` of the frame's.
    Own { first: usize, stretch: f64 },
    /// East and north.
    Compass,
    /// Radians about the world's axes.
    World,
}

impl Axes {
    fn new(names: &[impl AsRef<str>], span: Range<usize>, kind: Kind) -> Self {
        let names = names.iter().map(|name| name.as_ref().to_ascii_lowercase()).collect();
        Self { names, matches_points: true, span, load: None, kind }
    }

    fn own(names: &[impl AsRef<str>], span: Range<usize>, first: usize) -> Self {
        Self::new(names, span, Kind::Own { first, stretch: 1.0 })
    }

    fn loaded(self, load: &'static str) -> Self {
        Self { load: (self.names.len() <= XYZ.len()).then_some(load), ..self }
    }

    fn alternative(self) -> Self {
        Self { matches_points: false, ..self }
    }
}

impl Chart {
    /// Every family of axes that the domain has.
    pub fn axes(&self) -> Vec<Axes> {
        let space = self.domain.space();
        let (all, names) = (0..space.dimension(), &self.names[..self.form_width]);
        let compass = Axes::new(&["east", "north"], 0..2, Kind::Compass);
        let ambient = Axes::own(&XYZ, 0..2, 0).loaded("force");
        let mut families = match (self.form, space) {
            (Form::LatLon, _) => vec![compass, ambient.alternative()],
            (Form::OnSphere { radius }, Domain::Sphere(sphere)) => {
                let kind = Kind::Own { first: 0, stretch: sphere.radius() / radius };
                let mut families = vec![Axes::new(names, all, kind).loaded("force")];
                families.extend((sphere.dimension() == 2).then(|| compass.alternative()));
                families
            }
            (Form::Quaternion | Form::Matrix, _) => vec![
                Axes::own(&["rx", "ry", "rz"], 0..3, 0),
                Axes::new(&[""; 3], 0..3, Kind::World).loaded("torque").alternative(),
            ],
            (_, Domain::Surface(_)) => vec![ambient],
            (_, Domain::Euclidean(_)) => vec![Axes::own(names, all, 0).loaded("force")],
            _ => vec![Axes::own(names, all, 0)],
        };
        if matches!(space, Domain::Se3(_)) {
            families.push(Axes::own(&TRANSLATION, 3..6, 3).loaded("force"));
        }
        if matches!(self.domain, Domain::WithTime(_)) {
            families.push(Axes::own(&[TIME], space.dimension()..space.dimension() + 1, space.axis_count()));
        }
        families
    }

    /// The families that predictions are written along.
    pub fn matching_axes(&self) -> Vec<Axes> {
        let mut families = self.axes();
        families.retain(|axes| axes.matches_points);
        families
    }

    /// Writes a row of frame components for each axis: the velocity of moving along it at one of
    /// its units per unit time. A derivative along the axis is that row times the gradient.
    pub fn axis_vectors(&self, families: &[Axes], site: &Site, vectors: &mut Vec<f64>) {
        let dimension = self.domain.dimension();
        let mut frame = None;
        vectors.clear();
        for axes in families {
            let start = vectors.len();
            vectors.resize(start + axes.names.len() * dimension, 0.0);
            let rows = vectors[start..].chunks_exact_mut(dimension);
            match axes.kind {
                Kind::Own { first, stretch } => {
                    let frame = frame.get_or_insert_with(|| self.domain.frame(&site.point));
                    let spanned = frame.vectors().enumerate().take(axes.span.end).skip(axes.span.start);
                    for (component, along_axes) in spanned {
                        let scale = stretch / along_axes.iter().map(|number| number * number).sum::<f64>();
                        let column = vectors[start + component..].iter_mut().step_by(dimension);
                        column.zip(&along_axes[first..]).for_each(|(entry, number)| *entry = number * scale);
                    }
                }
                Kind::Compass => {
                    for (row, direction) in rows.zip(self.east_north(site)) {
                        row[..2].copy_from_slice(&direction);
                    }
                }
                // The body components of a world axis are a row of the matrix.
                Kind::World => {
                    for (row, direction) in rows.zip(site.point.chunks_exact(3)) {
                        row[..3].copy_from_slice(direction);
                    }
                }
            }
        }
    }

    fn east_north(&self, site: &Site) -> [[f64; 2]; 2] {
        // At a pole only the given longitude says where east is.
        let (latitude, longitude) = match self.form {
            Form::LatLon => (site.given[0], site.given[1]),
            _ => Sphere::lat_lon(&leading(&site.point)),
        };
        Sphere::east_north(latitude, longitude).unwrap_or([[f64::NAN; 2]; 2])
    }
}
