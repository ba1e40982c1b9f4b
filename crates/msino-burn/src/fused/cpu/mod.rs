//! The fused network op on the CPU: threads share out the batch, and tiles stay in cache.

mod activate;
mod buffer;
mod elementwise;
mod product;
mod tile;

use msino_geometry::prefer_huge_pages;
use rayon::prelude::*;

use super::contract::{Inputs, Launch, Pass};
use crate::{Architecture, Channels};
use buffer::Buffer;
pub(crate) use elementwise::activate;
use tile::{Worker, add};

/// Rows (channels × samples) in a tile. More would leave the second-level cache.
const TILE_ROWS: usize = 96;
/// The batch is cut into shares by its size alone, so sums do not depend on the thread count.
const TILES_PER_SHARE: usize = 8;
const FEWEST_SHARES: usize = 4;
const MOST_SHARES: usize = 64;

/// One layer's matrices, copied to aligned rows.
struct PackedLayer {
    /// The weights, with the bias as the last row.
    matrix: Buffer,
    /// The transposed weights, where adjoints pass through the layer.
    transposed: Option<Buffer>,
    /// The layer's part of the direction, in a push.
    direction: Option<Buffer>,
    /// Its transpose, in a push in reverse.
    transposed_direction: Option<Buffer>,
}

impl PackedLayer {
    fn transposed(&self) -> &Buffer {
        self.transposed.as_ref().expect("adjoints pass through the layer")
    }
}

/// Forward work that a launch has in common with another.
#[derive(Clone, Copy)]
pub(crate) enum Sharing<'a> {
    None,
    /// In a forward pass of values alone: each of `rows` goes on with the [kept](kept_width) values.
    Keep,
    /// The value channel's products come from such rows.
    Reuse(&'a [f32]),
    /// In a squared loss: `sums` goes on with the Gauss-Newton product along this direction.
    GaussNewton(&'a [f32]),
}

/// The numbers in a row of [`Sharing::Keep`]: the outputs, then the linear output of each hidden layer
/// but the first, which costs less to make than to read.
pub(crate) fn kept_width(shape: Architecture) -> usize {
    shape.outputs + shape.depth.saturating_sub(1) * shape.width
}

/// What all threads read.
struct Job<'a> {
    launch: Launch,
    sharing: Sharing<'a>,
    row_width: usize,
    /// Whether the tangent channels come from a reverse pass.
    in_reverse: bool,
    /// The channels that go through the hidden layers.
    carried: Channels,
    inputs: Inputs<&'a [f32]>,
    layers: Vec<PackedLayer>,
    batch: usize,
    tile_samples: usize,
}

/// Whether a reverse pass can stand in for the tangent channels, and is cheaper. All passes that give
/// outputs or losses choose alike, so that these agree to the last bit.
fn suits_reverse(launch: Launch) -> bool {
    let Launch { architecture, channels, pass, .. } = launch;
    let needs_jets = pass.reaches_seeds() || matches!(pass, Pass::Record | Pass::Moments);
    architecture.outputs == 1 && channels.tangents > 1 && !channels.laplacian && !needs_jets
}

/// What one share adds up.
struct Sums {
    matrices: Vec<Buffer>,
    losses: Vec<f64>,
}

