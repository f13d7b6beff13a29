//! A pair n-gram in words, and as a graph.

use super::backoff::{Cost, ROOT, log_probability};
use super::{PairNgram, Token};
use crate::graph::{Arc, Effect, Flavour, Graph, Node};
use crate::machine::{Answer, Description, Query};
use crate::{Error, Machine, Result, Signature, StateId, Symbol};

/// The most input symbols that `show` lists.
const SYMBOLS_SHOWN: usize = 60;

impl PairNgram {
    /// What each input symbol can emit.
    pub(super) fn describe_tokens(&self, signature: &Signature) -> Description {
        let symbols = signature.input.alphabet.symbols();
        let mut lines =
            vec![format!("{} symbol:chunk tokens; the usual chunks of each symbol:", self.tokens.count())];
        lines.extend(
            symbols.clone().take(SYMBOLS_SHOWN).map(|symbol| self.describe_symbol(symbol, signature)),
        );
        if symbols.len() > SYMBOLS_SHOWN {
            lines.push(format!("  and {} more symbols", symbols.len() - SYMBOLS_SHOWN));
        }
        Description {
            lines,
            fields: [("tokens".to_owned(), self.tokens.count().into())].into_iter().collect(),
        }
    }

    /// "c -> K, S, (nothing)": the chunks of `symbol` that follow the most contexts.
    fn describe_symbol(&self, symbol: Symbol, signature: &Signature) -> String {
        let mut tokens: Vec<Token> = self.tokens.of(symbol).collect();
        tokens.sort_by_key(|&token| self.model.step(ROOT, token).0);
        let chunks: Vec<String> =
            tokens.iter().take(6).map(|&token| self.chunk_text(token, signature)).collect();
        let more = if tokens.len() > chunks.len() { ", ..." } else { "" };
        format!("  {} -> {}{more}", signature.input.alphabet.name(symbol), chunks.join(", "))
    }

    fn chunk_text(&self, token: Token, signature: &Signature) -> String {
        match (self.tokens.chunk(token), &signature.output) {
            ([], _) | (_, None) => "(nothing)".to_owned(),
            (chunk, Some(spelling)) => spelling.decode(chunk),
        }
    }

    /// A line for each step of `path`.
    fn describe_path(&self, path: &[Token], signature: &Signature) -> Description {
        let mut description = Description::default();
        let mut steps = Vec::new();
        for &token in path {
            let input = self.tokens.input(token).map(|symbol| signature.input.alphabet.name(symbol));
            if input.is_some() || !self.tokens.chunk(token).is_empty() {
                let output =
                    signature.output.as_ref().map(|spelling| spelling.decode(self.tokens.chunk(token)));
                description.lines.push(format!(
                    "{} -> {}",
                    input.unwrap_or("(end)"),
                    self.chunk_text(token, signature)
                ));
                steps.push(serde_json::json!({ "input": input.unwrap_or_default(), "output": output }));
            }
        }
        description.fields.insert("path".to_owned(), steps.into());
        description
    }

    /// The steps of `machine`'s answer for `input`.
    pub(super) fn explain_answer(
        &self,
        machine: &dyn Machine,
        input: &[Symbol],
        signature: &Signature,
    ) -> Result<Description> {
        let path = match machine.answer(&Query { input, ..Query::default() }, signature) {
            Answer::Outputs(found) => self.best_path(input, &found[0].output),
            _ => None,
        };
        let path = path.ok_or_else(|| Error::Data("the model has no path for this input".into()))?;
        Ok(self.describe_path(&path, signature))
    }

    /// The states and arcs, with back-off as arcs that read nothing.
    pub(super) fn to_graph(&self, signature: &Signature) -> Graph {
        let states: Vec<StateId> = self.model.states().collect();
        let number = |state: StateId| StateId::new(states.partition_point(|&other| other < state));
        let effect = |output: &[Symbol], cost: Cost| Effect {
            output: output.to_vec(),
            weight: Some(log_probability(cost).exp()),
            ..Effect::default()
        };
        let mut graph = Graph {
            flavour: Flavour::Transducer,
            inputs: signature.input.alphabet.clone(),
            outputs: signature.output.clone().unwrap_or_default().alphabet,
            starts: vec![(number(self.model.start()), effect(&[], 0))],
            nodes: vec![Node::default(); states.len()],
            arcs: Vec::with_capacity(self.size().transitions),
            caveat: Some(
                "back-off is written as epsilon arcs, as is usual for n-grams, so a path can back off \
                 where the model would not, and a few answers differ"
                    .to_owned(),
            ),
        };
        for (index, &state) in states.iter().enumerate() {
            let source = StateId::new(index);
            let (back, arcs) = self.model.state(state);
            if state != ROOT {
                graph.arcs.push(Arc {
                    source,
                    target: number(back.target()),
                    input: None,
                    effect: effect(&[], back.cost()),
                });
            }
            for arc in arcs {
                let effect = effect(self.tokens.chunk(arc.token()), arc.cost());
                match self.tokens.input(arc.token()) {
                    None if state == ROOT && !effect.output.is_empty() => {}
                    None => graph.nodes[index].stops.push(effect),
                    input => graph.arcs.push(Arc { source, target: number(arc.target()), input, effect }),
                }
            }
        }
        graph
    }
}
