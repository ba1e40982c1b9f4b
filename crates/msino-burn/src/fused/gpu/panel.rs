//! How a workgroup shares a matrix product among its subgroups or threads.

use cubecl::{
    client::Client,
    ir::{ElemType, FloatKind},
};

use super::plan::{Tiling, is_software};
use crate::{
    Precision,
    cube::{MOST_THREADS, QUAD_BYTES},
};

/// The side of a panel of a recorded layer, at which each thread holds 64 sums.
const MOST_COLUMNS: usize = 128;

/// A device's cooperative product of an m × k and a k × n matrix, and how it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Matrices {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// The `f16` that add up to each number of an operand.
    pub parts: usize,
    /// The least and greatest size of a subgroup.
    pub planes: [usize; 2],
    /// The steps of a sum that are unrolled.
    pub unroll: usize,
}

impl Matrices {
    /// The squarest of the device's products of `f16` with sums in `f32`.
    pub fn of(client: &Client, precision: Precision) -> Option<Self> {
        // Only SPIR-V loads `f16` fragments from memory of another type.
        let properties = (client.name() == "wgpu<spirv>").then(|| client.properties())?;
        let [half, full] = [FloatKind::F16, FloatKind::F32].map(ElemType::Float);
        let offered = properties.features.matmul.cmma.iter();
        let [m, n, k] = offered
            .filter(|config| [config.a_type, config.b_type, config.cd_type] == [half, half, full])
            .map(|config| [config.m, config.n, config.k].map(|side| side as usize))
            .filter(|sides| sides.iter().all(|&side| side == 8 || side == 16))
            .max_by_key(|&[m, n, k]| (m.min(n), k))?;
        let hardware = &properties.hardware;
        let planes = [hardware.plane_size_min, hardware.plane_size_max].map(|size| size as usize);
        let parts = if precision == Precision::Mixed { 1 } else { 2 };
        Some(Self { m, n, k, parts, planes, unroll: if is_software(client) { 1 } else { 4 } })
    }

    /// Every dimension of an operand is padded to a multiple of this.
    pub fn side(self) -> usize {
        self.m.max(self.n).max(self.k)
    }

    /// The quads through which one subgroup's block of a gradient passes.
    pub fn scratch(self) -> usize {
        self.m * (self.n / 4 + 1)
    }
}

/// The blocks of a result, shared among workers: subgroups, or threads where there are no matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Grid {
    /// Blocks down and across.
    pub blocks: [usize; 2],
    /// Those of one worker.
    pub each: [usize; 2],
}

impl Grid {
    /// Gives each worker the fewest blocks, in the shape that loads least. A block across costs as
    /// much to load as `cost` blocks down.
    pub fn new(blocks: [usize; 2], workers: usize, cost: usize) -> Self {
        let shares = (1..=workers.min(blocks[0]))
            .map(|down| [blocks[0].div_ceil(down), blocks[1].div_ceil(workers / down)]);
        let each = shares.min_by_key(|&[down, across]| (down * across, down + cost * across));
        Self { blocks, each: each.expect("there is a worker") }
    }

    pub fn workers_across(self) -> usize {
        self.blocks[1].div_ceil(self.each[1])
    }

    pub fn workers(self) -> usize {
        self.blocks[0].div_ceil(self.each[0]) * self.workers_across()
    }
}

/// A square of a hidden layer's gradient, as one workgroup sums it from two shared tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Panel {
    /// Its side, and that of the layer.
    pub columns: usize,
    pub width: usize,
    /// The rows of each tile. The inputs' tile follows the adjoints'.
    pub rows: usize,
    pub threads: usize,
    pub matrices: Option<Matrices>,
    /// As in a [`Tiling`].
    pub unroll: usize,
}

impl Panel {
    /// The part of a hidden layer that a workgroup takes from a record, on as many rows as fit.
    pub fn of_record(tiling: Tiling, client: &Client) -> Self {
        let (hardware, whole) = (&client.properties().hardware, tiling.panel());
        let side = whole.matrices.map_or(4, Matrices::side);
        let columns = whole.width.div_ceil(whole.width.div_ceil(MOST_COLUMNS)).next_multiple_of(side);
        let threads = if 2 * columns > MOST_COLUMNS { MOST_THREADS } else { MOST_THREADS / 2 };
        let threads = threads.min(hardware.max_units_per_cube as usize);
        let panel = |rows| Self { columns, rows, threads, ..whole };
        let fits = |panel: &Self| {
            (panel.rows * panel.stride() + panel.inputs_length()) * QUAD_BYTES
                <= hardware.max_shared_memory_size
        };
        [64, 32, 16].map(panel).into_iter().find(fits).unwrap_or(panel(side.max(8)))
    }

    /// The quads between the rows of a tile: an odd number, which spreads a column over the memory banks.
    pub fn stride(self) -> usize {
        (self.columns * self.matrices.map_or(2, |matrices| matrices.parts) / 8) | 1
    }

    pub fn grid(self) -> Grid {
        match self.matrices {
            Some(Matrices { m, n, planes, .. }) => {
                Grid::new([self.columns / m, self.columns / n], self.threads / planes[1], 1)
            }
            None => Grid::new([self.columns / 4; 2], self.threads, 1),
        }
    }

    /// The sums that each thread holds.
    pub fn sums_each(self) -> usize {
        let block = self.matrices.map_or(16, |matrices| matrices.m * matrices.n / matrices.planes[1]);
        block * self.grid().each[0] * self.grid().each[1]
    }

    /// The quads of the inputs' tile, through which the subgroups' sums also leave.
    pub fn inputs_length(self) -> usize {
        let scratch = self.matrices.map_or(0, |matrices| self.grid().workers() * matrices.scratch());
        scratch.max(self.rows * self.stride())
    }

    pub fn across(self) -> usize {
        self.width.div_ceil(self.columns)
    }
}
