//! Probabilistic deterministic automata: models of traces that also find anomalies.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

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

/// A symbol, or `None` for the end of a trace.
type Event = Option<Symbol>;

/// Which traces a [`Pdfa`] rejects, when some unseen events are to be let through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    /// A trace is rejected if its [least lift](Pdfa::least_lift) is below this.
    pub level: f64,
    /// Where a trace may end.
    pub ends: Ends,
}

/// Where a trace may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ends {
    /// Only in a state where one ended in training.
    Seen,
    /// Wherever the end has lift enough, like any other event.
    Any,
}

/// A deterministic automaton with a count on each arc and each stop.
///
/// Its probabilities are smoothed: each state gives a little weight to all events, in proportion to
/// their overall frequency, and after an unseen event the walk resumes in the state which that event
/// most often enters. They sum to 1 over all strings, and none is 0.
///
/// It accepts the traces made of events seen in their states, or, given an
/// [alarm](Self::with_alarm), of events that are not too unlikely there.
#[derive(Clone, Debug, PartialEq)]
pub struct Pdfa {
    table: Table,
    counts: Vec<f64>,
    stops: Vec<f64>,
    /// The weight that a state lends to all events, for each kind of event that it saw.
    smoothing: f64,
    alarm: Option<Alarm>,
    /// The rest is derived: each state's total count, and the weight that it lends.
    totals: Vec<(f64, f64)>,
    /// The overall probability of each symbol, and lastly of the end.
    background: Vec<f64>,
    resume: Vec<StateId>,
}

