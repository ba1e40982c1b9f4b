//! Positions grouped by a small integer key.

/// The result of a stable counting sort: for each key, where it occurred.
#[derive(Clone, Debug)]
pub(crate) struct Buckets {
    offsets: Vec<u32>,
    positions: Vec<u32>,
}

impl Buckets {
    /// Every key must be below `count`.
    pub fn new(count: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        // Counts go two places up, so that filling leaves each offset where it belongs.
        let mut offsets = vec![0u32; count + 2];
        for key in keys.clone() {
            offsets[key as usize + 2] += 1;
        }
        for index in 2..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut positions = vec![0; offsets[count + 1] as usize];
        for (position, key) in keys.enumerate() {
            let next = &mut offsets[key as usize + 1];
            positions[*next as usize] = position as u32;
            *next += 1;
        }
        Self { offsets, positions }
    }

    /// The positions of `key`, ascending.
    pub fn get(&self, key: usize) -> &[u32] {
        &self.positions[self.offsets[key] as usize..self.offsets[key + 1] as usize]
    }
}
