//! Connected components of a graph on the vertices.

/// The component of each vertex, numbered in order of first appearance.
#[derive(Clone, Debug)]
pub(crate) struct Components {
    /// Vertices on no edge get the label `count`.
    pub labels: Vec<u32>,
    pub count: usize,
}

impl Components {
    pub fn new(vertices: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut parents: Vec<usize> = (0..vertices).collect();
        let mut used = vec![false; vertices];
        for (a, b) in edges {
            (used[a], used[b]) = (true, true);
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b)] = a.min(b);
        }
        let count = (0..vertices).filter(|&v| used[v] && parents[v] == v).count();
        let mut labels = vec![count as u32; vertices];
        let mut next = 0;
        for vertex in (0..vertices).filter(|&vertex| used[vertex]) {
            if parents[vertex] == vertex {
                labels[vertex] = next;
                next += 1;
            } else {
                // A parent has a lower index, so it is labelled already.
                labels[vertex] = labels[parents[vertex]];
            }
        }
        Self { labels, count }
    }
}

fn root(parents: &mut [usize], mut vertex: usize) -> usize {
    while parents[vertex] != vertex {
        parents[vertex] = parents[parents[vertex]];
        vertex = parents[vertex];
    }
    vertex
}
