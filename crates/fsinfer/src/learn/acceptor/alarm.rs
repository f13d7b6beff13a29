//! Setting a trace model's alarm level so that a given share of normal traces is rejected.

use rand::seq::SliceRandom;

use super::in_rounds;
use crate::machine::acceptor::{Alarm, Ends, Pdfa};
use crate::{Control, Error, Model, Result, Sample};

const FOLDS: usize = 5;

fn pdfa(model: &Model) -> &Pdfa {
    model.machine_as().expect("unlabelled traces give a probabilistic DFA")
}

/// Learns from `sample`, with the highest alarm level that rejects at most a share `target` of the traces
/// when each is judged by a model that never saw it. Those models come from `rehearse`, a quick form of `learn`.
pub(super) fn calibrated(
    sample: &Sample,
    target: f64,
    control: &Control,
    learn: impl Fn(&Sample, &Control) -> Result<Model>,
    rehearse: impl Fn(&Sample, &Control) -> Result<Model> + Sync,
) -> Result<Model> {
    let traces: f64 = sample.counts.iter().sum();
    let allowed = target * (traces + 1.0) - 1.0;
    if allowed < 0.0 || sample.len() < FOLDS {
        return Err(Error::Data(format!(
            "{traces} traces in {} rows cannot show a false-alarm rate as low as {target}; \
             that takes {FOLDS} rows, and a target of at least {:.2e}",
            sample.len(),
            1.0 / traces
        )));
    }
    let whole = learn(sample, &control.share(0.25))?;
    let held_out = held_out(sample, control, rehearse)?;
    let level_for = |ends: Ends| {
        // Many traces can share one lift, which moves a little between models, so check the final one too.
        let trained = pdfa(&whole).least_lifts(sample.inputs.strings.iter(), ends);
        let trained = trained.into_iter().zip(sample.counts.iter().copied()).collect();
        highest_level(held_out[ends as usize].clone(), allowed).min(highest_level(trained, allowed))
    };
    // Every unseen end stays an anomaly if that costs nothing.
    let level = level_for(Ends::Any);
    let ends = if level > 0.0 && level_for(Ends::Seen) >= level { Ends::Seen } else { Ends::Any };
    let rate = count_below(&held_out[ends as usize], level.max(f64::MIN_POSITIVE)) / traces;

    let mut model = Model::new(pdfa(&whole).clone().with_alarm(Alarm { level, ends }), sample.signature());
    model.record = whole.record;
    model.fact("held_out_false_alarms", rate);
    model.note(if level > 0.0 {
        format!("the alarm level is set so that {:.2}% of held-out traces are rejected", 100.0 * rate)
    } else {
        "the false-alarm target cannot be met, because more held-out traces than that have an unknown event; \
         only such events are anomalies"
            .to_owned()
    });
    Ok(model)
}

/// The least lift and the count of each trace.
type Lifts = Vec<(f64, f64)>;

fn count_below(lifts: &Lifts, level: f64) -> f64 {
    lifts.iter().filter(|trace| trace.0 < level).fold(0.0, |sum, trace| sum + trace.1)
}

/// The highest level below which the counts of `lifts` add up to no more than `allowed`.
fn highest_level(mut lifts: Lifts, allowed: f64) -> f64 {
    lifts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0.0;
    let passing = lifts.iter().find(|trace| {
        below += trace.1;
        below > allowed
    });
    passing.map_or(0.0, |trace| trace.0)
}

/// The lifts of the traces when held out, under each choice of [`Ends`].
fn held_out(
    sample: &Sample,
    control: &Control,
    learn: impl Fn(&Sample, &Control) -> Result<Model> + Sync,
) -> Result<[Lifts; 2]> {
    // Repeats fall on both sides, as they will in use. Sorting first makes the file's order irrelevant.
    let mut rows: Vec<usize> = (0..sample.len()).collect();
    rows.sort_by_key(|&row| (&sample.inputs[row], sample.weight(row).to_bits()));
    rows.shuffle(&mut control.rng(0));
    let judge = |&fold: &usize, control: &Control| {
        let held = rows.len() * fold / FOLDS..rows.len() * (fold + 1) / FOLDS;
        let train = sample.select(&[&rows[..held.start], &rows[held.end..]].concat());
        Ok(lifts(pdfa(&learn(&train, control)?), &train, &sample.select(&rows[held])))
    };
    let folds = in_rounds(&Vec::from_iter(0..FOLDS), control, judge)?;
    Ok([0, 1].map(|ends| folds.iter().flat_map(|fold| &fold[ends]).copied().collect()))
}

/// The lifts of the `held` traces in the machine of `train`. A symbol that `train` lacks has none.
fn lifts(pdfa: &Pdfa, train: &Sample, held: &Sample) -> [Lifts; 2] {
    let mut known = vec![false; train.inputs.alphabet().len()];
    train.inputs.strings.items().iter().for_each(|symbol| known[symbol.index()] = true);
    let is_known = |row: usize| held.inputs[row].iter().all(|symbol| known[symbol.index()]);
    [Ends::Seen, Ends::Any].map(|ends| {
        let lifts = pdfa.least_lifts(held.inputs.strings.iter(), ends).into_iter().enumerate();
        lifts.map(|(row, lift)| (if is_known(row) { lift } else { 0.0 }, held.counts[row])).collect()
    })
}
