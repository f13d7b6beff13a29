//! An array whose changes can be undone.

use std::ops::Index;

use super::Node;

/// A value for each node or arc. Read it by indexing.
#[derive(Clone, Debug)]
pub struct Logged<T> {
    values: Vec<T>,
    /// Each change, with the value before it.
    pub(super) log: Vec<(Node, T)>,
}

impl<T: Copy> Logged<T> {
    pub(super) fn new(values: Vec<T>) -> Self {
        Self { values, log: Vec::new() }
    }

    /// Changes a value, until the step that does so is undone.
    #[inline]
    pub fn set(&mut self, node: Node, value: T) {
        let old = std::mem::replace(&mut self.values[node as usize], value);
        self.log.push((node, old));
    }

    /// Undoes all but the first `len` changes.
    #[inline]
    pub(super) fn rewind(&mut self, len: usize) {
        for &(node, old) in self.log[len..].iter().rev() {
            self.values[node as usize] = old;
        }
        self.log.truncate(len);
    }
}

impl<T> Index<Node> for Logged<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: Node) -> &T {
        &self.values[node as usize]
    }
}
