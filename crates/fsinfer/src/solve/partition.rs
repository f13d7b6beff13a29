//! Disjoint sets.

/// A union-find forest in which each set is named by its least member.
pub(super) struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    /// The numbers below `len`, each by itself.
    pub fn new(len: usize) -> Self {
        Self { parents: (0..len as u32).collect() }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }

    /// Joins the sets of `a` and `b`, and says whether they were two.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }
}
