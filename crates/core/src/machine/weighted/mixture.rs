//! A weighted average of distributions over strings.

use serde_json::json;

use super::weights::choose;
use crate::format::wire::{Reader, Writer, damaged, ensure};
use crate::graph::Graph;
use crate::lattice::log_add;
use crate::machine::{Abilities, Answer, Description, Example, MachineKind, Query, Size, kinds};
use crate::{Machine, Model, Result, Rng, Signature, Symbol};

pub(super) const KIND: MachineKind = MachineKind { name: "mixture", load, import: None };

const MAX_PARTS: usize = 256;

/// Models of the same strings, each with a share of the probability.
///
/// The first is the judge: it alone accepts and rejects, and it is the one drawn and exported.
#[derive(Clone, Debug)]
pub struct Mixture {
    parts: Vec<(f64, Model)>,
}

impl Mixture {
    /// The mixture of `parts`, whose shares add up to 1. They are not mixtures themselves.
    pub fn new(parts: Vec<(f64, Model)>) -> Self {
        assert!((1..=MAX_PARTS).contains(&parts.len()));
        Self { parts }
    }

    fn judge(&self) -> &dyn Machine {
        self.parts[0].1.machine()
    }
}

impl Machine for Mixture {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        self.parts.iter().map(|part| part.1.machine().size()).fold(Size::default(), |sum, size| Size {
            states: sum.states + size.states,
            transitions: sum.transitions + size.transitions,
        })
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn longest(&self) -> usize {
        self.parts.iter().map(|part| part.1.machine().longest()).fold(usize::MAX, usize::min)
    }

    fn save(&self, out: &mut Writer) {
        out.value(&self.parts.len());
        for (share, model) in &self.parts {
            out.value(&(share, model.machine().kind(), &model.record.method));
            model.machine().save(out);
        }
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        self.judge().answer(query, signature)
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        let scores = self.parts.iter().map(|(share, model)| share.ln() + model.machine().score(example));
        scores.fold(f64::NEG_INFINITY, log_add).min(0.0)
    }

    fn sample(&self, rng: &mut Rng, signature: &Signature) -> Result<Example<Vec<Symbol>>> {
        let chosen = choose(self.parts.iter().map(|part| part.0), rng).unwrap_or(0);
        self.parts[chosen].1.machine().sample(rng, signature)
    }

    fn describe(&self, _: &Signature) -> Description {
        let mut description = Description::default();
        let mut parts = Vec::new();
        for (share, model) in &self.parts {
            let (method, kind, states) =
                (&model.record.method, model.machine().kind(), model.machine().size().states);
            let role = if parts.is_empty() { "; it accepts and rejects" } else { "" };
            description.lines.push(format!("{share:>8.4}  {method}: {kind} of {states} states{role}"));
            parts.push(json!({"share": share, "method": method, "kind": kind, "states": states}));
        }
        description.fields.insert("parts".to_owned(), parts.into());
        description
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        let mut graph = self.judge().graph(signature)?;
        let own = "this is only the part of the mixture that accepts and rejects, so its scores differ";
        graph.caveat = Some(graph.caveat.map_or(own.to_owned(), |caveat| format!("{own}; {caveat}")));
        Ok(graph)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        self.judge().explain(input, signature)
    }
}

fn load(input: &mut Reader, signature: &Signature) -> Result<Box<dyn Machine>> {
    let count: usize = input.value()?;
    ensure((1..=MAX_PARTS).contains(&count), "its number of parts is out of range")?;
    let mut parts = Vec::new();
    for _ in 0..count {
        let (share, name, method): (f64, String, String) = input.value()?;
        ensure((0.0..=1.0).contains(&share), "the share of a part is not a probability")?;
        let kind = kinds().find(|kind| kind.name == name && name != KIND.name);
        let machine = (kind.ok_or_else(|| damaged("a part is of no known kind"))?.load)(input, signature)?;
        ensure(machine.abilities().probabilities, "a part has no probabilities")?;
        let mut model = Model::boxed(machine, signature.clone());
        model.record.method = method;
        parts.push((share, model));
    }
    Ok(Box::new(Mixture::new(parts)))
}
