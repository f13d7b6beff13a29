//! Grammars that forbid every short factor that no known word has.

mod layer;

use std::sync::OnceLock;

#[doc(hidden)]
pub use layer::Windows;
pub use layer::{Factor, Layer, Locality};
use rand::RngExt;
use serde_json::{Map, Value, json};

use self::layer::{Code, Saved};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::Graph;
use crate::machine::acceptor::{Dfa, Table};
use crate::machine::{Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::sample::Class;
use crate::sample::read::counted;
use crate::symbols::Alphabet;
use crate::{Error, Machine, Model, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "phonotactics", load, import: None };

const MAX_LAYERS: usize = 16;
/// The most steps in building the DFA: its transitions, times the factors that each looks at.
const MAX_STEPS: usize = 20_000_000;
const MAX_TRANSITIONS: usize = 1_000_000;
/// The most forbidden factors of a layer that are printed for people.
const MAX_SHOWN: usize = 400;
/// Without a DFA, words are drawn by this many tries at this many symbols.
const TRIES: usize = 10_000;
const MAX_DRAWN: usize = 12;

/// A language of the words that every one of some [`Layer`]s allows.
#[derive(Debug)]
pub struct Phonotactics {
    layers: Vec<Layer>,
    symbols: usize,
    dfa: OnceLock<Option<Dfa>>,
}

fn load(reader: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    let (saved, symbols): (Vec<Saved>, _) = (reader.value()?, signature.input.alphabet.len());
    ensure(saved.len() <= MAX_LAYERS, "it has too many layers")?;
    let layers = saved.into_iter().map(|layer| Layer::load(layer, symbols)).collect::<Result<_>>()?;
    Ok(Box::new(Phonotactics::new(layers, symbols)))
}

impl Phonotactics {
    /// The grammar of `layers`, each made for an alphabet of `symbols`.
    pub fn new(layers: Vec<Layer>, symbols: usize) -> Self {
        Self { layers, symbols, dfa: OnceLock::new() }
    }

    /// The layers.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// A forbidden factor of `word`, and the layer that forbids it.
    pub fn violation(&self, word: &[Symbol]) -> Option<(&Layer, Factor)> {
        self.layers.iter().find_map(|layer| Some((layer, layer.violation(word)?)))
    }

    /// The minimal DFA, unless it is too large to build.
    pub fn dfa(&self) -> Result<&Dfa> {
        self.dfa.get_or_init(|| self.compile()).as_ref().ok_or_else(|| {
            Error::Limit(
                "the grammar's automaton is too large to build; `show` prints the grammar itself".into(),
            )
        })
    }

    fn compile(&self) -> Option<Dfa> {
        let tracked = |layer: &Layer| {
            if *layer.locality() == Locality::Piecewise { layer.forbidden_codes() } else { Some(Vec::new()) }
        };
        let forbidden: Vec<Vec<Code>> = self.layers.iter().map(tracked).collect::<Option<_>>()?;
        let limit = MAX_TRANSITIONS.min(MAX_STEPS / (1 + forbidden.iter().map(Vec::len).sum::<usize>()));
        let mut tried = 0;
        let start: Vec<Vec<Code>> = self.layers.iter().map(Layer::start).collect();
        let (table, memories) = Table::explore(start, limit, |memories, arcs| {
            tried += self.symbols;
            for symbol in (0..self.symbols).map(Symbol::new).take_while(|_| tried <= limit) {
                let next =
                    (0..memories.len()).map(|at| self.layers[at].next(&memories[at], symbol, &forbidden[at]));
                arcs.extend(next.collect::<Option<_>>().map(|next| (symbol, next)));
            }
        })?;
        let may_end = |memories: &Vec<Vec<Code>>| {
            self.layers.iter().zip(memories).all(|(layer, memory)| layer.may_end(memory))
        };
        (tried <= limit).then(|| Dfa::acceptor(table, memories.iter().map(may_end)).minimize())
    }

    fn objection(&self, word: &[Symbol], alphabet: &Alphabet) -> Option<String> {
        let (layer, factor) = self.violation(word)?;
        let place = tier_text(layer, alphabet).map_or(String::new(), |tier| format!(" on the tier {tier}"));
        Some(format!("it has the forbidden factor {}{place}", factor_text(&factor, layer, alphabet)))
    }
}

fn tier_names<'a>(layer: &Layer, alphabet: &'a Alphabet) -> Option<Vec<&'a str>> {
    let Locality::Tier(tier) = layer.locality() else { return None };
    Some(tier.iter().map(|&symbol| alphabet.name(symbol)).collect())
}

fn tier_text(layer: &Layer, alphabet: &Alphabet) -> Option<String> {
    tier_names(layer, alphabet).map(|names| format!("{{{}}}", names.join(", ")))
}

