//! Minimisation by partition refinement, in Valmari and Lehtinen's form for partial machines.
//!
//! States and arcs are partitioned side by side, and each splits the other. O(m log n) for m arcs.

use super::Table;
use crate::StateId;

/// A partition of `0..n` whose blocks can be split in time proportional to the marked items.
struct Partition {
    /// The items, block by block, with the marked ones first in each.
    items: Vec<u32>,
    position: Vec<u32>,
    block_of: Vec<u32>,
    blocks: Vec<Block>,
    touched: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Block {
    start: u32,
    end: u32,
    marked: u32,
}

impl Partition {
    /// Items with equal keys start in one block.
    fn by_key<K: Ord>(len: usize, key: impl Fn(usize) -> K) -> Self {
        let mut items: Vec<u32> = (0..len as u32).collect();
        items.sort_unstable_by_key(|&item| key(item as usize));
        let (mut position, mut block_of, mut blocks) = (vec![0; len], vec![0; len], Vec::new());
        let mut end = 0;
        for members in items.chunk_by(|&a, &b| key(a as usize) == key(b as usize)) {
            let start = end;
            for &item in members {
                (position[item as usize], block_of[item as usize]) = (end, blocks.len() as u32);
                end += 1;
            }
            blocks.push(Block { start, end, marked: 0 });
        }
        Self { items, position, block_of, blocks, touched: Vec::new() }
    }

    fn members(&self, block: usize) -> &[u32] {
        &self.items[self.blocks[block].start as usize..self.blocks[block].end as usize]
    }

    /// Marks an item that is not yet marked.
    fn mark(&mut self, item: u32) {
        let id = self.block_of[item as usize];
        let block = &mut self.blocks[id as usize];
        let (from, to) = (self.position[item as usize] as usize, (block.start + block.marked) as usize);
        self.position.swap(item as usize, self.items[to] as usize);
        self.items.swap(from, to);
        if block.marked == 0 {
            self.touched.push(id);
        }
        block.marked += 1;
    }

    /// Separates marked items from unmarked ones. The smaller part becomes the new block.
    fn split(&mut self) {
        while let Some(id) = self.touched.pop() {
            let block = &mut self.blocks[id as usize];
            let middle = block.start + std::mem::take(&mut block.marked);
            if middle == block.end {
                continue;
            }
            let mut part = *block;
            if middle - block.start <= block.end - middle {
                (part.end, block.start) = (middle, middle);
            } else {
                (part.start, block.end) = (middle, middle);
            }
            for &item in &self.items[part.start as usize..part.end as usize] {
                self.block_of[item as usize] = self.blocks.len() as u32;
            }
            self.blocks.push(part);
        }
    }
}

impl Table {
    /// The smallest deterministic table that behaves as this one, numbered breadth first, and an
    /// old state for each new one. The keys are what states and arcs show to the outside.
    pub(super) fn minimize<S: Ord, A: Ord>(
        &self,
        state_key: impl Fn(usize) -> S,
        arc_key: impl Fn(usize) -> A,
    ) -> (Self, Vec<StateId>) {
        let sources: Vec<u32> = self.triples().map(|arc| arc.0.0).collect();
        let mut incoming = vec![Vec::new(); self.state_count()];
        for arc in 0..self.arc_count() {
            incoming[self.target(arc).index()].push(arc as u32);
        }

        let mut states = Partition::by_key(self.state_count(), state_key);
        let mut arcs = Partition::by_key(self.arc_count(), |arc| (self.symbol(arc), arc_key(arc)));
        // The first block of states never needs to split anything: the others imply it.
        let (mut next_states, mut next_arcs) = (1, 0);
        while next_arcs < arcs.blocks.len() {
            arcs.members(next_arcs).iter().for_each(|&arc| states.mark(sources[arc as usize]));
            states.split();
            next_arcs += 1;
            while next_states < states.blocks.len() {
                let entering = states.members(next_states).iter().flat_map(|&s| &incoming[s as usize]);
                entering.for_each(|&arc| arcs.mark(arc));
                arcs.split();
                next_states += 1;
            }
        }

        let leader = |state: StateId| StateId(states.members(states.block_of[state.index()] as usize)[0]);
        Self::explore(leader(Self::START), usize::MAX, |&state, out| {
            out.extend(self.arcs(state).map(|(symbol, target)| (symbol, leader(target))));
        })
        .expect("there is no limit")
    }
}
