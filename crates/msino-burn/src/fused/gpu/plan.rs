//! How a launch is laid out on a device.

use cubecl::client::Client;

use super::panel::{Grid, Matrices, Panel};
use crate::{
    Architecture, Channels, Precision,
    cube::{MOST_THREADS, QUAD_BYTES},
    fused::contract::Launch,
};

/// Shared memory that is left for the workgroup's reductions.
const RESERVED_BYTES: usize = 1024;
/// The widest layer whose gradient is summed tile by tile, and the most of its sums that a thread may hold.
const MOST_UNRECORDED: usize = 64;
const MOST_SUMS_EACH: usize = 64;

/// Only software drivers have subgroups this small. They take minutes to compile a large tile.
pub(super) fn is_software(client: &Client) -> bool {
    client.properties().hardware.plane_size_max <= 8
}

/// The narrow side of the first or last layer, which is taken a few quads at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Edge {
    pub size: usize,
    /// The quads of a chunk: a power of two that divides the teams.
    pub quads: usize,
    /// Its first row in the [padded layout](Tiling::biases).
    pub start: usize,
}

impl Edge {
    fn new(size: usize, teams: usize, start: usize) -> Self {
        Self { size, quads: size.div_ceil(4).next_power_of_two().min(teams).min(4), start }
    }

    pub fn chunks(self) -> usize {
        self.size.div_ceil(4 * self.quads)
    }

    /// The numbers that are in use, in the fullest quad.
    pub fn used(self) -> usize {
        self.size.min(4)
    }

    pub fn held(self) -> Held {
        Held { start: self.start, rows: self.chunks() * self.used(), kinds: self.quads }
    }

    fn end(self) -> usize {
        self.start + 4 * self.quads * self.chunks()
    }
}

/// Rows of a gradient that each team sums for itself, over all its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Held {
    /// The first row in the padded layout.
    pub start: usize,
    /// How many a team holds.
    pub rows: usize,
    /// Teams that are this far apart hold the same rows. Those between hold the next four each.
    pub kinds: usize,
}

/// The shape of a workgroup and of its tile.
///
/// A workgroup is `teams` teams of `lanes` threads. A team holds a few samples, and each of its
/// lanes the same columns of every hidden layer, in all channels, so the activation needs only
/// registers. Operands pass between threads in a shared tile, as row `channel · samples + sample`.
/// After that tile comes room for a narrow one, or for the second tile of a [`Panel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tiling {
    pub shape: Architecture,
    pub channels: Channels,
    pub matrices: Option<Matrices>,
    pub teams: usize,
    pub lanes: usize,
    pub samples_each: usize,
    pub quads_each: usize,
    /// Whether the hidden layers' operands go to memory, for a second kernel to multiply. A wide
    /// layer's gradient is larger than they are, so adding to it after each tile would cost more.
    pub is_recorded: bool,
    /// The quads of a sum in `f32` that are unrolled.
    pub unroll: usize,
}

impl Tiling {
    /// The largest tile that the device holds, if even one sample fits.
    pub fn new(launch: Launch, client: &Client) -> Option<Self> {
        let (shape, channels) = (launch.architecture, launch.channels);
        let hardware = &client.properties().hardware;
        let most_threads = MOST_THREADS.min(hardware.max_units_per_cube as usize);
        let most_quads = (hardware.max_shared_memory_size - RESERVED_BYTES) / QUAD_BYTES;
        // The quads of a thread's jet, unless one sample has more, and the rows of a tile.
        let (most_registers, most_rows, unroll) = if is_software(client) { (2, 32, 1) } else { (8, 128, 2) };
        let largest = |matrices: Option<Matrices>, is_recorded: bool| {
            // A quad of `f16` is two of `f32`.
            let quads_each = if matrices.is_some() { 2 } else { 1 };
            let most_samples = (most_registers / quads_each / channels.count()).max(1);
            let teams = (0..=most_threads.ilog2()).rev().map(|power| 1 << power);
            let tilings = teams.flat_map(|teams: usize| [(teams, most_samples), (teams, 1)]);
            let tilings = tilings.map(|(teams, samples_each)| {
                // With matrices, the threads are whole subgroups.
                let multiple = matrices.map_or(4, |it| it.side().max(8 * it.planes[1] / teams));
                let lanes = shape.width.max(shape.outputs).next_multiple_of(multiple) / (4 * quads_each);
                Self {
                    shape,
                    channels,
                    matrices,
                    teams,
                    lanes,
                    samples_each,
                    quads_each,
                    is_recorded,
                    unroll,
                }
            });
            let fitting = tilings.filter(|tiling| {
                tiling.threads() <= most_threads
                    && tiling.length() <= most_quads
                    && (tiling.rows() <= most_rows || tiling.teams == 1)
            });
            // For the same rows, fewer teams load fewer weights.
            fitting.max_by_key(|tiling| (tiling.rows(), tiling.samples_each))
        };
        let best = |matrices| {
            let is_narrow = launch.pass.sums() && shape.width <= MOST_UNRECORDED;
            let at_once = is_narrow.then(|| largest(matrices, false)).flatten();
            at_once
                .filter(|tiling| tiling.panel().sums_each() <= MOST_SUMS_EACH)
                .or_else(|| largest(matrices, true))
        };
        // A tile has one unit, so an outlier costs the other samples digits: that matters only outside a sum.
        let are_wanted = launch.precision == Precision::Mixed || (launch.splits && launch.pass.sums());
        let matrices = Matrices::of(client, launch.precision).filter(|_| are_wanted);
        matrices.and_then(|matrices| best(Some(matrices))).or_else(|| best(None)).filter(|_| shape.depth > 0)
    }

