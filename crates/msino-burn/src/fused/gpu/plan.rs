//! How a launch is laid out on a device.

use cubecl::client::Client;

use crate::{Architecture, Channels};

/// Columns of a layer that one thread owns.
pub(super) const SLOTS: usize = 4;
/// WebGPU's default limit on a workgroup.
const MOST_THREADS: usize = 256;

/// The shape of a workgroup and of its tile.
///
/// A workgroup holds `samples` samples, with `lanes` threads each. Lane q owns columns q, q +
/// `lanes`, … of every layer, in all channels, so the activation needs only its registers. Two
/// shared tiles carry operands between threads; row `channel · samples + sample` of each starts at
/// a multiple of `stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tiling {
    pub channels: Channels,
    pub samples: usize,
    pub lanes: usize,
    /// Odd, so that neighbouring samples fall in different memory banks.
    pub stride: usize,
}

impl Tiling {
    /// The largest tile that the device holds, if even one sample fits.
    pub fn new(shape: Architecture, channels: Channels, client: &Client) -> Option<Self> {
        let hardware = &client.properties().hardware;
        let lanes = shape.inputs.max(shape.width).max(shape.outputs).div_ceil(SLOTS);
        let stride = lanes * SLOTS + 1;
        let sample_bytes = 2 * channels.count() * stride * size_of::<f32>();
        let threads = MOST_THREADS.min(hardware.max_units_per_cube as usize);
        let samples = (threads / lanes).min(hardware.max_shared_memory_size / sample_bytes);
        (samples > 0).then_some(Self { channels, samples, lanes, stride })
    }

    pub fn threads(self) -> usize {
        self.samples * self.lanes
    }

    pub fn rows(self) -> usize {
        self.channels.count() * self.samples
    }

    /// The length of a thread's part of a jet, where entry `channel · SLOTS + slot` is its column
    /// `lane + slot · lanes`.
    pub fn registers(self) -> usize {
        self.channels.count() * SLOTS
    }
}
