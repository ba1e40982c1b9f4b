//! `model.safetensors`: a field as tensors, and a JSON description in the metadata.
//!
//! Every later version must open each released format, so change `FORMAT` with any change that is more
//! than a new, optional key.

use std::{collections::HashMap, error::Error as StandardError, fs, path::Path, sync::Arc};

use burn::tensor::Device;
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use msino_burn::Architecture;
use msino_geometry::{
    Coverage, Domain, Eigenfunctions, Eigenpairs, Embedding, FourierFeatures, Spline, Surface,
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use crate::{
    EncodingChoice, Error, Field, Result,
    encoding::Encoder,
    field::{Blend, Output},
    inputs::{Inputs, Scaling},
    settings::{MOST_DEPTH, MOST_WIDTH},
};

const FORMAT: u64 = 1;
/// The one metadata key. With several, their order in the file would vary from run to run.
const KEY: &str = "msino";

type Outcome<T> = std::result::Result<T, Box<dyn StandardError>>;

#[derive(Serialize, Deserialize)]
struct Description {
    format: u64,
    /// `None` for the surface in the tensors `vertices` and `triangles`.
    space: Option<Domain>,
    time: bool,
    scaling: Scaling,
    encoding: EncodingChoice,
    outputs: Vec<Output>,
    rotation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hemisphere: Option<msino_io::Hemisphere>,
    architecture: Architecture,
    /// The share of the splines in the tensors `spline_scales`, `spline_offsets` and `spline_terms`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spline: Option<f64>,
    /// The CRC-32 of the tensors' bytes, in the order of their names.
    checksum: u32,
}

fn checksum(mut tensors: Vec<(&str, &[u8])>) -> u32 {
    tensors.sort();
    let mut hasher = crc32fast::Hasher::new();
    tensors.iter().for_each(|(_, bytes)| hasher.update(bytes));
    hasher.finalize()
}

pub(crate) fn save(field: &Field, path: &Path) -> Result<()> {
    let bytes =
        encode(field).map_err(|cause| Error::Model { path: path.into(), cause: cause.to_string() })?;
    Ok(msino_io::write_atomically(path, |file| file.write_all(&bytes))?)
}

fn encode(field: &Field) -> Outcome<Vec<u8>> {
    let Inputs { domain, scaling, encoder } = &field.inputs;
    let surface = domain.space().surface();
    let (sites, bounds, width) = (field.coverage.sites(), field.coverage.bounds(), field.coverage.width());
    let splines = || field.blend.iter().flat_map(|blend| blend.splines.iter());
    let [scales, terms] =
        [Spline::scales, Spline::terms].map(|part| Vec::from_iter(splines().flat_map(part).copied()));
    let offsets = Vec::from_iter(splines().map(Spline::offset));
    // Each tensor's name, element type, columns and bytes.
    let mut tensors: Vec<(&str, Dtype, usize, &[u8])> = vec![
        ("parameters", Dtype::F32, field.architecture.parameter_count(), cast_slice(&field.parameters)),
        ("coverage_sites", Dtype::F32, width + 1, cast_slice(&sites)),
        ("coverage_bounds", Dtype::F32, bounds.len() / width, cast_slice(&bounds)),
    ];
    if let Some(surface) = surface {
        tensors.push(("vertices", Dtype::F64, 3, cast_slice(surface.vertices())));
        tensors.push(("triangles", Dtype::U32, 3, cast_slice(surface.triangles())));
    }
    if field.blend.is_some() {
        tensors.push(("spline_scales", Dtype::F64, width, cast_slice(&scales)));
        tensors.push(("spline_offsets", Dtype::F64, 1, cast_slice(&offsets)));
        tensors.push(("spline_terms", Dtype::F64, 2 * width + 1, cast_slice(&terms)));
    }
    match encoder {
        Encoder::None | Encoder::Harmonics(_) => {}
        Encoder::Fourier(waves) => tensors.push((
            "frequencies",
            Dtype::F64,
            domain.embedding_dimension(),
            cast_slice(waves.frequencies()),
        )),
        Encoder::Eigenfunctions(eigenfunctions) => {
            let Eigenpairs { values, vectors } = eigenfunctions.eigenpairs();
            tensors.push(("eigenvalues", Dtype::F64, 1, cast_slice(values)));
            tensors.push(("eigenvectors", Dtype::F64, values.len(), cast_slice(vectors)));
        }
    }
    let description = Description {
        format: FORMAT,
        space: surface.is_none().then(|| domain.space().clone()),
        time: matches!(domain, Domain::WithTime(_)),
        scaling: scaling.clone(),
        encoding: encoder.choice(),
        outputs: field.outputs.clone(),
        rotation: field.rotation.clone(),
        hemisphere: field.hemisphere,
        architecture: field.architecture,
        spline: field.blend.as_ref().map(|blend| blend.share),
        checksum: checksum(tensors.iter().map(|&(name, _, _, bytes)| (name, bytes)).collect()),
    };
    let views = tensors.into_iter().map(|(name, dtype, columns, bytes)| {
        let rows = bytes.len() * 8 / dtype.bitsize() / columns;
        Ok((name, TensorView::new(dtype, vec![rows, columns], bytes)?))
    });
    let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&description)?)]);
    Ok(safetensors::serialize(views.collect::<Outcome<Vec<_>>>()?, Some(metadata))?)
}

