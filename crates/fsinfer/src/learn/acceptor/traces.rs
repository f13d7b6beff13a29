//! The probabilistic DFA that comes of merging unlabelled traces.

use rustc_hash::FxHashMap;

use super::counts::frequencies;
use super::labelled::record_moves;
use crate::machine::acceptor::{Pdfa, Table};
use crate::merge::{Merger, Move, Node, Rule};
use crate::{Model, Sample, StateId};

/// The most prefixes for which the trees of an unfinished machine are written out.
const LARGEST_UNFINISHED: usize = 200_000;

/// The model of the machine that `moves` made.
pub(super) fn model<R: Rule>(sample: &Sample, merger: &Merger<R>, moves: &[(Node, Move)]) -> Model {
    let mut model = counted(sample, &merger.table().0);
    record_moves(&mut model, merger, moves);
    model
}

/// The model of the red states and one more for all that lies beyond them, if merging was cut short and
/// writing out the trees would take long.
pub(super) fn outline<R: Rule>(sample: &Sample, merger: &Merger<R>) -> Option<Model> {
    let shape = merger.shape();
    merger.blues().next().filter(|_| shape.node_count() > LARGEST_UNFINISHED)?;
    let states: FxHashMap<Node, StateId> = merger.reds().iter().copied().zip((0..).map(StateId)).collect();
    let beyond = StateId::new(states.len());
    let mut arcs: Vec<_> =
        sample.inputs.alphabet().symbols().map(|symbol| (beyond, symbol, beyond)).collect();
    for red in merger.reds() {
        let target = |arc| states.get(&shape.target(arc)).copied().unwrap_or(beyond);
        arcs.extend(shape.arcs(*red).map(|arc| (states[red], shape.symbol(arc), target(arc))));
    }
    let mut model = counted(sample, &Table::new(states.len() + 1, arcs));
    model.note("merging was cut short, so one state stands for all that was undecided");
    Some(model)
}

/// The model of those arcs of `table` that `sample` takes. Every trace has a path in it.
fn counted(sample: &Sample, table: &Table) -> Model {
    let (mut counts, mut stops) = (vec![0.0; table.arc_count()], vec![0.0; table.state_count()]);
    for (trace, frequency) in sample.inputs.strings.iter().zip(frequencies(sample)) {
        let last = table.path(trace).inspect(|&arc| counts[arc] += frequency).last();
        stops[last.map_or(Table::START, |arc| table.target(arc)).index()] += frequency;
    }
    let (arcs, counts) = table.triples().zip(counts).filter(|arc| arc.1 > 0.0).unzip();
    let pdfa = Pdfa::new(Table::new(stops.len(), arcs), counts, stops, sample.inputs.alphabet().len());
    Model::new(pdfa, sample.signature())
}
