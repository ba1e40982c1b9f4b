//! A k-d tree whose whole structure is the order of its points.

use std::ops::Range;

/// The most points in a leaf.
const LEAF_SIZE: usize = 16;

/// Finds near neighbours among finite points whose width is known only at run time.
///
/// ```
/// use msino_geometry::NeighbourTree;
///
/// let (tree, rows) = NeighbourTree::new(&[0.0, 0.0, 3.0, 4.0, 9.0, 9.0], 2);
/// let (place, distance) = tree.nearest(&[3.0, 5.0], 1)[0];
/// assert_eq!((rows[place], distance), (1, 1.0));
/// ```
#[derive(Clone, Debug)]
pub struct NeighbourTree {
    width: usize,
    points: Vec<f32>,
    /// Each node's lower and upper corner. Node i halves its points between 2i and 2i + 1.
    boxes: Vec<f32>,
}

/// A node's number, and the places of its points.
type Node = (usize, Range<usize>);

impl NeighbourTree {
    /// Sorts rows of `width` numbers into a tree, and returns the row at each of its places.
    ///
    /// # Panics
    /// If `width` is zero.
    pub fn new(points: &[f32], width: usize) -> (Self, Vec<usize>) {
        let mut rows: Vec<usize> = (0..points.len() / width).collect();
        sort(points, width, &mut rows);
        let sorted = rows.iter().flat_map(|row| &points[row * width..][..width]);
        (Self::from_sorted(sorted.copied().collect(), width), rows)
    }

    /// Takes linear time. Points in any other order than a tree's are only slower to search.
    pub(crate) fn from_sorted(points: Vec<f32>, width: usize) -> Self {
        let mut tree = Self { width, points, boxes: Vec::new() };
        let corners = |place: usize, extent: &mut [f32]| {
            let (lower, upper) = extent.split_at_mut(width);
            for ((low, high), &x) in lower.iter_mut().zip(upper).zip(tree.point(place)) {
                (*low, *high) = (low.max(-x), high.max(x));
            }
        };
        let mut boxes = tree.node_maxima(2 * width, &corners);
        for corner in boxes.chunks_exact_mut(width).step_by(2) {
            corner.iter_mut().for_each(|x| *x = -*x);
        }
        tree.boxes = boxes;
        tree
    }

    /// The point at a place.
    pub fn point(&self, place: usize) -> &[f32] {
        &self.points[place * self.width..][..self.width]
    }

    /// The places of up to `count` points with their distances, nearest first.
    pub fn nearest(&self, point: &[f32], count: usize) -> Vec<(usize, f32)> {
        self.search(point, count, 1.0)
    }

    /// A quicker [`nearest`](Self::nearest), which misses no point within half the last distance.
    pub fn near(&self, point: &[f32], count: usize) -> Vec<(usize, f32)> {
        self.search(point, count, 4.0)
    }

    /// Passes over boxes whose squared distance times `haste` is beyond the points found.
    fn search(&self, point: &[f32], count: usize, haste: f32) -> Vec<(usize, f32)> {
        let mut found = Vec::with_capacity(count + 1);
        if count > 0 {
            self.gather(self.root(), point, count, haste, &mut found);
        }
        found.iter_mut().for_each(|near| near.1 = near.1.sqrt());
        found
    }

    fn gather(&self, node: Node, point: &[f32], count: usize, haste: f32, found: &mut Vec<(usize, f32)>) {
        let limit = |found: &[(usize, f32)]| found.get(count - 1).map_or(f32::INFINITY, |last| last.1);
        if let Some(children) = self.nearer_first(&node, point) {
            for (child, gap) in children {
                if gap * haste < limit(found) {
                    self.gather(child, point, count, haste, found);
                }
            }
            return;
        }
        for place in node.1 {
            let squared = squared_distance(point, self.point(place));
            if squared < limit(found) {
                found.insert(found.partition_point(|near| near.1 <= squared), (place, squared));
                found.truncate(count);
            }
        }
    }

