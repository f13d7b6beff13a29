//! The states and transitions of a deterministic transducer, without its outputs.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Subsequential;
use super::paths::STOP_CHANCE;
use crate::format::wire::{damaged, ensure};
use crate::graph::{Effect, Graph};
use crate::machine::Size;
use crate::symbols::{Alphabet, Spelling};
use crate::{Error, Machine, Result, Rng, StateId, Symbol};

/// A state of a [`Structure`]: the symbols that it remembers, packed, or a given state's number.
/// Contexts sort shortest first, and the default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Context(u128);

/// Which of the symbols read so far a local structure remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Memory {
    /// The last k − 1.
    #[default]
    Latest,
    /// The first k − 1.
    Earliest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Shape {
    /// States are never listed, so those that are not visited cost nothing.
    Local {
        k: usize,
        memory: Memory,
        tier: Option<Vec<bool>>,
    },
    Given {
        table: Subsequential,
        names: Vec<String>,
    },
}

/// The states and transitions of a deterministic transducer whose outputs are hidden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Structure {
    shape: Shape,
    symbols: usize,
    right_to_left: bool,
}

impl Structure {
    /// The widest window of a local structure.
    const MAX_K: usize = 16;

    /// The k-ISL structure over `symbols` symbols: a state is the last k − 1 symbols read.
    pub fn isl(k: usize, symbols: usize) -> Result<Self> {
        Self::local(k, Memory::Latest, None, symbols)
    }

    /// The structure whose states remember k − 1 symbols of `tier`, or of any kind without one.
    pub fn local(k: usize, memory: Memory, tier: Option<&[Symbol]>, symbols: usize) -> Result<Self> {
        let tier = tier.map(|tier| (0..symbols).map(|index| tier.contains(&Symbol::new(index))).collect());
        let structure = Self { shape: Shape::Local { k, memory, tier }, symbols, right_to_left: false };
        let widest = structure.widest();
        if !(1..=widest).contains(&k) {
            return Err(Error::Limit(format!(
                "with {symbols} symbols, --isl must be from 1 to {widest}, not {k}"
            )));
        }
        Ok(structure)
    }

    /// The live part of a deterministic `graph`. Its symbols are found by name in `alphabet`,
    /// which must hold them all. If no state is marked final, all are.
    pub fn given(graph: &Graph, alphabet: &Alphabet) -> Result<Self> {
        let mut bare = graph.clone();
        let none_is_marked = graph.nodes.iter().all(|node| node.stops.is_empty());
        for node in &mut bare.nodes {
            node.stops = Vec::from_iter((none_is_marked || !node.stops.is_empty()).then(Effect::default));
        }
        bare.starts.iter_mut().for_each(|start| start.1 = Effect::default());
        for arc in &mut bare.arcs {
            arc.input = arc.input.and_then(|input| alphabet.get(graph.inputs.name(input)));
            arc.effect = Effect::default();
        }
        let (whole, nodes) = Subsequential::from_graph(&bare)?;
        let (table, kept) = whole.trim();
        if table.states().all(|state| table.stop(state).is_none()) {
            return Err(Error::Data(
                "no final state can be reached; mark the states where inputs may end".into(),
            ));
        }
        let names = kept.iter().map(|state| graph.state_name(nodes[state.index()])).collect();
        Ok(Self { shape: Shape::Given { table, names }, symbols: alphabet.len(), right_to_left: false })
    }

    /// This structure, reading each input from its last symbol.
    #[must_use]
    pub fn from_the_right(self) -> Self {
        Self { right_to_left: true, ..self }
    }

    /// Whether it reads each input from its last symbol.
    pub fn is_right_to_left(&self) -> bool {
        self.right_to_left
    }

    /// The number of input symbols.
    pub(super) fn symbols(&self) -> usize {
        self.symbols
    }

    /// The bits that one remembered symbol takes. Zero stands for no symbol.
    fn bits(&self) -> usize {
        self.symbols.max(1).ilog2() as usize + 1
    }

    fn widest(&self) -> usize {
        Self::MAX_K.min(1 + 127 / self.bits())
    }

    /// Where `input` leads from `context`.
    #[inline]
    pub fn step(&self, context: Context, input: Symbol) -> Option<Context> {
        match &self.shape {
            Shape::Given { table, .. } => {
                Some(Context(table.arc(StateId(context.0 as u32), input)?.target.0.into()))
            }
            Shape::Local { tier: Some(tier), .. } if !tier[input.index()] => Some(context),
            Shape::Local { k, memory, .. } => {
                let room = (1 << (self.bits() * (k - 1))) - 1;
                if *memory == Memory::Earliest && context.0 > room >> self.bits() {
                    return Some(context);
                }
                Some(Context((context.0 << self.bits() | (u128::from(input.0) + 1)) & room))
            }
        }
    }

