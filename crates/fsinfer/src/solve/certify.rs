//! The inputs whose output is the same in every solution.
//!
//! Between two solutions, each cut moves across some word. Two cuts at one state are in one class
//! when they always move alike: both are forced, or one edge links them to cuts of one class.
//! Along a path that stays within classes the moves cancel, so its output is the same.

use rustc_hash::FxHashMap;

use super::budget::{Budget, Spent};
use super::network::{Equation, Network};
use super::partition::Partition;
use super::system::{AFTER, BEFORE, System, group};
use crate::machine::transducer::Subsequential;

/// One use of an edge: the class of the cut before it, the edge, and the class of the cut after.
type Link = (u32, u32, u32);

/// The classes of cuts, and the edges between them.
pub(super) struct Certificate {
    links: Vec<Link>,
    /// Class `n` holds the forced cuts at node `n`.
    classes: Partition,
}

impl Certificate {
    /// The certificate of a network that has a solution.
    pub fn of(network: &mut Network) -> Self {
        let system = network.system;
        let known = system.edges.iter().zip(0..).filter(|&(_, edge)| !network.domains.is_open(edge as usize));
        let mut links =
            Vec::from_iter(known.map(|(ends, edge)| (ends.source as u32, edge, ends.target as u32)));
        let (mut classes, mut ranges) = (system.nodes as u32, Vec::new());
        for row in 0..system.len() {
            let equation = Equation::whole(system, row);
            if !network.is_open(equation) {
                continue;
            }
            network.cut_ranges(equation, &mut ranges);
            let mut before = BEFORE as u32;
            for (&edge, &(least, most)) in system.paths[row].iter().zip(&ranges[1..]) {
                let after = if least == most { system.edges[edge as usize].target as u32 } else { classes };
                classes += u32::from(least != most);
                if before.max(after) as usize >= system.nodes || network.domains.is_open(edge as usize) {
                    links.push((before, edge, after));
                }
                before = after;
            }
        }
        let mut certificate = Self { links, classes: Partition::new(classes as usize) };
        // Classes that are cut short are merely smaller than they might be.
        let _ = certificate.close(&mut network.budget);
        certificate
    }

    /// Merges classes until each edge leads from a class to one class, and to it from one.
    fn close(&mut self, budget: &mut Budget) -> Result<(), Spent> {
        let mut ends = FxHashMap::default();
        let (mut quiet_passes, mut backwards) = (0, false);
        let mut outcome = Ok(());
        while backwards || (quiet_passes < 2 && outcome.is_ok()) {
            quiet_passes += 1;
            ends.clear();
            // Each pass turns the links round and reverses their order, so the next runs the other way.
            for (before, edge, after) in std::mem::take(&mut self.links) {
                let (before, after) = (self.classes.find(before), self.classes.find(after));
                let Some(other) = ends.insert((before, edge), after) else {
                    self.links.push((after, edge, before));
                    continue;
                };
                if self.classes.join(other, after) {
                    quiet_passes = 0;
                }
            }
            self.links.reverse();
            backwards = !backwards;
            outcome = budget.spend(self.links.len());
        }
        for index in 0..self.links.len() {
            let (before, edge, after) = self.links[index];
            self.links[index] = (self.classes.find(before), edge, self.classes.find(after));
        }
        outcome
    }

    /// The number of edges that link the largest class of their source to that of their target.
    /// An input that uses no others has the same output in every solution.
    pub fn forced(&self, system: &System) -> usize {
        let mut sizes = vec![0; self.classes.len()];
        for &(before, _, after) in &self.links {
            sizes[before as usize] += 1;
            sizes[after as usize] += 1;
        }
        let mut largest = vec![(0, 0); system.nodes];
        for &(before, edge, after) in &self.links {
            let ends = system.edges[edge as usize];
            for (node, class) in [(ends.source, before), (ends.target, after)] {
                largest[node] = largest[node].max((sizes[class as usize], class));
            }
        }
        let is_main = |&&(before, edge, after): &&Link| {
            let ends = system.edges[edge as usize];
            largest[ends.source].1 == before && largest[ends.target].1 == after
        };
        self.links.iter().filter(is_main).count().min(system.edges.len())
    }

    /// An automaton of the inputs whose paths stay within classes, in the order of reading.
    pub fn acceptor(&self, system: &System) -> Subsequential {
        let leaving = group(self.classes.len(), self.links.iter().map(|link| link.0 as usize).zip(0..));
        let links = |class: u32| leaving[class as usize].iter().map(|&link| self.links[link as usize]);
        let start = links(BEFORE as u32).next().map_or(AFTER as u32, |link| link.2);
        let (acceptor, _) = Subsequential::explore(&[], start, |&class, row| {
            let mut links = Vec::from_iter(links(class));
            links.sort_unstable();
            links.dedup_by_key(|link| link.1);
            for (_, edge, after) in links {
                match system.edges[edge as usize].input {
                    Some(input) => row.arc(input, &[], after),
                    None => row.stop(&[]),
                }
            }
        });
        acceptor
    }
}
