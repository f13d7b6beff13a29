//! From rules to a transducer, which waits only while a rule's right context is in doubt.

use rustc_hash::FxHashMap;

use super::Rule;
use super::features::FeatureTable;
use super::sites::neighbour;
use crate::machine::transducer::Subsequential;
use crate::{Error, Result, Symbol};

/// The most transitions before minimisation.
const MAX_TRANSITIONS: usize = 3_000_000;

/// The symbols that still matter, and the first place among them whose output is not yet written.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Window {
    symbols: Vec<Symbol>,
    place: usize,
}

struct Compiler<'a> {
    rules: &'a [Rule],
    table: &'a FeatureTable,
    /// For each distance behind, from 1: the first symbol that no condition so far back or further
    /// tells from each symbol.
    stand_ins: Vec<Vec<Symbol>>,
}

impl<'a> Compiler<'a> {
    fn new(rules: &'a [Rule], table: &'a FeatureTable) -> Self {
        let conditions = || rules.iter().flat_map(|rule| &rule.conditions);
        let reach = conditions().map(|condition| -condition.offset).max().unwrap_or(0);
        let stand_ins = |distance: isize| {
            let mut firsts = FxHashMap::default();
            let stand_in = |symbol: Symbol| {
                let far = conditions().filter(|condition| -condition.offset >= distance);
                *firsts
                    .entry(Vec::from_iter(far.map(|c| table.classes[c.class].has(symbol))))
                    .or_insert(symbol)
            };
            table.alphabet.symbols().chain([table.edge()]).map(stand_in).collect()
        };
        Self { rules, table, stand_ins: (1..=reach).map(stand_ins).collect() }
    }

    /// What the window's place writes, unless that depends on symbols still to come.
    fn decide<'w>(&'w self, Window { symbols, place }: &'w Window, has_ended: bool) -> Option<&'w [Symbol]> {
        let own = if place % 2 == 1 { symbols.get(place / 2..=place / 2)? } else { &[] };
        if own == [self.table.edge()] {
            return None;
        }
        for rule in self.rules {
            let Some(output) = rule.outputs.get(&own.first().copied()) else { continue };
            let verdicts = rule.conditions.iter().map(|condition| {
                let Ok(index) = usize::try_from(neighbour(*place, condition.offset)) else {
                    return Some(false);
                };
                let verdict =
                    symbols.get(index).map(|&symbol| self.table.classes[condition.class].has(symbol));
                verdict.or(has_ended.then_some(false))
            });
            if verdicts.clone().all(|verdict| verdict != Some(false)) {
                return verdicts.clone().all(|verdict| verdict.is_some()).then_some(output);
            }
        }
        Some(own)
    }

    /// Reads `input`, writes all that can be decided, and forgets what no rule looks back at.
    fn advance(&self, mut window: Window, input: Symbol, has_ended: bool) -> (Vec<Symbol>, Window) {
        let mut written = Vec::new();
        window.symbols.push(input);
        while let Some(output) = self.decide(&window, has_ended) {
            written.extend_from_slice(output);
            window.place += 1;
        }
        let forgotten = (window.place / 2).saturating_sub(self.stand_ins.len());
        window.symbols.drain(..forgotten);
        window.place -= 2 * forgotten;
        for (symbol, stand_ins) in window.symbols[..window.place / 2].iter_mut().rev().zip(&self.stand_ins) {
            *symbol = stand_ins[symbol.index()];
        }
        (written, window)
    }
}

/// The minimal transducer that applies `rules`.
pub(super) fn transducer(rules: &[Rule], table: &FeatureTable) -> Result<Subsequential> {
    let compiler = Compiler::new(rules, table);
    let (initial, start) = compiler.advance(Window { symbols: Vec::new(), place: 2 }, table.edge(), false);
    let mut transitions = 0;
    let (machine, _) = Subsequential::explore(&initial, start, |window, row| {
        transitions += table.alphabet.len();
        for input in table.alphabet.symbols().take_while(|_| transitions <= MAX_TRANSITIONS) {
            let (output, target) = compiler.advance(window.clone(), input, false);
            row.arc(input, &output, target);
        }
        row.stop(&compiler.advance(window.clone(), table.edge(), true).0);
    });
    if transitions > MAX_TRANSITIONS {
        return Err(Error::Limit(format!(
            "the {} rules found need more than {MAX_TRANSITIONS} transitions; narrow their contexts with --isl 2",
            rules.len()
        )));
    }
    Ok(machine.minimal())
}
