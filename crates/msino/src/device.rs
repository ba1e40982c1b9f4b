//! Choosing where to compute, and moving numbers there and back.

use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which kind of device to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A hardware GPU if one works, else the CPU
    #[default]
    Auto,
    /// Any graphics adapter, even a software one
    Gpu,
    /// The CPU
    Cpu,
}

/// A device that is ready for use.
#[derive(Clone, Debug)]
pub struct Processor {
    /// The burn device.
    pub device: Device,
    /// What to call it.
    pub name: String,
    /// Whether it is reached through a graphics API.
    pub is_gpu: bool,
    /// Whether it is a software graphics driver.
    pub is_emulated: bool,
}

impl Processor {
    /// The CPU, with all its cores.
    pub fn cpu() -> Self {
        Self {
            device: Device::flex(),
            name: match rayon::current_num_threads() {
                1 => "CPU (1 thread)".into(),
                threads => format!("CPU ({threads} threads)"),
            },
            is_gpu: false,
            is_emulated: false,
        }
    }

    /// The graphics adapters that work, best first.
    pub fn gpus() -> Vec<Self> {
        #[cfg(feature = "wgpu")]
        return msino_burn::Adapter::all()
            .into_iter()
            .map(|adapter| Self {
                device: adapter.device,
                name: adapter.name,
                is_gpu: true,
                is_emulated: !adapter.is_hardware,
            })
            .collect();
        #[cfg(not(feature = "wgpu"))]
        Vec::new()
    }
}

impl DeviceChoice {
    /// Opens the device.
    pub fn open(self) -> Result<Processor> {
        match self {
            Self::Cpu => Ok(Processor::cpu()),
            Self::Auto => {
                Ok(Processor::gpus().into_iter().find(|gpu| !gpu.is_emulated).unwrap_or_else(Processor::cpu))
            }
            Self::Gpu => Processor::gpus().into_iter().next().ok_or_else(|| {
                let cause = if cfg!(feature = "wgpu") {
                    "no working graphics adapter was found"
                } else {
                    "this build has no GPU support"
                };
                Error::Device(format!("{cause}; use the device `cpu` or `auto`"))
            }),
        }
    }
}

pub(crate) fn upload<const D: usize>(numbers: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(numbers, shape), device)
}

pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(failure)
}

pub(crate) fn failure(error: burn::tensor::TensorReadError) -> Error {
    Error::Device(format!("the device failed: {error}"))
}
