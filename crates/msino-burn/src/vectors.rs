//! Small tensor helpers whose results repeat exactly.

use burn::tensor::{Device, Tensor, TensorData};
use rand::{Rng, RngExt};

/// Puts host numbers on a device.
pub(crate) fn upload<const D: usize>(numbers: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(numbers, shape), device)
}

/// Reads a tensor back, which waits for the device.
pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.into_data().iter().collect()
}

/// The sum of all elements. Unlike burn's `sum` it never uses float atomics.
pub(crate) fn total<const D: usize>(tensor: Tensor<D>) -> Tensor<1> {
    tensor.reshape([-1]).sum_dim(0)
}

/// The dot product, which waits for the device.
pub(crate) fn dot(left: &Tensor<1>, right: &Tensor<1>) -> f64 {
    download(total(left.clone() * right.clone()))[0]
}

/// Independent signs, each +1 or −1, with the device and precision of `model`.
pub(crate) fn random_signs<const D: usize>(
    shape: [usize; D],
    random: &mut dyn Rng,
    model: &Tensor<1>,
) -> Tensor<D> {
    let signs = (0..shape.iter().product()).map(|_| if random.random() { 1f32 } else { -1.0 });
    Tensor::from_data(TensorData::new(signs.collect(), shape), (&model.device(), model.dtype()))
}

/// A leaf of a fresh graph.
pub(crate) fn leaf<const D: usize>(tensor: Tensor<D>) -> Tensor<D> {
    tensor.autodiff().detach()
}
