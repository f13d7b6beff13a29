//! Probabilistic deterministic automata: models of traces that also find anomalies.

use rand::RngExt;
use serde_json::json;

use super::alarm::{Alarm, Ends, Peers};
use super::counts::{Counts, Event};
use super::{Dfa, Table, compare, text};
use crate::format::wire::{Reader, Writer, ensure};
use crate::graph::{Effect, Graph};
use crate::machine::{Abilities, Answer, Description, Difference, Example, MachineKind, Query, Size};
use crate::sample::Class;
use crate::{Error, Machine, Model, Result, Rng, Signature, StateId, Symbol};

pub(super) const KIND: MachineKind = MachineKind {
    name: "pdfa",
    load: |reader, signature| Ok(Box::new(Pdfa::load(reader, signature)?)),
    import: None,
};

/// The longest trace that `sample` draws.
const LONGEST_SAMPLE: usize = 10_000_000;
/// The most states times symbols for which unseen arcs are spelled out.
const LARGEST_GRID: usize = 20_000_000;

/// A deterministic automaton with a count on each arc and each stop.
///
/// Its probabilities are smoothed: each state gives a little weight to all events, in proportion to
/// their overall frequency, and after an unseen event the walk resumes in the state which that event
/// most often enters. They sum to 1 over all strings, and none is 0.
///
/// It accepts the traces made of events seen in their states, or, if it was learned with a false-alarm
/// target, of events that are not too unlikely there.
#[derive(Clone, Debug, PartialEq)]
pub struct Pdfa {
    counts: Counts,
    /// The weight that a state lends to all events, for each kind of event that it saw.
    smoothing: f64,
    alarm: Option<(Alarm, Peers)>,
}

impl Pdfa {
    /// A machine over `symbols` symbols, from a positive count for each arc of `table` and a count of
    /// stops for each state. The smoothing is the one that predicts each event best from the others.
    pub fn new(table: Table, arcs: Vec<f64>, stops: Vec<f64>, symbols: usize) -> Self {
        assert!(table.is_deterministic());
        assert!(arcs.len() == table.arc_count() && stops.len() == table.state_count());
        let counts = Counts::new(table, arcs, stops, symbols);
        let trials = (-10..=4).map(|power| f64::from(power).exp2()).map(|s| (counts.leave_one_out(s), s));
        let smoothing = trials.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |best| best.1);
        Self { counts, smoothing, alarm: None }
    }

    /// This machine, rejecting by `alarm` and no longer for every unseen event.
    #[doc(hidden)]
    #[must_use]
    pub fn with_alarm(self, alarm: Alarm) -> Self {
        Self { alarm: Some((alarm, Peers::new(&self.counts))), ..self }
    }

    fn alarm(&self) -> Option<Alarm> {
        self.alarm.as_ref().map(|alarm| alarm.0)
    }

    /// The states, and the arcs that training used.
    pub fn table(&self) -> &Table {
        &self.counts.table
    }

    /// The probability of `event` in `state`, and the next state.
    fn step(&self, state: StateId, event: Event) -> (f64, StateId) {
        let (count, next) = self.counts.follow(state, event);
        (self.counts.blend(state, count, self.smoothing, self.counts.overall(event)), next)
    }

    /// For each of `traces`, the least lift among its events: how many times likelier one is in a normal
    /// trace than as a fault. It is low for a common event that is missing in a busy state and its peers.
    #[doc(hidden)]
    pub fn least_lifts<'t>(&self, traces: impl Iterator<Item = &'t [Symbol]>, ends: Ends) -> Vec<f64> {
        let peers = Peers::new(&self.counts);
        let lift = |state, event| peers.lift(&self.counts, state, event, ends);
        traces.map(|trace| along(trace, lift).fold(f64::INFINITY, f64::min)).collect()
    }

    /// The next state, unless `event` is anomalous in `state`.
    pub(super) fn allows(&self, state: StateId, event: Event) -> Option<StateId> {
        let Some((alarm, peers)) = &self.alarm else {
            let (count, next) = self.counts.follow(state, event);
            return (count > 0.0).then_some(next);
        };
        let (lift, next) = peers.lift(&self.counts, state, event, alarm.ends);
        (lift >= alarm.level).then_some(next)
    }

    /// The usual events in `state`, commonest first.
    pub(super) fn expected(&self, state: StateId) -> Vec<Event> {
        let mut usual: Vec<_> =
            self.counts.seen(state).filter(|seen| self.allows(state, seen.0).is_some()).collect();
        usual.sort_by(|a, b| b.1.total_cmp(&a.1));
        usual.into_iter().map(|seen| seen.0).collect()
    }

    /// How many events of `trace` precede its first anomaly, and the state there.
    fn departure(&self, trace: &[Symbol]) -> Option<(usize, StateId)> {
        let walk = |state, (done, event)| self.allows(state, event).ok_or((done, state));
        events(trace).enumerate().try_fold(Table::START, walk).err()
    }

    /// The machine of the traces that it accepts, over the same states.
    pub fn accepted(&self) -> Result<Dfa> {
        let table = match self.alarm {
            None => self.table().clone(),
            Some(_) if self.table().state_count() * self.counts.symbols() > LARGEST_GRID => {
                return Err(Error::Limit(format!(
                    "with a false-alarm target, this needs at most {LARGEST_GRID} states times symbols"
                )));
            }
            Some(_) => {
                let symbols = (0..self.counts.symbols()).map(Symbol::new);
                let grid = self.table().states().flat_map(|state| symbols.clone().map(move |a| (state, a)));
                let arcs = grid.filter_map(|(state, a)| Some((state, a, self.allows(state, Some(a))?)));
                Table::new(self.table().state_count(), arcs.collect())
            }
        };
        Ok(Dfa::acceptor(table, self.table().states().map(|state| self.allows(state, None).is_some())))
    }

    fn arc_text(&self, state: StateId, arc: usize, signature: &Signature) -> String {
        let symbol = self.table().symbol(arc);
        format!("{} ({:.3})", signature.input.alphabet.name(symbol), self.step(state, Some(symbol)).0)
    }

    fn load(reader: &mut Reader, signature: &Signature) -> Result<Self> {
        let symbols = signature.input.alphabet.len();
        let table = Table::load_deterministic(reader, symbols)?;
        let (counts, stops): (Vec<f64>, Vec<f64>) = (reader.block()?, reader.block()?);
        let (smoothing, alarm): (f64, Option<Alarm>) = reader.value()?;
        ensure(
            counts.len() == table.arc_count() && stops.len() == table.state_count(),
            "a count is missing",
        )?;
        let sane = |count: &f64| (1e-100..1e100).contains(count);
        let positive = counts.iter().chain(stops.iter().filter(|&&stop| stop != 0.0)).chain([&smoothing]);
        ensure(positive.into_iter().all(sane), "a count is out of range")?;
        ensure(
            alarm.is_none_or(|alarm| (0.0..f64::MAX).contains(&alarm.level)),
            "its alarm level is out of range",
        )?;
        ensure(signature.output.is_none() && signature.classes.is_none(), "a trace model has labels")?;
        let counts = Counts::new(table, counts, stops, symbols);
        Ok(Self { alarm: alarm.map(|alarm| (alarm, Peers::new(&counts))), counts, smoothing })
    }
}