pub(crate) fn load(path: &Path) -> Result<Field> {
    let path = if path.is_dir() { path.join("model.safetensors") } else { path.into() };
    let field = fs::read(&path).map_err(Into::into).and_then(|bytes| decode(&bytes));
    field.map_err(|cause| Error::Model { path, cause: cause.to_string() })
}

fn damaged(cause: impl std::fmt::Display) -> Box<dyn StandardError> {
    format!("the model is damaged: {cause}").into()
}

fn decode(bytes: &[u8]) -> Outcome<Field> {
    let (_, header) = SafeTensors::read_metadata(bytes)
        .map_err(|cause| format!("not a whole safetensors file ({cause})"))?;
    let text =
        header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).ok_or("not an msino model")?;
    let json: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT) {
        return Err(format!(
            "the model has format {format}, and this msino reads up to {FORMAT}; upgrade msino"
        )
        .into());
    }
    assemble(serde_json::from_value(json).map_err(damaged)?, &SafeTensors::deserialize(bytes)?)
        .map_err(damaged)
}

fn numbers<T: Pod>(tensors: &SafeTensors, name: &str) -> Outcome<Vec<T>> {
    Ok(pod_collect_to_vec(tensors.tensor(name)?.data()))
}

fn blend(share: f64, tensors: &SafeTensors, outputs: usize, width: usize) -> Outcome<Blend> {
    let [scales, offsets, terms] =
        ["spline_scales", "spline_offsets", "spline_terms"].map(|name| numbers::<f64>(tensors, name));
    let (scales, offsets, terms) = (scales?, offsets?, terms?);
    let fits = (0.0..=1.0).contains(&share)
        && [scales.len(), offsets.len()] == [outputs * width, outputs]
        && !terms.is_empty()
        && terms.len().is_multiple_of(outputs);
    let splines = || {
        let parts = scales.chunks(width).zip(offsets).zip(terms.chunks(terms.len() / outputs));
        parts
            .map(|((scales, offset), terms)| Spline::from_arrays(scales.into(), offset, terms.into()))
            .collect()
    };
    Ok(Blend { share, splines: fits.then(splines).flatten().ok_or("its splines do not fit it")? })
}

fn assemble(description: Description, tensors: &SafeTensors) -> Outcome<Field> {
    let Description { space, scaling, outputs, rotation, hemisphere, architecture, .. } = description;
    if checksum(tensors.iter().map(|(name, view)| (name, view.data())).collect()) != description.checksum {
        return Err("its checksum is wrong".into());
    }
    let mut domain = match space {
        Some(space) => space,
        None => Domain::Surface(Arc::new(Surface::new(
            numbers(tensors, "vertices")?,
            numbers(tensors, "triangles")?,
        )?)),
    };
    if description.time {
        domain = Domain::WithTime(Box::new(domain));
    }
    let encoder = match (description.encoding, domain.space().surface()) {
        (EncodingChoice::Eigenfunctions(_), Some(surface)) => {
            let pairs = Eigenpairs {
                values: numbers(tensors, "eigenvalues")?,
                vectors: numbers(tensors, "eigenvectors")?,
            };
            Encoder::Eigenfunctions(Eigenfunctions::new(surface.clone(), pairs)?.into())
        }
        (EncodingChoice::Fourier(_), _) => Encoder::Fourier(
            FourierFeatures::from_frequencies(
                domain.embedding_dimension(),
                numbers(tensors, "frequencies")?,
            )?
            .into(),
        ),
        (choice, _) => Encoder::new(choice, &domain, 1.0, 0)?,
    };
    let parameters: Vec<f32> = numbers(tensors, "parameters")?;
    let coverage =
        Coverage::from_arrays(&numbers(tensors, "coverage_sites")?, &numbers(tensors, "coverage_bounds")?)?;
    let sizes = [scaling.centers.len(), scaling.spreads.len(), scaling.lengths.len()];
    let inputs = Inputs { domain, scaling, encoder };
    let fits = sizes
        == [inputs.domain.embedding_dimension(), inputs.domain.factors().len(), inputs.domain.dimension()]
        && (architecture.inputs, architecture.outputs) == (inputs.width(), outputs.len())
        && !outputs.is_empty()
        && (1..=MOST_WIDTH).contains(&architecture.width)
        && (1..=MOST_DEPTH).contains(&architecture.depth)
        && (rotation.is_none() || outputs.len() == 9)
        && coverage.width() == sizes[0]
        && !parameters.is_empty()
        && parameters.len().is_multiple_of(architecture.parameter_count());
    if !fits {
        return Err("its parts do not fit together".into());
    }
    Ok(Field {
        blend: description.spline.map(|share| blend(share, tensors, outputs.len(), sizes[0])).transpose()?,
        inputs,
        outputs,
        architecture,
        parameters,
        rotation,
        hemisphere,
        coverage: coverage.into(),
        device: Device::flex(),
    })
}