/// Runs a launch, and returns `sums` and `rows`, which takes the memory of `spare` if that is of its size.
pub(crate) fn run(
    launch: Launch,
    inputs: Inputs<&[f32]>,
    sharing: Sharing,
    spare: Vec<f32>,
) -> (Vec<f32>, Vec<f32>) {
    let (shape, channels) = (launch.architecture, launch.channels.count());
    let batch = inputs.seeds.len() / (channels * shape.inputs);
    let (direction, pulls) = match sharing {
        Sharing::GaussNewton(direction) => (Some(direction), 2),
        _ => (launch.pass.pushes().then_some(inputs.operand), 1),
    };
    let in_reverse = suits_reverse(launch);
    let carried = if in_reverse { Channels::gradient(1) } else { launch.channels };
    let job = Job {
        in_reverse,
        carried,
        launch,
        sharing,
        row_width: if matches!(sharing, Sharing::Keep) { kept_width(shape) } else { launch.row_width() },
        inputs,
        layers: pack(launch, inputs.parameters, direction, in_reverse),
        batch,
        tile_samples: (TILE_ROWS / carried.count()).max(1),
    };
    let tiles = batch.div_ceil(job.tile_samples);
    let shares = (tiles / TILES_PER_SHARE).next_power_of_two().clamp(FEWEST_SHARES, MOST_SHARES);
    let share_samples = batch.div_ceil(shares.min(tiles));
    let shares = batch.div_ceil(share_samples);

    let length = (channels * batch * job.row_width).max(1);
    let mut rows = if spare.len() == length { spare } else { vec![0.0; length] };
    prefer_huge_pages(&mut rows);
    let share_rows = match job.row_width {
        0 => (0..shares).map(|_| Vec::new()).collect(),
        width => share_out(&mut rows, batch * width, share_samples * width),
    };

    let shapes: Vec<[usize; 2]> = (0..pulls).flat_map(|_| launch.sum_shapes()).collect();
    let mut sums: Vec<Sums> = (0..shares)
        .map(|_| Sums {
            matrices: shapes.iter().map(|&[rows, columns]| Buffer::zeros(rows, columns)).collect(),
            losses: vec![0.0; channels],
        })
        .collect();

    share_rows.into_par_iter().zip(&mut sums).enumerate().with_max_len(1).for_each(
        |(share, (rows, sums))| {
            let samples = share * share_samples..batch.min((share + 1) * share_samples);
            pulp::Arch::new().dispatch(Worker::new(&job, samples, rows, sums));
        },
    );
    if launch.pass == Pass::SquaredLoss {
        let loss = |channel| sums.iter().map(|share| share.losses[channel]).sum::<f64>() as f32;
        rows = (0..channels).map(loss).collect();
    }
    let sums = if launch.pass.sums() { merge(&shapes, &sums) } else { vec![0.0] };
    (sums, rows)
}

/// Cuts every channel into parts of `part` numbers, and gives each share its part of all channels.
fn share_out(numbers: &mut [f32], channel: usize, part: usize) -> Vec<Vec<&mut [f32]>> {
    let mut shares: Vec<Vec<&mut [f32]>> = (0..channel.div_ceil(part)).map(|_| Vec::new()).collect();
    for channel in numbers.chunks_mut(channel) {
        shares.iter_mut().zip(channel.chunks_mut(part)).for_each(|(share, part)| share.push(part));
    }
    shares
}

fn pack(launch: Launch, parameters: &[f32], direction: Option<&[f32]>, in_reverse: bool) -> Vec<PackedLayer> {
    let pass = launch.pass;
    let layers = launch.architecture.layers().enumerate().map(|(index, layer)| {
        let copy = |flat: &[f32]| {
            Buffer::from_rows(&flat[layer.offset..][..(layer.inputs + 1) * layer.outputs], layer.outputs)
        };
        let (matrix, direction) = (copy(parameters), direction.map(copy));
        let passes_adjoints = in_reverse || pass.reaches_seeds() || (pass.pulls() && index > 0);
        PackedLayer {
            transposed: passes_adjoints.then(|| matrix.transpose(layer.inputs)),
            transposed_direction: direction
                .as_ref()
                .filter(|_| in_reverse)
                .map(|own| own.transpose(layer.inputs)),
            direction,
            matrix,
        }
    });
    layers.collect()
}

/// Adds the shares up, in order, into the flat layout.
fn merge(shapes: &[[usize; 2]], shares: &[Sums]) -> Vec<f32> {
    let mut flat = Vec::with_capacity(shapes.iter().map(|[rows, columns]| rows * columns).sum());
    for (index, &[rows, columns]) in shapes.iter().enumerate() {
        for row in 0..rows {
            let start = flat.len();
            flat.resize(start + columns, 0.0);
            shares.iter().for_each(|share| add(&mut flat[start..], share.matrices[index].row(row)));
        }
    }
    flat
}