    /// Whether a ball about one of the points holds `point`. `reaches` are the nodes' largest radii.
    pub(crate) fn covers(&self, point: &[f32], radii: &[f32], reaches: &[f32]) -> bool {
        self.node_covers(self.root(), point, radii, reaches)
    }

    fn node_covers(&self, node: Node, point: &[f32], radii: &[f32], reaches: &[f32]) -> bool {
        match self.nearer_first(&node, point) {
            Some(children) => children.into_iter().any(|(child, gap)| {
                gap <= reaches[child.0].powi(2) && self.node_covers(child, point, radii, reaches)
            }),
            None => node
                .1
                .into_iter()
                .any(|place| squared_distance(point, self.point(place)) <= radii[place].powi(2)),
        }
    }

    /// For each node, `size` maxima over its points. `raise` takes one place's numbers into them.
    pub(crate) fn node_maxima(&self, size: usize, raise: &impl Fn(usize, &mut [f32])) -> Vec<f32> {
        fn fill(node: Node, size: usize, raise: &impl Fn(usize, &mut [f32]), maxima: &mut [f32]) {
            let start = node.0 * size;
            let Some(children) = children(&node) else {
                return node.1.for_each(|place| raise(place, &mut maxima[start..][..size]));
            };
            children.into_iter().for_each(|child| fill(child, size, raise, maxima));
            for entry in 0..size {
                maxima[start + entry] = maxima[2 * start + entry].max(maxima[2 * start + size + entry]);
            }
        }
        let nodes = 2 * self.root().1.end.div_ceil(LEAF_SIZE).next_power_of_two();
        let mut maxima = vec![f32::NEG_INFINITY; nodes * size];
        fill(self.root(), size, raise, &mut maxima);
        maxima
    }

    fn root(&self) -> Node {
        (1, 0..self.points.len() / self.width)
    }

    /// A node's children, with the squared distances to their boxes.
    fn nearer_first(&self, node: &Node, point: &[f32]) -> Option<[(Node, f32); 2]> {
        let [first, second] = children(node)?.map(|child| {
            let (lower, upper) = self.boxes[2 * child.0 * self.width..].split_at(self.width);
            let sides = point.iter().zip(lower).zip(upper);
            let gaps = sides.map(|((&x, &low), &high)| {
                // Plain comparisons compile to one instruction each, unlike `max` and `min`.
                let raised = if x > low { x } else { low };
                x - if raised < high { raised } else { high }
            });
            (child, gaps.map(|gap| gap * gap).sum::<f32>())
        });
        Some(if first.1 <= second.1 { [first, second] } else { [second, first] })
    }
}

fn children((number, places): &Node) -> Option<[Node; 2]> {
    let middle = places.start + places.len() / 2;
    (places.len() > LEAF_SIZE)
        .then(|| [(2 * number, places.start..middle), (2 * number + 1, middle..places.end)])
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Halves the rows along their widest coordinate, down to the leaves.
fn sort(points: &[f32], width: usize, rows: &mut [usize]) {
    if rows.len() <= LEAF_SIZE {
        return;
    }
    let extent = |axis: usize| {
        let some = rows.iter().step_by(rows.len().div_ceil(64)).map(|row| points[row * width + axis]);
        let (low, high) = some.fold((f32::MAX, f32::MIN), |(low, high), x| (low.min(x), high.max(x)));
        (axis, high - low)
    };
    let widest = (0..width).map(extent).max_by(|a, b| a.1.total_cmp(&b.1));
    let (axis, middle) = (widest.map_or(0, |widest| widest.0), rows.len() / 2);
    rows.select_nth_unstable_by(middle, |a, b| points[a * width + axis].total_cmp(&points[b * width + axis]));
    let (first, second) = rows.split_at_mut(middle);
    rayon::join(|| sort(points, width, first), || sort(points, width, second));
}
