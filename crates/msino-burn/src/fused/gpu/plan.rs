//! How a launch is laid out on a device.

use cubecl::{
    client::Client,
    ir::{ElemType, FloatKind},
};

use crate::{Architecture, Channels, Precision};

/// Columns of a layer that one thread owns.
pub(super) const SLOTS: usize = 4;
/// WebGPU's default limit on a workgroup.
const MOST_THREADS: usize = 256;
/// Rows of cooperative matrices start on 16 bytes, which is this many `f16`.
const MATRIX_ALIGNMENT: usize = 8;

/// A device's cooperative product of an m × k and a k × n matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct MatrixShape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl MatrixShape {
    /// The squarest of the device's products of `f16` with sums in `f32`.
    fn of(client: &Client) -> Option<Self> {
        let features = &client.properties().features;
        let [half, full] = [FloatKind::F16, FloatKind::F32].map(ElemType::Float);
        let offered = features
            .matmul
            .cmma
            .iter()
            .filter(|config| [config.a_type, config.b_type, config.cd_type] == [half, half, full]);
        let shapes =
            offered.map(|config| Self { m: config.m as usize, n: config.n as usize, k: config.k as usize });
        shapes
            .filter(|shape| {
                [shape.m, shape.n, shape.k]
                    .iter()
                    .all(|&side| side.is_power_of_two() && side >= MATRIX_ALIGNMENT)
            })
            .max_by_key(|shape| (shape.m.min(shape.n), shape.k))
    }

    /// Every dimension of an operand is padded to a multiple of this.
    fn side(self) -> usize {
        self.m.max(self.n).max(self.k)
    }
}

/// The shape of a workgroup and of its tile.
///
/// A workgroup holds `samples` samples, with `lanes` threads each. Lane q owns columns q, q +
/// `lanes`, … of every layer, in all channels, so the activation needs only its registers. Two
/// shared tiles carry operands between threads; row `channel · samples + sample` of each starts at
/// a multiple of `stride`. With cooperative matrices they hold `f16`, and a third takes the products.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tiling {
    pub shape: Architecture,
    pub channels: Channels,
    pub samples: usize,
    pub lanes: usize,
    /// Whole subgroups where there are matrices, so the last threads may have no sample.
    pub threads: usize,
    /// Longer than a row, so that neighbouring samples fall in different memory banks.
    pub stride: usize,
    pub matrix: Option<MatrixShape>,
}

impl Tiling {
    /// The largest tile that the device holds, if even one sample fits.
    pub fn new(
        shape: Architecture,
        channels: Channels,
        precision: Precision,
        client: &Client,
    ) -> Option<Self> {
        let hardware = &client.properties().hardware;
        let most_threads = MOST_THREADS.min(hardware.max_units_per_cube as usize);
        let widest = shape.inputs.max(shape.width).max(shape.outputs);
        let largest = |matrix: Option<MatrixShape>| {
            let lanes = widest.next_multiple_of(matrix.map_or(SLOTS, MatrixShape::side)) / SLOTS;
            let (padding, subgroup) =
                if matrix.is_some() { (MATRIX_ALIGNMENT, hardware.plane_size_max as usize) } else { (1, 1) };
            let tilings = (1..=most_threads / lanes).rev().map(|samples| {
                let (threads, stride) =
                    ((samples * lanes).next_multiple_of(subgroup), lanes * SLOTS + padding);
                Self { shape, channels, samples, lanes, threads, stride, matrix }
            });
            // Two tiles of `f32` take as much room as two of `f16` and one of `f32`.
            tilings.into_iter().find(|tiling| {
                tiling.threads <= most_threads
                    && 2 * size_of::<f32>() * tiling.length() <= hardware.max_shared_memory_size
            })
        };
        let matrix = MatrixShape::of(client).filter(|_| precision == Precision::Mixed);
        largest(matrix).or_else(|| largest(None))
    }

    pub fn rows(self) -> usize {
        self.channels.count() * self.samples
    }

    /// The rows of a shared tile. Those past [`rows`](Self::rows) stay zero.
    pub fn padded_rows(self) -> usize {
        self.rows().next_multiple_of(self.packing().side)
    }

    /// The numbers in a shared tile.
    pub fn length(self) -> usize {
        self.padded_rows() * self.stride
    }

    /// The length of a thread's part of a jet, where entry `channel · SLOTS + slot` is its column
    /// `lane + slot · lanes`.
    pub fn registers(self) -> usize {
        self.channels.count() * SLOTS
    }

    pub fn packing(self) -> Packing {
        Packing { shape: self.shape, side: self.matrix.map_or(1, MatrixShape::side) }
    }
}

/// Weights for cooperative matrices: each layer's, padded to multiples of `side`, then each layer's unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Packing {
    pub shape: Architecture,
    pub side: usize,
}

impl Packing {
    pub fn start(self, index: usize) -> usize {
        let padded = |size: usize| size.next_multiple_of(self.side);
        self.shape.layers().take(index).map(|layer| padded(layer.inputs) * padded(layer.outputs)).sum()
    }

    pub fn units(self) -> usize {
        self.start(self.shape.depth + 1)
    }

    pub fn length(self) -> usize {
        self.units() + (self.shape.depth + 1).next_multiple_of(self.side * self.side)
    }
}
