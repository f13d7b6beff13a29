//! Backtracking search, and its first use: picking one solution.

use std::cmp::Reverse;

use super::budget::{Budget, Spent};
use super::domains::Domains;
use super::network::{Equation, Halt, Network};
use super::system::{System, Value};

/// The dead ends that the first attempt at a group of edges may meet. Each restart gets half more.
const FIRST_DEAD_ENDS: usize = 50;

/// What to do at a node of the search.
pub(super) enum Move {
    /// Try this value for this open edge, and then all its others.
    Try(usize, Value),
    Accept,
    Reject,
}

/// How a run of the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Found,
    Exhausted,
    /// It met as many dead ends as it may.
    Tired,
}

struct Choice<C> {
    mark: usize,
    edge: usize,
    value: Value,
    cursor: C,
}

/// A depth-first search that can be resumed. Its guide keeps its place in a cursor `C`, which
/// backtracking restores.
pub(super) struct Search<C> {
    choices: Vec<Choice<C>>,
    cursor: C,
    /// Whether the current node is finished with.
    leaving: bool,
    /// The edge whose choice failed last. It is tried first until it succeeds.
    culprit: Option<usize>,
    /// The edge chosen at each dead end, when their number is limited.
    dead_ends: Vec<usize>,
    most_dead_ends: Option<usize>,
}

impl<C: Copy> Search<C> {
    pub fn new(cursor: C) -> Self {
        let (choices, dead_ends) = (Vec::new(), Vec::new());
        Self { choices, cursor, leaving: false, culprit: None, dead_ends, most_dead_ends: None }
    }

    /// Goes on to the next node that `guide` accepts.
    pub fn run(
        &mut self,
        network: &mut Network,
        mut guide: impl FnMut(&mut Network, &mut C) -> Result<Move, Spent>,
    ) -> Result<Outcome, Spent> {
        loop {
            if self.leaving && !self.backtrack(network)? {
                return Ok(Outcome::Exhausted);
            }
            if self.most_dead_ends.is_some_and(|most| self.dead_ends.len() >= most) {
                return Ok(Outcome::Tired);
            }
            let next = match self.culprit.take().filter(|&edge| network.domains.is_open(edge)) {
                Some(edge) => Move::Try(edge, network.favourite(edge)),
                None => guide(network, &mut self.cursor)?,
            };
            self.leaving = true;
            match next {
                Move::Accept => return Ok(Outcome::Found),
                Move::Reject => {}
                Move::Try(edge, value) => {
                    self.choices.push(Choice {
                        mark: network.domains.trail.len(),
                        edge,
                        value,
                        cursor: self.cursor,
                    });
                    self.leaving = !holds(network.assign(edge, value))?;
                    if self.leaving {
                        self.culprit = Some(edge);
                        self.dead_ends.extend(self.most_dead_ends.map(|_| edge));
                    }
                }
            }
        }
    }

    /// Refutes choices, the latest first, until one refutation holds.
    fn backtrack(&mut self, network: &mut Network) -> Result<bool, Spent> {
        while let Some(choice) = self.choices.pop() {
            network.domains.rewind(choice.mark);
            self.cursor = choice.cursor;
            if holds(network.forbid(choice.edge, choice.value))? {
                self.leaving = false;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Undoes its choices, and keeps what it refuted before making any.
    fn retreat(&self, network: &mut Network) {
        if let Some(first) = self.choices.first() {
            network.domains.rewind(first.mark);
        }
    }
}

/// Whether a propagation found no conflict.
pub(super) fn holds(outcome: Result<(), Halt>) -> Result<bool, Spent> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Halt::Conflict(_)) => Ok(false),
        Err(Halt::Spent) => Err(Spent),
    }
}

impl Network<'_> {
    /// The move that fixes the next open edge of `order`, from `cursor` on.
    pub fn fix_next(&self, order: &[usize], cursor: &mut usize) -> Move {
        *cursor += order[*cursor..].iter().take_while(|&&edge| !self.domains.is_open(edge)).count();
        order.get(*cursor).map_or(Move::Accept, |&edge| Move::Try(edge, self.favourite(edge)))
    }

    /// Marks the candidate of `edge` that `is_it` recognises as part of the solution.
    pub fn adopt(&mut self, edge: usize, is_it: impl Fn(Value) -> bool) {
        for candidate in self.domains.of_mut(edge).iter_mut().filter(|candidate| is_it(candidate.value)) {
            (candidate.picked, candidate.witnessed) = (true, true);
        }
    }

    /// Finds a solution and marks its candidates. `frequency` says how often an edge is used.
    /// If there is none, returns the equations of the system that hold a group of edges with none,
    /// the likeliest culprits first.
    pub fn pick(&mut self, frequency: impl Fn(usize) -> usize) -> Result<Result<(), Vec<usize>>, Spent> {
        self.waits = self.waiting_nodes();
        let mut blame = vec![0usize; self.uses.len()];
        let components = self.components();
        let mut components = Vec::from_iter(components.iter());
        components.sort_by_key(|edges| edges.len());
        for edges in components {
            let mut order = edges.to_vec();
            let mut allowed = FIRST_DEAD_ENDS;
            loop {
                order.sort_unstable_by_key(|&edge| (Reverse(blame[edge]), Reverse(frequency(edge)), edge));
                let mut search = Search { most_dead_ends: Some(allowed), ..Search::new(0) };
                let outcome = search.run(self, |network, cursor| Ok(network.fix_next(&order, cursor)));
                if outcome == Ok(Outcome::Found) {
                    order.iter().for_each(|&edge| self.adopt(edge, |_| true));
                }
                search.retreat(self);
                search.dead_ends.iter().for_each(|&edge| blame[edge] += 1);
                match outcome? {
                    Outcome::Found => break,
                    Outcome::Tired => allowed += allowed / 2,
                    Outcome::Exhausted => {
                        order.sort_by_key(|&edge| Reverse(blame[edge]));
                        let ids = order.iter().flat_map(|&edge| &self.uses[edge]);
                        return Ok(Err(ids.map(|&id| self.equations[id as usize].row as usize).collect()));
                    }
                }
            }
        }
        for edge in 0..self.uses.len() {
            if !self.domains.is_open(edge) {
                self.adopt(edge, |_| true);
            }
        }
        Ok(Ok(()))
    }
}

/// A solution in which no edge writes more than `longest` symbols, if one is found. Long pairs that
/// share few edges have too many candidates to search them all, and usually have such a solution.
pub(super) fn short_solution(system: &System, longest: usize, budget: Budget) -> Option<Vec<Value>> {
    let mut root = Network::new(system, Domains::default(), 0, budget);
    root.longest = longest;
    root.propagate().ok()?;
    let mut residue = root.residue();
    residue.pick(|edge| root.uses[edge].len()).ok()?.ok()?;
    Some(residue.favourites())
}

/// If each equation has an edge that nothing else uses, the solution in which that edge writes its
/// whole output. It explains nothing, but shows that a few long pairs are consistent.
pub(super) fn rote_solution(system: &System) -> Option<Vec<Value>> {
    let mut uses = vec![0; system.edges.len()];
    system.paths.items().iter().for_each(|&edge| uses[edge as usize] += 1);
    let mut values = vec![Value::default(); uses.len()];
    for (row, path) in system.paths.iter().enumerate() {
        let own = path.iter().rfind(|&&edge| uses[edge as usize] == 1)?;
        values[*own as usize] = Equation::whole(system, row).output;
    }
    Some(values)
}