impl Pdfa {
    /// A machine over `symbols` symbols, from a positive count for each arc of `table` and a count of
    /// stops for each state. The smoothing is the one that predicts each event best from the others.
    pub fn new(table: Table, counts: Vec<f64>, stops: Vec<f64>, symbols: usize) -> Self {
        assert!(table.is_deterministic());
        assert!(counts.len() == table.arc_count() && stops.len() == table.state_count());
        let unit = Self::smoothed(table, counts, stops, symbols, 1.0);
        let trials = (-10..=4).map(|power| f64::from(power).exp2()).map(|s| (unit.leave_one_out(s), s));
        let smoothing = trials.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |best| best.1);
        Self::smoothed(unit.table, unit.counts, unit.stops, symbols, smoothing)
    }

    fn smoothed(table: Table, counts: Vec<f64>, stops: Vec<f64>, symbols: usize, smoothing: f64) -> Self {
        let mut background = vec![0.5; symbols + 1];
        background[symbols] += stops.iter().sum::<f64>();
        let mut entered: Vec<_> = table.triples().zip(&counts).map(|(arc, &n)| (arc.1, arc.2, n)).collect();
        entered.sort_by_key(|&(symbol, target, _)| (symbol, target));
        let mut resume = vec![(Table::START, 0.0); symbols];
        for same in entered.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (symbol, count) = (same[0].0.index(), same.iter().map(|arc| arc.2).sum::<f64>());
            background[symbol] += count;
            if count > resume[symbol].1 {
                resume[symbol] = (same[0].1, count);
            }
        }
        let all: f64 = background.iter().sum();
        background.iter_mut().for_each(|share| *share /= all);
        let total = |state: StateId| {
            let (arcs, stop) = (&counts[table.span(state)], stops[state.index()]);
            let kinds = (arcs.len() + usize::from(stop > 0.0)).max(1);
            (arcs.iter().sum::<f64>() + stop, smoothing * kinds as f64)
        };
        let totals = table.states().map(total).collect();
        let resume = resume.into_iter().map(|best| best.0).collect();
        Self { table, counts, stops, smoothing, alarm: None, totals, background, resume }
    }

    /// The log likelihood of each event given all the others, with the lent weights times `scale`.
    fn leave_one_out(&self, scale: f64) -> f64 {
        let of_state = |state: StateId| {
            let (total, lent) = self.totals[state.index()];
            let term = |(event, count): (Event, f64)| {
                let (own, lent) = (count.min(1.0), lent * scale);
                count * ((count - own + lent * self.background(event)) / (total - own + lent)).ln()
            };
            self.seen(state).map(term).sum::<f64>()
        };
        self.table.states().map(of_state).sum()
    }

    /// This machine, rejecting by `alarm` and no longer for every unseen event.
    #[must_use]
    pub fn with_alarm(self, alarm: Alarm) -> Self {
        Self { alarm: Some(alarm), ..self }
    }

    /// The states, and the arcs that training used.
    pub fn table(&self) -> &Table {
        &self.table
    }

    fn background(&self, event: Event) -> f64 {
        self.background[event.map_or(self.resume.len(), Symbol::index)]
    }

    /// The events seen in `state`, with their counts.
    fn seen(&self, state: StateId) -> impl Iterator<Item = (Event, f64)> {
        let arcs = self.table.span(state).map(|arc| (Some(self.table.symbol(arc)), self.counts[arc]));
        arcs.chain([(None, self.stops[state.index()])]).filter(|seen| seen.1 > 0.0)
    }

    /// How often `event` was seen in `state`, its probability there, and the next state.
    fn step(&self, state: StateId, event: Event) -> (f64, f64, StateId) {
        let (count, next) = match event.map(|symbol| (symbol, self.table.find(state, symbol))) {
            None => (self.stops[state.index()], state),
            Some((_, Some(arc))) => (self.counts[arc], self.table.target(arc)),
            Some((symbol, None)) => (0.0, self.resume[symbol.index()]),
        };
        let (total, lent) = self.totals[state.index()];
        (count, (count + lent * self.background(event)) / (total + lent), next)
    }

    /// Each event of `trace`, its end included, after the state in which it happens.
    fn steps(&self, trace: &[Symbol]) -> impl Iterator<Item = (StateId, Event)> {
        events(trace).scan(Table::START, |state, event| {
            Some((std::mem::replace(state, self.step(*state, event).2), event))
        })
    }

    fn lift(&self, state: StateId, event: Event, ends: Ends) -> f64 {
        let (count, probability, _) = self.step(state, event);
        if (event, count, ends) == (None, 0.0, Ends::Seen) {
            0.0
        } else {
            probability / self.background(event)
        }
    }

    /// The least lift among the events of `trace`. An event's lift is its probability in its state over
    /// its overall probability: it is low for a common event that is missing just there.
    pub fn least_lift(&self, trace: &[Symbol], ends: Ends) -> f64 {
        self.steps(trace).map(|(state, event)| self.lift(state, event, ends)).fold(f64::INFINITY, f64::min)
    }

    /// The next state, unless `event` is anomalous in `state`.
    pub(super) fn allows(&self, state: StateId, event: Event) -> Option<StateId> {
        let (count, _, next) = self.step(state, event);
        self.alarm
            .map_or(count > 0.0, |alarm| self.lift(state, event, alarm.ends) >= alarm.level)
            .then_some(next)
    }

    /// The usual events in `state`, commonest first.
    pub(super) fn expected(&self, state: StateId) -> Vec<Event> {
        let mut usual: Vec<_> =
            self.seen(state).filter(|seen| self.allows(state, seen.0).is_some()).collect();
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
            None => self.table.clone(),
            Some(_) if self.table.state_count() * self.resume.len() > LARGEST_GRID => {
                return Err(Error::Limit(format!(
                    "with a false-alarm target, this needs at most {LARGEST_GRID} states times symbols"
                )));
            }
            Some(_) => {
                let symbols = (0..self.resume.len()).map(Symbol::new);
                let grid = self.table.states().flat_map(|state| symbols.clone().map(move |a| (state, a)));
                let arcs = grid.filter_map(|(state, a)| Some((state, a, self.allows(state, Some(a))?)));
                Table::new(self.table.state_count(), arcs.collect())
            }
        };
        Ok(Dfa::acceptor(table, self.table.states().map(|state| self.allows(state, None).is_some())))
    }

    fn arc_text(&self, state: StateId, arc: usize, signature: &Signature) -> String {
        let symbol = self.table.symbol(arc);
        format!("{} ({:.3})", signature.input.alphabet.name(symbol), self.step(state, Some(symbol)).1)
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
        Ok(Self { alarm, ..Self::smoothed(table, counts, stops, symbols, smoothing) })
    }
}