    /// Whether an input may end in `context`.
    pub fn is_final(&self, context: Context) -> bool {
        match &self.shape {
            Shape::Given { table, .. } => table.stop(StateId(context.0 as u32)).is_some(),
            Shape::Local { .. } => true,
        }
    }

    /// A name for `context`: the given one, or the symbols remembered in brackets, as they stand
    /// in the input.
    pub fn name(&self, context: Context, spelling: &Spelling) -> String {
        if let Shape::Given { names, .. } = &self.shape {
            return names[context.0 as usize].clone();
        }
        let rests = std::iter::successors(Some(context.0), |rest| Some(rest >> self.bits()));
        let codes = rests.take_while(|&rest| rest > 0).map(|rest| rest as usize & ((1 << self.bits()) - 1));
        let mut symbols: Vec<Symbol> = codes.map(|code| Symbol::new(code - 1)).collect();
        if !self.right_to_left {
            symbols.reverse();
        }
        format!("[{}]", spelling.decode(&symbols))
    }

    /// What it is, in a few words.
    pub fn summary(&self, spelling: &Spelling) -> String {
        let mut text = match &self.shape {
            Shape::Given { .. } => "the given structure".to_owned(),
            Shape::Local { k, memory: Memory::Latest, .. } => format!("{k}-ISL"),
            Shape::Local { k, memory: Memory::Earliest, .. } => format!("anchored {k}-ISL"),
        };
        if let Shape::Local { tier: Some(tier), .. } = &self.shape {
            let names = spelling.alphabet.names().zip(tier).filter_map(|(name, &on)| on.then_some(name));
            text += &format!(" on the tier {{{}}}", Vec::from_iter(names).join(" "));
        }
        if self.right_to_left { text + " from the right" } else { text }
    }

    /// Its states and transitions, visited or not. The counts saturate.
    pub fn size(&self) -> Size {
        match &self.shape {
            Shape::Given { table, .. } => table.size(),
            Shape::Local { k, tier, .. } => {
                let kept = tier.as_ref().map_or(self.symbols, |tier| tier.iter().filter(|&&on| on).count());
                let states = (0..*k).fold(0usize, |longer, _| longer.saturating_mul(kept).saturating_add(1));
                Size { states, transitions: states.saturating_mul(self.symbols) }
            }
        }
    }

    /// The number of its hidden outputs: the initial one, the transitions' and the final ones.
    pub fn edges(&self) -> usize {
        let Size { states, transitions } = self.size();
        let finals = match &self.shape {
            Shape::Given { table, .. } => table.states().filter(|&state| table.stop(state).is_some()).count(),
            Shape::Local { .. } => states,
        };
        transitions.saturating_add(finals).saturating_add(1)
    }

    /// Every state and transition, with empty outputs, and each state's context. This takes
    /// memory for all the [`edges`](Self::edges), so check their number first.
    pub fn expand(&self) -> (Subsequential, Vec<Context>) {
        if let Shape::Given { table, .. } = &self.shape {
            return (table.clone(), table.states().map(|state| Context(state.0.into())).collect());
        }
        Subsequential::explore(&[], Context::default(), |&context, row| {
            for input in (0..self.symbols).map(Symbol::new) {
                row.arc(input, &[], self.step(context, input).unwrap_or(context));
            }
            row.stop(&[]);
        })
    }

    /// An input that has a path, by a random walk.
    pub(super) fn random_input(&self, rng: &mut Rng) -> Result<Vec<Symbol>> {
        let mut input = Vec::new();
        if let Shape::Given { table, .. } = &self.shape {
            input = table.random_input(rng)?;
        } else {
            while self.symbols > 0 && !rng.random_bool(STOP_CHANCE) {
                input.push(Symbol::new(rng.random_range(0..self.symbols)));
            }
        }
        if self.right_to_left {
            input.reverse();
        }
        Ok(input)
    }

    /// Checks a structure that was read from a file, against the size of the input alphabet.
    pub(super) fn validate(&self, symbols: usize) -> Result<()> {
        ensure(self.symbols == symbols, "its structure has another alphabet")?;
        match &self.shape {
            Shape::Given { table, names } if names.len() == table.states().len() => {
                table.validate(symbols, 0)
            }
            Shape::Given { .. } => Err(damaged("its states are misnamed")),
            Shape::Local { k, tier, .. } => {
                ensure((1..=self.widest()).contains(k), "its window is out of range")?;
                ensure(
                    tier.as_ref().is_none_or(|tier| tier.len() == symbols),
                    "its tier has another alphabet",
                )
            }
        }
    }
}
