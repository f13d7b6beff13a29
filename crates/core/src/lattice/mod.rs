//! Semirings, and sums over the paths of acyclic graphs.
//!
//! Every pass takes time linear in the arcs, and reuses the buffers of a [`Trellis`].
//!
//! ```
//! use fsinfer_core::lattice::{ArcList, Real, Trellis};
//!
//! let mut lattice = ArcList::default();
//! lattice.push(0, 1, 0.5);
//! lattice.push(0, 2, 0.25);
//! lattice.push(1, 2, -1.0);
//! assert_eq!(Trellis::default().total(&lattice, Real), Real(-0.25));
//! ```

mod semiring;
#[cfg(test)]
mod tests;

pub(crate) use semiring::log_add;
pub use semiring::{Log, Real, Semiring, Tropical};

/// An acyclic graph whose paths run from node 0 to its last node. A grid need not store its arcs.
pub trait Lattice {
    /// What an arc carries, such as the index of its parameter.
    type Label: Copy;

    /// The number of nodes: at least 1.
    fn nodes(&self) -> usize;

    /// Visits each arc's source, target and label. Arcs into a node come before arcs out of it.
    fn arcs(&self, visit: impl FnMut(usize, usize, Self::Label));

    /// As [`arcs`](Self::arcs), but arcs out of a node come before arcs into it.
    fn arcs_backwards(&self, visit: impl FnMut(usize, usize, Self::Label));
}

/// A lattice that stores its arcs. Its last node is the highest that an arc enters.
#[derive(Clone, Debug)]
pub struct ArcList<L> {
    arcs: Vec<(u32, u32, L)>,
    last: usize,
}

impl<L> Default for ArcList<L> {
    fn default() -> Self {
        Self { arcs: Vec::new(), last: 0 }
    }
}

impl<L> ArcList<L> {
    /// Removes every arc, and keeps the memory.
    pub fn clear(&mut self) {
        self.arcs.clear();
        self.last = 0;
    }

    /// Adds an arc to a higher node, after all arcs into `source`.
    #[inline]
    pub fn push(&mut self, source: usize, target: usize, label: L) {
        debug_assert!(source < target);
        self.arcs.push((source as u32, target as u32, label));
        self.last = self.last.max(target);
    }
}

impl<L: Copy> Lattice for ArcList<L> {
    type Label = L;

    fn nodes(&self) -> usize {
        self.last + 1
    }

    #[inline]
    fn arcs(&self, mut visit: impl FnMut(usize, usize, L)) {
        for &(source, target, label) in &self.arcs {
            visit(source as usize, target as usize, label);
        }
    }

    #[inline]
    fn arcs_backwards(&self, mut visit: impl FnMut(usize, usize, L)) {
        for &(source, target, label) in self.arcs.iter().rev() {
            visit(source as usize, target as usize, label);
        }
    }
}

/// The forward and backward weights of a lattice's nodes. Keep one for each thread.
#[derive(Clone, Debug)]
pub struct Trellis<S> {
    forward: Vec<S>,
    backward: Vec<S>,
}

impl<S> Default for Trellis<S> {
    fn default() -> Self {
        Self { forward: Vec::new(), backward: Vec::new() }
    }
}

impl<S: Semiring> Trellis<S> {
    /// The forward pass: the sum over all paths of the product of their arcs' weights.
    #[inline]
    pub fn total<G: Lattice>(&mut self, lattice: &G, weight: impl Fn(G::Label) -> S) -> S {
        let forward = zeroed(&mut self.forward, lattice.nodes());
        forward[0] = S::ONE;
        lattice.arcs(|source, target, label| {
            forward[target] = forward[target].plus(forward[source].times(weight(label)));
        });
        forward[forward.len() - 1]
    }

    /// The backward pass, after [`total`](Self::total) with the same arguments: visits each arc
    /// with the sum over the paths through it.
    #[inline]
    fn through_arcs<G: Lattice>(
        &mut self,
        lattice: &G,
        weight: impl Fn(G::Label) -> S,
        mut visit: impl FnMut(G::Label, S),
    ) {
        let backward = zeroed(&mut self.backward, lattice.nodes());
        backward[backward.len() - 1] = S::ONE;
        lattice.arcs_backwards(|source, target, label| {
            let onward = weight(label).times(backward[target]);
            backward[source] = backward[source].plus(onward);
            visit(label, self.forward[source].times(onward));
        });
    }
}

impl Trellis<Tropical> {
    /// Puts the labels of the path with the highest sum of scores in `path`, and returns that sum:
    /// negative infinity if there is no path. Of tied arcs into a node, the first that
    /// [`Lattice::arcs_backwards`] visits wins.
    pub fn best_path<G: Lattice>(
        &mut self,
        lattice: &G,
        score: impl Fn(G::Label) -> f64,
        path: &mut Vec<G::Label>,
    ) -> f64 {
        path.clear();
        let best = self.total(lattice, |label| Tropical(score(label)));
        if best != Tropical::ZERO {
            let mut node = lattice.nodes() - 1;
            lattice.arcs_backwards(|source, target, label| {
                if target == node && self.forward[source].0 + score(label) == self.forward[target].0 {
                    path.push(label);
                    node = source;
                }
            });
            path.reverse();
        }
        best.0
    }
}

/// The expectation step of EM: in real numbers, or in logarithms when those would underflow.
#[derive(Clone, Debug, Default)]
pub struct Posteriors {
    real: Trellis<Real>,
    log: Trellis<Log>,
}

impl Posteriors {
    /// Visits each arc with the probability that a path uses it, and returns the log of the total.
    /// Weights are not negative. If no path has any weight, nothing is visited.
    #[inline]
    pub fn each<G: Lattice>(
        &mut self,
        lattice: &G,
        weight: impl Fn(G::Label) -> f64,
        mut visit: impl FnMut(G::Label, f64),
    ) -> f64 {
        let real = |label| Real(weight(label));
        let Real(total) = self.real.total(lattice, real);
        if (1e-250..1e250).contains(&total) {
            let scale = total.recip();
            self.real.through_arcs(lattice, real, |label, through| visit(label, through.0 * scale));
            return total.ln();
        }
        let log = |label| Log(weight(label).ln());
        let Log(total) = self.log.total(lattice, log);
        if total.is_finite() {
            self.log.through_arcs(lattice, log, |label, through| visit(label, (through.0 - total).exp()));
        }
        total
    }
}

#[inline]
fn zeroed<S: Semiring>(buffer: &mut Vec<S>, len: usize) -> &mut [S] {
    buffer.clear();
    buffer.resize(len, S::ZERO);
    buffer
}