fn events(trace: &[Symbol]) -> impl Iterator<Item = Event> {
    trace.iter().copied().map(Some).chain([None])
}

impl Machine for Pdfa {
    fn kind(&self) -> &'static str {
        KIND.name
    }

    fn size(&self) -> Size {
        text::size(&self.table)
    }

    fn abilities(&self) -> Abilities {
        Abilities { probabilities: true, ..Abilities::default() }
    }

    fn save(&self, out: &mut Writer) {
        self.table.save(out);
        out.block(&self.counts);
        out.block(&self.stops);
        out.value(&(self.smoothing, self.alarm));
    }

    fn answer(&self, query: &Query, signature: &Signature) -> Answer {
        let Some((done, state)) = self.departure(query.input) else { return Answer::Class(Class::ACCEPT) };
        let alphabet = &signature.input.alphabet;
        let found = query.input.get(done).map(|&symbol| alphabet.name(symbol));
        Answer::Rejected(text::departure(alphabet, done, found, &self.expected(state)))
    }

    fn score(&self, example: &Example<&[Symbol]>) -> f64 {
        self.steps(example.input).map(|(state, event)| self.step(state, event).1.ln()).sum()
    }

    /// Draws by the counts alone, so that smoothing never puts an anomaly in a sample.
    fn sample(&self, rng: &mut Rng, _: &Signature) -> Result<Example<Vec<Symbol>>> {
        let (mut state, mut trace) = (Table::START, Vec::new());
        while trace.len() < LONGEST_SAMPLE {
            let mut left = rng.random::<f64>() * self.totals[state.index()].0;
            let chosen = self.table.span(state).find(|&arc| {
                left -= self.counts[arc];
                left < 0.0
            });
            let Some(arc) = chosen else { return Ok(Example::string(trace)) };
            trace.push(self.table.symbol(arc));
            state = self.table.target(arc);
        }
        Err(Error::Limit(format!("a random trace did not end within {LONGEST_SAMPLE} events")))
    }

    fn describe(&self, signature: &Signature) -> Description {
        let about = |state| self.allows(state, None).map(|_| format!("ends {:.3}", self.step(state, None).1));
        let mut description =
            text::listing(&self.table, about, |state, arc| self.arc_text(state, arc, signature));
        description.fields.insert("smoothing".into(), json!(self.smoothing));
        description.fields.insert("alarm".into(), json!(self.alarm));
        description
    }

    fn graph(&self, signature: &Signature) -> Result<Graph> {
        let effect = |state: StateId, count: f64| Effect {
            weight: Some(count / self.totals[state.index()].0),
            count: Some(count),
            ..Effect::default()
        };
        let mut graph =
            Dfa::acceptor(self.table.clone(), self.stops.iter().map(|&n| n > 0.0)).graph(signature)?;
        for (arc, &count) in graph.arcs.iter_mut().zip(&self.counts) {
            arc.effect = effect(arc.source, count);
        }
        for (state, node) in self.table.states().zip(&mut graph.nodes) {
            node.stops.fill(effect(state, self.stops[state.index()]));
        }
        graph.caveat = Some("it holds only the events seen in training, without smoothing".into());
        Ok(graph)
    }

    fn explain(&self, input: &[Symbol], signature: &Signature) -> Result<Description> {
        let mut steps = text::walk(&self.table, input, |state, arc| self.arc_text(state, arc, signature));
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
