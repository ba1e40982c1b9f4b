//! Saving an optimiser's state, tensors and random generator included, as CBOR.

use std::cell::RefCell;

use burn::{
    store::RecordError,
    tensor::{DType, Device, Tensor, TensorData},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, de::Error};

thread_local! {
    /// Where tensors are being loaded to, since serde has no way to pass that down.
    static DEVICE: RefCell<Option<Device>> = const { RefCell::new(None) };
}

pub(crate) fn to_bytes(state: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(state, &mut bytes).expect("memory takes any write");
    bytes
}

pub(crate) fn from_bytes<T: DeserializeOwned>(bytes: &[u8], device: &Device) -> Result<T, RecordError> {
    DEVICE.set(Some(device.clone().without_autodiff()));
    let state = ciborium::from_reader(bytes);
    DEVICE.take();
    state.map_err(|cause| RecordError::Validation(format!("not this optimiser's state: {cause}")))
}

/// For `#[serde(with)]` on a tensor, an optional one or a list of them.
pub(crate) mod tensors {
    use super::*;

    pub trait Field<const D: usize>: Sized {
        fn list(&self) -> &[Tensor<D>];
        fn from_list(list: Vec<Tensor<D>>) -> Option<Self>;
    }

    impl<const D: usize> Field<D> for Tensor<D> {
        fn list(&self) -> &[Self] {
            std::slice::from_ref(self)
        }

        fn from_list(mut list: Vec<Self>) -> Option<Self> {
            list.pop()
        }
    }

    impl<const D: usize> Field<D> for Option<Tensor<D>> {
        fn list(&self) -> &[Tensor<D>] {
            self.as_slice()
        }

        fn from_list(mut list: Vec<Tensor<D>>) -> Option<Self> {
            Some(list.pop())
        }
    }

    impl<const D: usize> Field<D> for Vec<Tensor<D>> {
        fn list(&self) -> &[Tensor<D>] {
            self
        }

        fn from_list(list: Self) -> Option<Self> {
            Some(list)
        }
    }

    /// A shape, and its numbers as little-endian `f32`.
    type Saved = (Vec<usize>, serde_bytes::ByteBuf);

    pub fn serialize<S: Serializer, const D: usize>(
        field: &impl Field<D>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(field.list().iter().map(|tensor| -> Saved {
            let bytes: Vec<u8> = tensor.to_data().iter().flat_map(f32::to_le_bytes).collect();
            (tensor.dims().into(), bytes.into())
        }))
    }

    pub fn deserialize<'de, F: Field<D>, From: Deserializer<'de>, const D: usize>(
        from: From,
    ) -> Result<F, From::Error> {
        let device = DEVICE.with_borrow(Clone::clone).unwrap_or_else(Device::flex);
        let restore = |(shape, bytes): Saved| {
            let numbers: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            let count = shape.iter().try_fold(1, |count: usize, &size| count.checked_mul(size))?;
            (count == numbers.len()).then_some(())?;
            (shape.len() == D)
                .then(|| Tensor::from_data(TensorData::new(numbers, shape), (&device, DType::F32)))
        };
        let list = Vec::<Saved>::deserialize(from)?.into_iter().map(restore).collect::<Option<_>>();
        list.and_then(F::from_list).ok_or_else(|| From::Error::custom("a tensor of the wrong shape"))
    }
}

/// For `#[serde(with)]` on a random generator.
pub(crate) mod generator {
    use rand::rngs::ChaCha8Rng;

    use super::*;

    pub fn serialize<S: Serializer>(random: &ChaCha8Rng, serializer: S) -> Result<S::Ok, S::Error> {
        random.serialize_state().as_slice().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ChaCha8Rng, D::Error> {
        let state = Vec::<u8>::deserialize(deserializer)?.try_into();
        Ok(ChaCha8Rng::deserialize_state(
            &state.map_err(|_| D::Error::custom("a generator of the wrong size"))?,
        ))
    }
}
