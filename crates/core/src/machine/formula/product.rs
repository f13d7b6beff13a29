//! The product of a formula's automata.

use rustc_hash::FxHashMap;

use super::pattern::{Progress, Role};
use super::{Formula, Test};
use crate::machine::acceptor::{Dfa, Table};
use crate::sample::{Class, Classes};
use crate::{StateId, Symbol};

/// A complete deterministic automaton over kinds of symbols: those that it cannot tell apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Product {
    /// The kind of each symbol.
    pub kinds: Vec<usize>,
    /// The number of kinds.
    pub width: usize,
    /// The next state, at `state * width + kind`. State 0 is the start.
    pub next: Vec<u32>,
    /// The class of the strings that end in each state.
    pub classes: Vec<Class>,
}

impl Formula {
    /// Its automaton over an alphabet of `symbols`, unless that has over `limit` transitions.
    #[doc(hidden)]
    pub fn product(&self, symbols: usize, limit: usize) -> Option<Product> {
        let mut roles: Vec<Vec<Role>> = Vec::new();
        let mut known = FxHashMap::default();
        let kind = |symbol| {
            let own: Vec<Role> = self.tests.iter().map(|test| test.role(Symbol::new(symbol))).collect();
            *known.entry(own).or_insert_with_key(|own| {
                roles.push(own.clone());
                roles.len() - 1
            })
        };
        let kinds = (0..symbols).map(kind).collect();
        let gaps: Vec<u32> = self.tests.iter().map(Test::gaps).collect();

        let mut keys: Vec<Box<[Progress]>> = vec![vec![Test::START; self.tests.len()].into()];
        let mut ids = FxHashMap::from_iter([(keys[0].clone(), 0)]);
        let (mut next, mut classes, mut key) = (Vec::new(), Vec::new(), Vec::new());
        while classes.len() < keys.len() {
            if keys.len() * roles.len() > limit {
                return None;
            }
            let source = std::mem::take(&mut keys[classes.len()]);
            classes.push(self.decide(|test| self.tests[test].verdict(source[test])));
            for roles in &roles {
                key.clear();
                key.extend(
                    (0..source.len())
                        .map(|test| self.tests[test].step(source[test], roles[test], gaps[test])),
                );
                next.push(ids.get(&key[..]).copied().unwrap_or_else(|| {
                    keys.push(key[..].into());
                    *ids.entry(key[..].into()).or_insert(keys.len() as u32 - 1)
                }));
            }
        }
        Some(Product { kinds, width: roles.len(), next, classes })
    }
}

impl Product {
    /// The next state for each kind of symbol.
    #[inline]
    pub fn row(&self, state: usize) -> &[u32] {
        &self.next[state * self.width..][..self.width]
    }

    /// The minimal DFA, unless it has over `limit` transitions once kinds are spelled out.
    pub fn to_dfa(&self, classes: &Classes, limit: usize) -> Option<Dfa> {
        let arc = |(at, &target): (usize, &u32)| {
            (StateId::new(at / self.width), Symbol::new(at % self.width), StateId(target))
        };
        let table = Table::new(self.classes.len(), self.next.iter().enumerate().map(arc).collect());
        let verdict =
            |&class: &Class| (*classes != Classes::Binary || class == Class::ACCEPT).then_some(class);
        let minimal = Dfa::classifier(table, self.classes.iter().map(verdict).collect()).minimize();
        let (table, states) = Table::explore(Table::START, limit, |&state, arcs| {
            let next = |(symbol, &kind)| {
                Some((Symbol::new(symbol), minimal.table().next(state, Symbol::new(kind))?))
            };
            arcs.extend(self.kinds.iter().enumerate().filter_map(next));
        })?;
        Some(Dfa::classifier(table, states.iter().map(|&state| minimal.verdict(state)).collect()))
    }
}
