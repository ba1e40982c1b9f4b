//! Features that the network sees beside a point's coordinates.

use std::{f64::consts::PI, fmt, str::FromStr, sync::Arc};

use msino_geometry::{Domain, Eigenfunctions, Embedding, Encoding, FourierFeatures, SphericalHarmonics};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MOST_DEGREE: usize = 32;
const MOST_FEATURES: usize = 1024;

/// An encoding, written `none`, `harmonics:DEGREE`, `eigenfunctions:COUNT` or `fourier:COUNT`. The
/// number may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum EncodingChoice {
    /// The coordinates alone.
    None,
    /// The spherical harmonics up to this degree, on the sphere.
    Harmonics(usize),
    /// This many Laplace-Beltrami eigenfunctions, on a mesh or cloud. They tell apart sheets that
    /// nearly touch in space.
    Eigenfunctions(usize),
    /// The sines and cosines of this many random waves.
    Fourier(usize),
}

impl FromStr for EncodingChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, size) = text.split_once(':').map_or((text, None), |(name, size)| (name, Some(size)));
        match (name, size.map(str::parse).transpose()) {
            ("none", Ok(None)) => Ok(Self::None),
            ("harmonics", Ok(degree)) => Ok(Self::Harmonics(degree.unwrap_or(8))),
            ("eigenfunctions", Ok(count)) => Ok(Self::Eigenfunctions(count.unwrap_or(64))),
            ("fourier", Ok(count)) => Ok(Self::Fourier(count.unwrap_or(32))),
            _ => Err(Error::Settings(format!(
                "`{text}` is not none, harmonics[:DEGREE], eigenfunctions[:COUNT] or fourier[:COUNT]"
            ))),
        }
    }
}

impl fmt::Display for EncodingChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => write!(formatter, "none"),
            Self::Harmonics(degree) => write!(formatter, "harmonics:{degree}"),
            Self::Eigenfunctions(count) => write!(formatter, "eigenfunctions:{count}"),
            Self::Fourier(count) => write!(formatter, "fourier:{count}"),
        }
    }
}

impl From<EncodingChoice> for String {
    fn from(choice: EncodingChoice) -> Self {
        choice.to_string()
    }
}

impl TryFrom<String> for EncodingChoice {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// An encoding that is ready to evaluate.
#[derive(Clone)]
pub(crate) enum Encoder {
    None,
    Harmonics(Arc<SphericalHarmonics>),
    Eigenfunctions(Arc<Eigenfunctions>),
    Fourier(Arc<FourierFeatures>),
}

impl Encoder {
    /// `frequency` and `seed` shape the waves of a Fourier encoding.
    pub fn new(choice: EncodingChoice, domain: &Domain, frequency: f64, seed: u64) -> Result<Self> {
        let refuse = |need: String| Err(Error::Settings(format!("the encoding {choice} needs {need}")));
        match (choice, domain.space()) {
            (EncodingChoice::None, _) => Ok(Self::None),
            (EncodingChoice::Harmonics(degree @ 1..=MOST_DEGREE), Domain::Sphere(sphere))
                if sphere.dimension() == 2 =>
            {
                Ok(Self::Harmonics(SphericalHarmonics::new(degree)?.into()))
            }
            (EncodingChoice::Harmonics(_), _) => {
                refuse(format!("the ordinary sphere and a degree from 1 to {MOST_DEGREE}"))
            }
            (EncodingChoice::Eigenfunctions(count @ 1..=MOST_FEATURES), Domain::Surface(surface)) => {
                Ok(Self::Eigenfunctions(
                    Eigenfunctions::new(surface.clone(), surface.eigenpairs(count)?)?.into(),
                ))
            }
            (EncodingChoice::Eigenfunctions(_), _) => {
                refuse(format!("a mesh or cloud and a count from 1 to {MOST_FEATURES}"))
            }
            (EncodingChoice::Fourier(count @ 1..=MOST_FEATURES), _) => {
                let inputs = domain.embedding_dimension();
                Ok(Self::Fourier(
                    FourierFeatures::new(inputs, count, frequency / (inputs as f64).sqrt(), seed)?.into(),
                ))
            }
            (EncodingChoice::Fourier(_), _) => refuse(format!("a count from 1 to {MOST_FEATURES}")),
        }
    }

    pub fn choice(&self) -> EncodingChoice {
        match self {
            Self::None => EncodingChoice::None,
            Self::Harmonics(harmonics) => EncodingChoice::Harmonics(harmonics.max_degree()),
            Self::Eigenfunctions(_) => EncodingChoice::Eigenfunctions(self.width()),
            Self::Fourier(_) => EncodingChoice::Fourier(self.width() / 2),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Harmonics(harmonics) => harmonics.output_width(),
            Self::Eigenfunctions(eigenfunctions) => eigenfunctions.embedding_dimension(),
            Self::Fourier(waves) => waves.output_width(),
        }
    }

    /// The mean square of a feature over the whole domain.
    pub fn mean_square(&self) -> f64 {
        match self {
            Self::None | Self::Fourier(_) => 0.5,
            Self::Harmonics(_) => 0.25 / PI,
            Self::Eigenfunctions(eigenfunctions) => eigenfunctions.surface().area().recip(),
        }
    }
}
