use burn::tensor::{Device, Tensor, TensorData};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// The CPU backends and a GPU. A software driver counts only under `MSINO_TEST_GPU`, which also
/// makes a missing adapter a failure.
pub fn devices() -> Vec<Device> {
    let mut devices = vec![Device::flex()];
    #[cfg(feature = "ndarray")]
    #[allow(deprecated)]
    devices.push(Device::ndarray());
    let required = std::env::var_os("MSINO_TEST_GPU").is_some();
    #[cfg(feature = "wgpu")]
    let gpu = msino_burn::Adapter::all()
        .into_iter()
        .find(|adapter| required || adapter.is_hardware)
        .map(|adapter| adapter.device);
    #[cfg(not(feature = "wgpu"))]
    let gpu = None;
    assert!(gpu.is_some() || !required, "MSINO_TEST_GPU is set, but there is no adapter");
    devices.extend(gpu);
    devices
}

/// Whether this is a real GPU, which compiles kernels quickly enough to try many.
#[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
pub fn is_hardware(device: &Device) -> bool {
    #[cfg(feature = "wgpu")]
    return msino_burn::Adapter::all().iter().any(|adapter| adapter.is_hardware && adapter.device == *device);
    #[cfg(not(feature = "wgpu"))]
    false
}

pub fn generator(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Numbers in (−1, 1) that `f32` holds exactly.
pub fn uniform(count: usize, random: &mut ChaCha8Rng) -> Vec<f64> {
    (0..count).map(|_| f64::from(random.random_range(-1.0f32..1.0))).collect()
}

pub fn tensor<const D: usize>(numbers: &[f64], shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(numbers.iter().map(|&number| number as f32).collect(), shape), device)
}

pub fn numbers<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.into_data().iter().collect()
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    assert_eq!(left.len(), right.len());
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The error's length, over the expected vector's, is within `tolerance`.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let errors: Vec<f64> = actual.iter().zip(expected).map(|(a, b)| a - b).collect();
    let relative = (dot(&errors, &errors) / dot(expected, expected)).sqrt();
    assert!(relative <= tolerance, "{what}: relative error {relative:e}");
}