fn events(trace: &[Symbol]) -> impl Iterator<Item = Event> {
    trace.iter().copied().map(Some).chain([None])
}

/// The value that `step` gives each event of `trace`, its end included, beside the next state.
fn along(trace: &[Symbol], step: impl Fn(StateId, Event) -> (f64, StateId)) -> impl Iterator<Item = f64> {
    events(trace).scan(Table::START, move |state, event| {
        let (value, next) = step(*state, event);
        *state = next;
        Some(value)
    })
}

impl Machine for Pdfa {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        text::size(self.table())
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        self.table().save(out);
        out.block(&self.counts.arcs);
        out.block(&self.counts.stops);
        out.value(&(self.smoothing, self.alarm()));
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let Some((done, state)) = self.departure(query.input) else { return Answer::Class(Class::ACCEPT) };
        let alphabet = &signature.input.alphabet;
        let found = query.input.get(done).map(|&symbol| alphabet.name(symbol));
        Answer::Rejected(text::departure(alphabet, done, found, &self.expected(state)))
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        along(example.input, |state, event| self.step(state, event)).map(f64::ln).sum()
    }

    /// Draws by the counts alone, so that smoothing never puts an anomaly in a sample.
    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut state, mut trace) = (Table::START, Vec::new());
        while trace.len() < LONGEST_SAMPLE {
            let mut left = rng.random::<f64>() * self.counts.total(state);
            let chosen = self.table().span(state).find(|&arc| {
                left -= self.counts.arcs[arc];
                left < 0.0
            });
            let Some(arc) = chosen else { return Ok(Example::string(trace)) };
            trace.push(self.table().symbol(arc));
            state = self.table().target(arc);
        }
        Err(Error::Limit(format!("a random trace did not end within {LONGEST_SAMPLE} events")))
    }

    fn describe(&self, signature: &Signature) -> Description {
        let about = |state| self.allows(state, None).map(|_| format!("ends {:.3}", self.step(state, None).0));
        let mut description =
            text::listing(self.table(), about, |state, arc| self.arc_text(state, arc, signature));
        description.fields.insert("smoothing".into(), json!(self.smoothing));
        description.fields.insert("alarm".into(), json!(self.alarm()));
        description
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        let effect = |state: StateId, count: f64| Effect {
            weight: Some(count / self.counts.total(state)),
            count: Some(count),
            ..Effect::default()
        };
        let mut graph = Dfa::acceptor(self.table().clone(), self.counts.stops.iter().map(|&n| n > 0.0))
            .graph(signature)?;
        for (arc, &count) in graph.arcs.iter_mut().zip(&self.counts.arcs) {
            arc.effect = effect(arc.source, count);
        }
        for (state, node) in self.table().states().zip(&mut graph.nodes) {
            node.stops.fill(effect(state, self.counts.stops[state.index()]));
        }
        graph.caveat = Some("it holds only the events seen in training, without smoothing".into());
        Ok(graph)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let mut steps = text::walk(self.table(), input, |state, arc| self.arc_text(state, arc, signature));
        steps.lines.push(match self.answer(&Query { input, ..Query::default() }, signature) {
            Answer::Rejected(reason) => format!("reject: {reason}"),
            _ => "accept".to_owned(),
        });
        Ok(steps)
    }

    fn difference(&self, signature: &Signature, other: &Model) -> Result<Option<Difference>> {
        compare::shortest(self, signature, other)
    }
}
