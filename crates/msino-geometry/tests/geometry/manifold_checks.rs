//! The property suite passes every manifold, and names the fault in a broken one.

use msino_geometry::{
    CurvatureBounds, Domain, Embedding, Euclidean, Factor, Hyperbolic, KnownEigenfunction, Manifold,
    ManifoldError, Product, Property, Se3, So3, Sphere, Torus, check_manifold,
};
use rand::Rng;

type Named = (String, Box<dyn Manifold>);

fn named(manifold: impl Manifold + std::fmt::Debug + 'static) -> Named {
    (format!("{manifold:?}"), Box::new(manifold))
}

fn product(parts: Vec<Named>) -> Named {
    let (names, parts): (Vec<_>, _) = parts.into_iter().unzip();
    (names.join(" × "), Box::new(Product::new(parts).unwrap()))
}

fn every_manifold() -> Result<Vec<Named>, ManifoldError> {
    let mut all = vec![named(So3), named(Torus::with_radii(vec![0.5, 2.0, 7.0])?)];
    for dimension in [1, 2, 3, 7] {
        all.push(named(Euclidean::new(dimension)?));
        all.push(named(Hyperbolic::new(dimension)?));
        all.push(named(Torus::new(dimension)?));
        all.push(named(Sphere::new(dimension, 1.0)?));
    }
    for length in [1e-3, 0.7, 6371.0] {
        all.push(named(Sphere::new(2, length)?));
        all.push(named(Se3::new(length)?));
        let globe = Domain::Sphere(Sphere::new(2, length)?);
        let with_time = Domain::WithTime(Box::new(globe));
        all.push((format!("{with_time:?}"), with_time.manifold().unwrap()));
    }
    all.push(product(vec![named(So3)]));
    all.push(product(vec![named(Sphere::new(2, 2.0)?), named(Hyperbolic::new(2)?)]));
    let inner = product(vec![named(Torus::new(2)?), named(Sphere::new(3, 0.5)?)]);
    all.push(product(vec![named(Se3::new(3.0)?), inner, named(Euclidean::LINE)]));
    Ok(all)
}

#[test]
fn every_manifold_has_every_property() {
    for (name, manifold) in every_manifold().unwrap() {
        for seed in 0..4 {
            if let Err(violation) = check_manifold(&*manifold, seed) {
                panic!("{name}, seed {seed}: {violation}");
            }
        }
    }
}

#[test]
fn a_sphere_too_large_for_stack_scratch_has_every_property() {
    check_manifold(&Sphere::new(50, 1.0).unwrap(), 0).unwrap();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    FactorsLeaveAGap,
    SamplesOffTheManifold,
    CayleyForExp,
    InjectivityRadiusTooLarge,
    FrobeniusDistance,
    TransportShrinks,
    TransportByGroupMultiplication,
    CurvatureTooSmall,
    FrameAxesSwapped,
    LaplacianHalved,
    LaplacianNotWritten,
    EigenvalueOff,
}

/// The rotation group with one plausible mistake.
impl Embedding for Fault {
    fn dimension(&self) -> usize {
        3
    }

    fn point_length(&self) -> usize {
        9
    }

    fn embedding_dimension(&self) -> usize {
        9
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        let mut rows = [[0.0; 9]; 5];
        So3.seeds(point, rows.as_flattened_mut());
        match self {
            Self::FrameAxesSwapped => rows.swap(1, 2),
            Self::LaplacianHalved => rows[4] = rows[4].map(|entry| 0.5 * entry),
            _ => {}
        }
        let count = if *self == Self::LaplacianNotWritten { 36 } else { 45 };
        seeds[..count].copy_from_slice(&rows.as_flattened()[..count]);
    }

    fn factors(&self) -> Vec<Factor> {
        let axes = usize::from(*self == Self::FactorsLeaveAGap)..3;
        vec![Factor { axes, coordinates: 0..9 }]
    }
}

impl Fault {
    /// `wrong` if this is `fault`, otherwise 1.
    fn factor(self, fault: Self, wrong: f64) -> f64 {
        if self == fault { wrong } else { 1.0 }
    }
}

impl Manifold for Fault {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        So3.exp(point, tangent, reached);
        if *self == Self::CayleyForExp {
            let (point, tangent) = (point.try_into().unwrap(), tangent.try_into().unwrap());
            reached.copy_from_slice(&So3.cayley_retraction(point, tangent));
        }
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        So3.log(from, to, tangent);
    }

    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        So3.transport(from, to, vector, carried);
        carried[0] *= self.factor(Self::TransportShrinks, 0.9999);
        if *self == Self::TransportByGroupMultiplication {
            carried.copy_from_slice(vector);
        }
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        So3.sample(rng, point);
        point[0] *= self.factor(Self::SamplesOffTheManifold, 1.0001);
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::constant(0.25 * self.factor(Self::CurvatureTooSmall, 0.95))
    }

    fn injectivity_radius(&self) -> f64 {
        So3.injectivity_radius() * self.factor(Self::InjectivityRadiusTooLarge, 2.0_f64.sqrt())
    }

    fn distance(&self, from: &[f64], to: &[f64]) -> f64 {
        So3.distance(from, to) * self.factor(Self::FrobeniusDistance, 2.0_f64.sqrt())
    }

    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        So3.project(point)
    }

    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let mut known = So3.known_eigenfunctions(point);
        known[1].eigenvalue *= self.factor(Self::EigenvalueOff, 1.001);
        known
    }
}

#[test]
fn each_fault_breaks_its_own_property() {
    let cases = [
        (Fault::FactorsLeaveAGap, Property::Layout),
        (Fault::SamplesOffTheManifold, Property::Projection),
        (Fault::CayleyForExp, Property::ExpUndoesLog),
        (Fault::InjectivityRadiusTooLarge, Property::LogUndoesExp),
        (Fault::FrobeniusDistance, Property::Distance),
        (Fault::TransportShrinks, Property::TransportIsIsometry),
        (Fault::TransportByGroupMultiplication, Property::TransportIsLeviCivita),
        (Fault::CurvatureTooSmall, Property::Curvature),
        (Fault::FrameAxesSwapped, Property::SeedDerivatives),
        (Fault::LaplacianHalved, Property::SeedLaplacian),
        (Fault::LaplacianNotWritten, Property::SeedLaplacian),
        (Fault::EigenvalueOff, Property::Eigenfunctions),
    ];
    for (fault, property) in cases {
        let violation = check_manifold(&fault, 1).unwrap_err();
        assert_eq!(violation.property, property, "{fault:?}: {violation}");
    }
}

#[test]
fn the_seed_decides_the_points() {
    let check = |seed| check_manifold(&Fault::CayleyForExp, seed).unwrap_err();
    assert_eq!(check(5), check(5));
    assert_ne!(check(5).point, check(6).point);
}