fn factor_text(factor: &Factor, layer: &Layer, alphabet: &Alphabet) -> String {
    let names = factor.symbols.iter().map(|&symbol| alphabet.name(symbol));
    let parts: Vec<&str> =
        factor.at_start.then_some("⋊").into_iter().chain(names).chain(factor.at_end.then_some("⋉")).collect();
    let is_spaced = factor.symbols.iter().any(|&symbol| alphabet.name(symbol).chars().count() != 1);
    let joiner = match layer.locality() {
        Locality::Piecewise => "…",
        _ if is_spaced => " ",
        _ => "",
    };
    format!("*{}", parts.join(joiner))
}

/// Adds the lines for `layer`, and gives its fields.
fn describe_layer(layer: &Layer, alphabet: &Alphabet, lines: &mut Vec<String>) -> Value {
    let (name, title) = match layer.locality() {
        Locality::Local => ("local", "strictly local".to_owned()),
        Locality::Piecewise => ("piecewise", "strictly piecewise".to_owned()),
        Locality::Tier(_) => {
            ("tier", format!("on the tier {}", tier_text(layer, alphabet).unwrap_or_default()))
        }
    };
    let forbidden = layer.forbidden();
    let count = forbidden.as_ref().map_or("too many forbidden factors to list".to_owned(), |all| {
        counted(all.len(), "forbidden factor")
    });
    lines.push(format!("{title}, width {}: {count}", layer.width()));
    let shown: Vec<String> = forbidden
        .iter()
        .flatten()
        .take(MAX_SHOWN)
        .map(|factor| factor_text(factor, layer, alphabet))
        .collect();
    lines.extend(shown.chunks(16).map(|row| format!("  {}", row.join("  "))));
    if let Some(more @ 1..) = forbidden.as_ref().map(|all| all.len() - shown.len()) {
        lines.push(format!("  and {more} more; --json lists them all"));
    }
    let field = |factor: &Factor| {
        let symbols: Vec<&str> = factor.symbols.iter().map(|&symbol| alphabet.name(symbol)).collect();
        json!({ "start": factor.at_start, "symbols": symbols, "end": factor.at_end })
    };
    let forbidden = forbidden.map(|all| all.iter().map(field).collect::<Value>());
    json!({ "grammar": name, "width": layer.width(), "tier": tier_names(layer, alphabet), "forbidden": forbidden })
}

impl Machine for Phonotactics {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    /// The size of the tries of attested factors.
    fn size(&self) -> Size {
        let sizes = self.layers.iter().map(Layer::size);
        sizes.fold(Size::default(), |sum, size| Size {
            states: sum.states + size.0,
            transitions: sum.transitions + size.1,
        })
    }

    fn save(&self, out: &mut Writer) {
        out.value(&self.layers.iter().map(Layer::save).collect::<Vec<_>>());
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        self.objection(query.input, &signature.input.alphabet)
            .map_or(Answer::Class(Class::ACCEPT), Answer::Rejected)
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        if self.violation(example.input).is_none() { 0.0 } else { f64::NEG_INFINITY }
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        let refusal = match self.dfa() {
            Ok(dfa) => return dfa.sample(rng, signature),
            Err(refusal) => refusal,
        };
        let (length, mut word) = (rng.random_range(1..=MAX_DRAWN), Vec::new());
        let mut whole = None;
        for _ in (0..TRIES).take_while(|_| self.symbols > 0) {
            word.push(Symbol::new(rng.random_range(0..self.symbols)));
            match self.violation(&word) {
                None if word.len() >= length => return Ok(Example::string(word)),
                None => whole = Some(word.clone()),
                Some((_, factor)) if factor.at_end && word.len() < 2 * MAX_DRAWN => {}
                Some(_) => word.truncate(word.len().saturating_sub(1 + usize::from(rng.random_bool(0.02)))),
            }
        }
        whole.map(Example::string).ok_or(refusal)
    }

    fn describe(&self, signature: &Signature) -> Description {
        let mut lines = Vec::new();
        let layers = self
            .layers
            .iter()
            .map(|layer| describe_layer(layer, &signature.input.alphabet, &mut lines))
            .collect();
        Description { lines, fields: Map::from_iter([("layers".to_owned(), layers)]) }
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        self.dfa()?.graph(signature)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let objection = self.objection(input, &signature.input.alphabet);
        let line = objection
            .as_ref()
            .map_or("accept: all its factors are attested".to_owned(), |why| format!("reject: {why}"));
        Ok(Description {
            lines: vec![line],
            fields: Map::from_iter([("violation".to_owned(), objection.into())]),
        })
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        self.dfa()?.difference(signature, other)
    }
}
