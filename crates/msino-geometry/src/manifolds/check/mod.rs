//! A seeded property test for any [`Manifold`].

mod derivatives;
mod geodesics;
mod trial;

use std::fmt;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::Manifold;
use trial::Trial;

/// How many random points each property is tried at.
const TRIALS: usize = 32;

/// Tests that a manifold's methods agree with each other and with finite differences.
///
/// Each [`Property`] is tried at 32 points from [`Manifold::sample`], and the first that fails is
/// returned. Steps and tolerances scale with the curvature bounds and the injectivity radius. If
/// those give no length, as in flat space, features are taken to be about one unit across.
///
/// ```
/// use msino_geometry::{Hyperbolic, check_manifold};
///
/// check_manifold(&Hyperbolic::new(3)?, 7)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_manifold(manifold: &dyn Manifold, seed: u64) -> Result<(), PropertyViolation> {
    let checks = [
        check_layout,
        check_projection,
        geodesics::check_exp_and_log,
        geodesics::check_distance,
        geodesics::check_isometry,
        geodesics::check_parallel,
        geodesics::check_curvature,
        derivatives::check_seeds,
        derivatives::check_eigenfunctions,
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    for check in checks {
        for _ in 0..TRIALS {
            check(&Trial::draw(manifold, &mut rng)?)?;
        }
    }
    Ok(())
}

/// Something that holds on every Riemannian manifold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// The dimension and injectivity radius are positive, and the factors tile the axes and φ.
    Layout,
    /// `project` accepts sampled points and those that `exp` reaches, and leaves them in place.
    Projection,
    /// exp(x, log(x, y)) = y.
    ExpUndoesLog,
    /// log(x, exp(x, v)) = v within the injectivity radius.
    LogUndoesExp,
    /// The distance is the length of log, in both directions.
    Distance,
    /// Transport is linear and keeps dot products.
    TransportIsIsometry,
    /// Transport keeps a geodesic's velocity, composes along it, and has no torsion.
    TransportIsLeviCivita,
    /// The curvature measured from small triangles is within the stated bounds.
    Curvature,
    /// The tangent rows of the seeds match finite differences of φ along geodesics.
    SeedDerivatives,
    /// The last row of the seeds matches second differences of φ along geodesics.
    SeedLaplacian,
    /// Second differences of the known eigenfunctions give their eigenvalues.
    Eigenfunctions,
}

impl fmt::Display for Property {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Layout => "the sizes are positive and the factors tile the axes and coordinates",
            Self::Projection => "project leaves points of the manifold in place",
            Self::ExpUndoesLog => "exp undoes log",
            Self::LogUndoesExp => "log undoes exp within the injectivity radius",
            Self::Distance => "the distance is the length of log",
            Self::TransportIsIsometry => "transport is a linear isometry",
            Self::TransportIsLeviCivita => "transport is that of the Levi-Civita connection",
            Self::Curvature => "the sectional curvature is within its bounds",
            Self::SeedDerivatives => "the seeds' derivatives match finite differences",
            Self::SeedLaplacian => "the seeds' Laplacian matches finite differences",
            Self::Eigenfunctions => "the known eigenfunctions give their eigenvalues",
        })
    }
}

/// The first property that [`check_manifold`] found broken.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("it is not true that {property}: error {error:.2e}, over {tolerance:.0e}, at {point:?}")]
pub struct PropertyViolation {
    /// What should have held.
    pub property: Property,
    /// The relative error, which is infinite for a property that has no size.
    pub error: f64,
    /// The largest error allowed.
    pub tolerance: f64,
    /// Where it failed.
    pub point: Vec<f64>,
}

fn check_layout(trial: &Trial) -> Result<(), PropertyViolation> {
    let manifold = trial.manifold;
    let ends = manifold.factors().into_iter().try_fold((0, 0), |starts, factor| {
        let follows = starts == (factor.axes.start, factor.coordinates.start);
        follows.then_some((factor.axes.end, factor.coordinates.end))
    });
    let sizes = (manifold.dimension(), manifold.embedding_dimension());
    trial.require(Property::Layout, ends == Some(sizes))
}

fn check_projection(trial: &Trial) -> Result<(), PropertyViolation> {
    for point in [trial.point.clone(), trial.step(trial.length, &trial.first)] {
        let mut projected = point.clone();
        trial.require(Property::Projection, trial.manifold.project(&mut projected).is_ok())?;
        trial.exact(Property::Projection, trial.separation(&point, &projected))?;
    }
    Ok(())
}
