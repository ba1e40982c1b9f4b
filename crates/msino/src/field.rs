//! A fitted function.

use std::{fmt, path::Path, sync::Arc};

use burn::tensor::Device;
use msino_burn::Architecture;
use msino_geometry::{Coverage, Domain, Spline};
use msino_io::{Hemisphere, Samples};
use serde::{Deserialize, Serialize};

use crate::{Derivatives, Error, Result, Scores, inputs::Inputs, model_file};

/// One output: its name, and the map from the network's number to the user's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Output {
    pub name: String,
    pub mean: f64,
    pub scale: f64,
}

/// The part of a field that is kernel splines rather than networks.
#[derive(Clone)]
pub(crate) struct Blend {
    pub share: f64,
    /// One for each output, all with equally many terms.
    pub splines: Arc<[Spline]>,
}

/// A smooth function on a domain, as [`fit`](crate::fit) learned it.
#[derive(Clone)]
pub struct Field {
    pub(crate) inputs: Inputs,
    pub(crate) outputs: Vec<Output>,
    pub(crate) architecture: Architecture,
    /// The parameters of each network, one after another. The field is their mean.
    pub(crate) parameters: Vec<f32>,
    pub(crate) blend: Option<Blend>,
    /// The value's name, if it is a rotation whose matrix the outputs hold.
    pub(crate) rotation: Option<String>,
    /// The half of the brain that its data named.
    pub(crate) hemisphere: Option<Hemisphere>,
    /// Where the data lay, in standardised coordinates.
    pub(crate) coverage: Arc<Coverage>,
    pub(crate) device: Device,
}

impl fmt::Debug for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Field of {:?} on {}", self.names(), self.domain().name())
    }
}

impl Field {
    /// Opens a model file, or the one in a run folder. It predicts on the CPU until it is
    /// [moved](Self::to_device).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        model_file::load(path.as_ref())
    }

    /// Writes everything that predicting needs to one safetensors file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        model_file::save(self, path.as_ref())
    }

    /// The same field, predicting on another device.
    pub fn to_device(self, device: &Device) -> Self {
        Self { device: device.clone(), ..self }
    }

    /// The space that the field lives on.
    pub fn domain(&self) -> &Domain {
        &self.inputs.domain
    }

    /// The half of the brain that its data named, if any.
    pub fn hemisphere(&self) -> Option<Hemisphere> {
        self.hemisphere
    }

    /// The value columns of a table that this field predicts.
    pub fn value_columns(&self) -> Vec<String> {
        self.rotation.clone().map_or_else(|| self.names(), |name| vec![name])
    }

    /// How many networks the field averages.
    pub fn networks(&self) -> usize {
        self.parameters.len() / self.architecture.parameter_count()
    }

    /// The share of the field, from 0 to 1, that is a kernel spline. The rest is the mean of the networks.
    pub fn spline_share(&self) -> f64 {
        self.blend.as_ref().map_or(0.0, |blend| blend.share)
    }

    /// How many numbers the networks and the splines hold.
    pub fn parameter_count(&self) -> usize {
        let splines = self.blend.iter().flat_map(|blend| blend.splines.iter());
        self.parameters.len() + splines.map(|spline| spline.terms().len()).sum::<usize>()
    }

    /// The outputs' names.
    pub fn names(&self) -> Vec<String> {
        self.outputs.iter().map(|output| output.name.clone()).collect()
    }

    /// Each network's shape.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The encoding that the network reads.
    pub fn encoding(&self) -> crate::EncodingChoice {
        self.inputs.encoder.choice()
    }

    /// The errors against labelled samples of the same domain and outputs.
    pub fn evaluate(&self, samples: &Samples) -> Result<Scores> {
        check_alike(samples, self.domain(), &self.names(), &self.rotation, self.hemisphere)?;
        let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
        Ok(Scores::new(samples, &self.predict(&samples.points, derivatives)?))
    }
}

pub(crate) fn is_same_domain(one: &Domain, other: &Domain) -> bool {
    one.name() == other.name()
        && match one.space().surface().zip(other.space().surface()) {
            Some((one, other)) => one.vertices() == other.vertices() && one.triangles() == other.triangles(),
            None => serde_json::to_value(one).ok() == serde_json::to_value(other).ok(),
        }
}

pub(crate) fn check_hemisphere(given: Option<Hemisphere>, own: Option<Hemisphere>) -> Result<()> {
    Hemisphere::check_same(("the data is", given), ("the model is", own))
        .map_err(|cause| Error::Data(cause.to_string()))
}

/// Refuses samples that are malformed, or of another domain or other outputs.
pub(crate) fn check_alike(
    samples: &Samples,
    domain: &Domain,
    names: &[String],
    rotation: &Option<String>,
    hemisphere: Option<Hemisphere>,
) -> Result<()> {
    samples.validate()?;
    if !is_same_domain(&samples.domain, domain) {
        let (given, own) = (samples.domain.name(), domain.name());
        return Err(Error::Data(format!(
            "the samples' {given} is not the model's {own}: it differs in kind, shape or size"
        )));
    }
    check_hemisphere(samples.hemisphere, hemisphere)?;
    // Other names may stand for the model's, but not its own names in another order.
    let is_misplaced = |(given, own): (&String, &String)| given != own && names.contains(given);
    if samples.names.len() != names.len()
        || samples.rotation.is_some() != rotation.is_some()
        || samples.names.iter().zip(names).any(is_misplaced)
    {
        return Err(Error::Data(format!(
            "the samples' values are {:?}, but the model's are {names:?}",
            samples.names
        )));
    }
    Ok(())
}
