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

/// For `#[serde(with)]` on a tensor or an optional one.
pub(crate) mod tensors {
    use super::*;

    pub trait Field: Sized {
        fn data(&self) -> Option<TensorData>;
        fn restore(data: Option<TensorData>, device: &Device) -> Option<Self>;
    }

    impl<const D: usize> Field for Tensor<D> {
        fn data(&self) -> Option<TensorData> {
            Some(self.to_data())
        }

        fn restore(data: Option<TensorData>, device: &Device) -> Option<Self> {
            let data = data.filter(|data| data.rank() == D && data.dtype() == DType::F32)?;
            Some(Self::from_data(data, (device, DType::F32)))
        }
    }

    impl<const D: usize> Field for Option<Tensor<D>> {
        fn data(&self) -> Option<TensorData> {
            self.as_ref()?.data()
        }

        fn restore(data: Option<TensorData>, device: &Device) -> Option<Self> {
            if data.is_some() { Tensor::restore(data, device).map(Some) } else { Some(None) }
        }
    }

    pub fn serialize<S: Serializer>(field: &impl Field, serializer: S) -> Result<S::Ok, S::Error> {
        field.data().serialize(serializer)
    }

    pub fn deserialize<'de, F: Field, D: Deserializer<'de>>(deserializer: D) -> Result<F, D::Error> {
        let data = Deserialize::deserialize(deserializer)?;
        DEVICE
            .with_borrow(|device| F::restore(data, device.as_ref().unwrap_or(&Device::flex())))
            .ok_or_else(|| D::Error::custom("a tensor of the wrong kind"))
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