    pub fn threads(self) -> usize {
        self.teams * self.lanes
    }

    pub fn samples(self) -> usize {
        self.teams * self.samples_each
    }

    pub fn rows(self) -> usize {
        self.channels.count() * self.samples()
    }

    /// The rows of the shared tile. Those past [`rows`](Self::rows) are zero.
    pub fn padded_rows(self) -> usize {
        self.rows().next_multiple_of(self.matrices.map_or(1, Matrices::side))
    }

    /// The quads of a padded hidden layer.
    pub fn quads(self) -> usize {
        self.lanes * self.quads_each
    }

    /// The quads of a row of a hidden layer's operand: `f32`, or each part of the `f16` in turn.
    pub fn operand_quads(self) -> usize {
        self.quads() * self.matrices.map_or(2, |matrices| matrices.parts) / 2
    }

    /// The quads between the tile's rows, when they hold `f32`.
    pub fn stride(self) -> usize {
        self.quads() | 1
    }

    pub fn narrow_stride(self) -> usize {
        self.first().quads.max(self.last().quads * self.last().chunks()) | 1
    }

    /// Where the second tile starts.
    pub fn second(self) -> usize {
        self.padded_rows() * self.stride()
    }

    /// The quads of shared memory.
    pub fn length(self) -> usize {
        let inputs = if self.is_recorded { 0 } else { self.panel().inputs_length() };
        (self.second() + inputs.max(self.rows() * self.narrow_stride())).max(self.threads())
    }

    /// The rows of a thread's part of a jet. Quad `row · quads_each + q` of that part lies in row
    /// `row · teams + team` of the tile, at quad `lane · quads_each + q`.
    pub fn rows_each(self) -> usize {
        self.channels.count() * self.samples_each
    }

    pub fn registers(self) -> usize {
        self.rows_each() * self.quads_each
    }

    /// The subgroups' shares of the tile times a hidden layer.
    pub fn grid(self) -> Grid {
        let Matrices { m, n, planes, .. } = self.matrices.expect("a tiling for matrices");
        // The weights come from further away than the tile.
        Grid::new([self.padded_rows() / m, 4 * self.quads() / n], self.threads() / planes[1], 4)
    }

    /// A whole hidden layer, on the tile's own rows.
    pub fn panel(self) -> Panel {
        let (width, rows) = (4 * self.quads(), self.padded_rows());
        Panel {
            columns: width,
            width,
            rows,
            threads: self.threads(),
            matrices: self.matrices,
            unroll: self.unroll,
        }
    }

    pub fn first(self) -> Edge {
        Edge::new(self.shape.inputs, self.teams, 0)
    }

    pub fn last(self) -> Edge {
        Edge::new(self.shape.outputs, self.teams, self.first().end())
    }

    /// The first row of the biases. Prepared weights and partial sums both begin with rows of
    /// [`quads`](Self::quads): the first layer, the last one transposed, and each layer's bias.
    pub fn biases(self) -> usize {
        self.last().end()
    }

    /// The quads of those rows.
    pub fn edges_length(self) -> usize {
        (self.biases() + self.shape.depth + 1) * self.quads()
    }

    /// The quads of a workgroup's partial sums: the edges, and each channel's loss.
    pub fn sums_length(self) -> usize {
        self.edges_length() + self.channels.count().div_ceil(4)
    }

    /// The quads of one hidden layer's gradient.
    pub fn gradient_length(self) -> usize {
        4 * self.quads() * self.quads()
    }

    /// The quads of one prepared hidden layer: its weights, then each lane's unit.
    pub fn matrix_length(self) -> usize {
        4 * self.quads() * self.operand_quads() + self.lanes.next_multiple_of(8)
    }

    /// Where the prepared hidden layers start. Each is followed by its transpose.
    pub fn matrices_start(self) -> usize {
        self.edges_length().next_multiple_of(8)
    }

    /// The quads of the prepared parameters, or of the direction after them.
    pub fn prepared_length(self) -> usize {
        self.matrices_start() + 2 * (self.shape.depth - 1) * self.matrix_length()
    }
}
