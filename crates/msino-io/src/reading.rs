//! What a table's column names cannot say.

use std::path::Path;
use std::sync::Arc;

use msino_geometry::{Domain, Surface};

use crate::error::quoted;
use crate::formats::read_sided_surface;
use crate::{Error, Hemisphere, Result};

/// Options for reading a table as [`Samples`](crate::Samples).
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The domain. Without it, `lat,lon` means the sphere, and a rotation SO(3) or SE(3).
    pub on: Option<On>,
    /// The value columns. Without any, there must be exactly one column that could be a value.
    pub values: Vec<String>,
    /// A column of text or numbers whose equal cells mark rows that belong together.
    pub group: Option<String>,
    /// The sphere's radius. The default is 1, or the radius that the points share.
    pub radius: Option<f64>,
    /// The translation that counts as much as a turn of one radian, on SE(3). The default is 1.
    pub length_scale: Option<f64>,
    /// A number that marks a missing label. NaN keeps the zeros of a cortical thickness file.
    pub missing: Option<f64>,
}

/// The domain of a table. Except with [`Domain`](Self::Domain), a `time` column adds time to it.
#[derive(Clone, Debug)]
pub enum On {
    /// A sphere, of the dimension that the columns give.
    Sphere,
    /// Rotations.
    So3,
    /// Rigid poses.
    Se3,
    /// A flat torus, of the dimension that the columns give.
    Torus,
    /// The Poincaré ball, of the dimension that the columns give.
    Hyperbolic,
    /// Flat space, of the dimension that the columns give.
    Euclidean,
    /// A mesh or cloud.
    Surface(Arc<Surface>),
    /// A mesh of one hemisphere, which refuses per-vertex files marked as the other.
    Cortex(Arc<Surface>, Hemisphere),
    /// Exactly this domain, such as a fitted model's. It overrides the radius and length scale.
    Domain(Domain),
}

impl On {
    /// A domain's name, or else the path of a mesh or cloud file, which is read.
    ///
    /// ```
    /// use msino_io::On;
    ///
    /// assert!(matches!(On::parse("SO3")?, On::So3));
    /// assert!(On::parse("shpere").is_err());
    /// # Ok::<(), msino_io::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "sphere" => Self::Sphere,
            "so3" | "so(3)" => Self::So3,
            "se3" | "se(3)" => Self::Se3,
            "torus" => Self::Torus,
            "hyperbolic" => Self::Hyperbolic,
            "euclidean" => Self::Euclidean,
            _ if text.contains(['.', '/', '\\']) || Path::new(text).exists() => {
                match read_sided_surface(Path::new(text))? {
                    (surface, Some(hemisphere)) => Self::Cortex(Arc::new(surface), hemisphere),
                    (surface, None) => Self::Surface(Arc::new(surface)),
                }
            }
            _ => {
                return Err(Error::layout(format!("{} is not a domain: {CHOICES}", quoted(text))));
            }
        })
    }
}

pub(crate) const CHOICES: &str =
    "--on takes sphere, so3, se3, torus, hyperbolic, euclidean, or a mesh or cloud file";
