//! Linear grammars: strings written from both ends inwards.

use super::graph::moves;
use super::weights::Totals;
use super::{Edit, EditWeights, MAX_PARSE_LENGTH, listing, terminal};
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::Graph;
use crate::lattice::{ArcList, Trellis};
use crate::machine::{Abilities, Answer, Description, Example, MachineKind, Query, Size};
use crate::{Machine, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "linear-grammar", load, import: None };

/// The most nodes, and the most arcs, in the lattice of one string's parses.
const MAX_LATTICE: usize = 1 << 25;

/// A probabilistic grammar with the rules `S → a S′ b`, `S → a S′`, `S → S′ b` and `S → ε`.
///
/// It is a transducer: the probability of a string sums that of the pairs (s, t) that spell it as
/// s followed by t reversed.
#[derive(Clone, Debug)]
pub struct LinearGrammar {
    rules: EditWeights,
    totals: Totals,
}

/// One step of a derivation: the symbols that it writes, and the nonterminal that it leaves.
#[derive(Clone, Copy)]
struct Step {
    edit: Edit,
    next: Option<u32>,
    log_weight: f32,
}

impl LinearGrammar {
    /// The grammar whose edits write their input on the left and their output on the right, unless
    /// its weights are signed or have no sum.
    pub fn new(rules: EditWeights) -> Option<Self> {
        let totals = rules.weights.totals().filter(|_| !rules.weights.is_signed())?;
        Some(Self { rules, totals })
    }

    /// Every derivation of `string`, unless there are too many to hold.
    fn derivations(&self, string: &[Symbol]) -> Option<ArcList<Step>> {
        let weights = &self.rules.weights;
        let (length, states) = (string.len(), weights.states());
        let reversed: Vec<Symbol> = string.iter().rev().copied().collect();
        let node =
            |(i, j): (usize, usize), state: usize| 1 + ((i + j) * (i + j + 1) / 2 + i) * states + state;
        let end = Some(node((0, length + 1), 0)).filter(|&end| end <= MAX_LATTICE)?;
        let (mut lattice, mut reached, mut arcs) = (ArcList::default(), vec![false; end + 1], 0);
        reached[0] = true;
        let mut add = |source: usize, target: usize, edit: Edit, next: Option<usize>, weight: f64| {
            if reached[source] && (weight > 0.0 || target == end) {
                let step =
                    Step { edit, next: next.map(|state| state as u32), log_weight: weight.ln() as f32 };
                lattice.push(source, target, step);
                (reached[target], arcs) = (true, arcs + 1);
            }
            (arcs <= MAX_LATTICE / 4).then_some(())
        };
        let silent = Edit { input: None, output: None };
        for state in 0..states {
            add(0, node((0, 0), state), silent, Some(state), weights.initial[state])?;
        }
        for point in (1..=length).flat_map(|size| (0..=size).map(move |i| (i, size - i))) {
            for (edit, from) in Edit::arriving(string, &reversed, point) {
                for (at, &weight) in self.rules.matrix(edit).unwrap_or_default().iter().enumerate() {
                    add(node(from, at / states), node(point, at % states), edit, Some(at % states), weight)?;
                }
            }
        }
        for (i, state) in (0..=length).flat_map(|i| (0..states).map(move |state| (i, state))) {
            add(node((i, length - i), state), end, silent, None, weights.stops[state])?;
        }
        // An impossible arc keeps the end the last node, even when nothing reaches it.
        add(0, end, silent, None, 0.0)?;
        Some(lattice)
    }
}

impl Machine for LinearGrammar {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.rules.weights.size()
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn longest(&self) -> usize {
        MAX_PARSE_LENGTH
    }

    fn save(&self, out: &mut Writer) {
        self.rules.save(out);
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let Some(lattice) = self.derivations(query.input) else {
            return Answer::None("it has too many parses to search; cut it into shorter strings".into());
        };
        let mut path = Vec::new();
        Trellis::default().best_path(&lattice, |step| step.log_weight.into(), &mut path);
        if path.is_empty() {
            return Answer::Rejected("the grammar has no parse of it".into());
        }
        let (mut opening, mut closing) = (String::new(), Vec::new());
        let word = |symbol: Option<Symbol>| symbol.map(|s| format!(" {}", terminal(&signature.input, s)));
        for (step, next) in path.iter().filter_map(|step| Some((step, step.next?))) {
            opening += &format!("{} (S{next}", word(step.edit.input).unwrap_or_default());
            closing.push(format!("){}", word(step.edit.output).unwrap_or_default()));
        }
        Answer::Text(opening.trim_start().to_owned() + &closing.into_iter().rev().collect::<String>())
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        let reversed: Vec<Symbol> = example.input.iter().rev().copied().collect();
        self.rules.log_weight_of_size(example.input, &reversed, reversed.len()).min(0.0)
    }

    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut string, right) = self.rules.spell(&self.rules.weights.draw(&self.totals, rng)?);
        string.extend(right.into_iter().rev());
        Ok(Example::string(string))
    }

    fn describe(&self, signature: &Signature) -> Description {
        listing("rules", moves(&self.rules.weights), |rule| match (rule.source, rule.step) {
            (Some(source), Some((label, target))) => {
                let word = |symbol: Option<Symbol>| symbol.map(|symbol| terminal(&signature.input, symbol));
                let Edit { input, output } = self.rules.edits[label];
                let body = [word(input), Some(format!("S{target}")), word(output)];
                format!("S{source} → {}", Vec::from_iter(body.into_iter().flatten()).join(" "))
            }
            (Some(source), None) => format!("S{source} → ε"),
            (None, start) => format!("start → S{}", start.unwrap_or_default().1),
        })
    }

    fn graph(&self, _: &Signature) -> Result<Graph> {
        Err(self.cannot("be written as states and arcs; show prints its rules"))
    }
}

fn load(input: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    ensure(signature.output.is_none(), "it is not a model of strings")?;
    let rules = EditWeights::load(input, &signature.input.alphabet, &signature.input.alphabet)?;
    Ok(Box::new(LinearGrammar::new(rules).ok_or_else(|| damaged("its weights are not probabilities"))?))
}
