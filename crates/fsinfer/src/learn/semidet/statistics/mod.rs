//! Learning from frequencies, with statistical tests in place of translation queries.
//!
//! The pairs are taken as independent draws from a probabilistic SDT. The learner settles the
//! transition with the most pairs waiting: it takes an output set off their front, and points the
//! transition at a state whose pairs do not differ from what remains, or at a new state. It does
//! so under up to four assumptions about the data, and keeps the machine with the shortest code.

mod draft;
mod estimate;
mod profile;
mod stage;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use self::draft::Draft;
use self::estimate::Estimate;
use self::profile::{Profile, Test};
use self::stage::Stage;
use super::pairs::{Item, Pairs, StepId, clashes, is_rare, weight};
use super::{SdtLearner, too_many_states};
use crate::machine::semidet::Sdt;
use crate::sample::read::counted;
use crate::{Control, Error, Model, Result, StateId};

/// With this weight of pairs, peeling alone is trusted to find a transition's output.
const PLENTY: f64 = 300.0;
/// The most states, heaviest first, to which a transition's output is fitted.
const MAX_FITS: usize = 48;
/// The most sets that are peeled from one transition.
const MAX_SETS: usize = 64;
/// The nats that a machine must save for each pair that it sets aside, to beat one that keeps it.
const DOUBT: f64 = 10.0;
/// The most lines that a note lists.
const MAX_LISTED: usize = 20;

/// What decides how long an input is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lengths {
    /// Each state has its own chance of stopping, so the inputs help to tell states apart.
    ByState,
    /// Something else, as in a list of words of at most five letters.
    Apart,
}

/// The assumptions of one attempt, and its prices in nats.
struct Setting {
    test: Test,
    lengths: Lengths,
    input_symbol: f64,
    output_symbol: f64,
}

impl Setting {
    /// The least weight that counts as evidence.
    fn enough(&self) -> f64 {
        -self.test.error.ln()
    }

    /// Whether noise accounts for `lost` of `total`.
    fn excuses(&self, lost: f64, total: f64) -> bool {
        lost <= total * 1e-12 || is_rare(lost, total, 2.0 * self.test.noise)
    }

    /// The cost of spelling out a pair.
    fn literal(&self, item: &Item) -> f64 {
        (item.input.len() + 1) as f64 * self.input_symbol
            + (item.output.len() + 1) as f64 * self.output_symbol
    }

    /// The cost of calling a pair corrupt; infinite if none is.
    fn exception(&self, item: &Item) -> f64 {
        self.literal(item) - self.test.noise.ln()
    }

    /// The cost of a member of a set, and of choosing it `count` times of `total`.
    fn member(&self, length: usize, count: f64, total: f64) -> f64 {
        (length + 1) as f64 * self.output_symbol + count * (total / count).ln()
    }
}

pub(super) fn learn(pairs: &Pairs, options: &SdtLearner, control: &Control) -> Result<Model> {
    pairs.arbitrate(options.noise)?;
    let clash = clashes(&pairs.items).next();
    let total = weight(&pairs.items);
    let may_be_noisy = options.noise * total >= 2.0 || clash.is_some();
    let noises = [may_be_noisy.then_some(options.noise), clash.is_none().then_some(0.0)];
    let output_symbol = output_entropy(pairs);
    let setting = |lengths: Lengths, noise: f64| Setting {
        test: Test { error: 1.0 - options.confidence, noise },
        lengths,
        input_symbol: (pairs.inputs.alphabet().len() as f64 + 1.0).ln(),
        output_symbol,
    };
    let settings =
        [Lengths::ByState, Lengths::Apart].map(|lengths| noises.map(|noise| Some(setting(lengths, noise?))));
    let settings: Vec<Setting> = settings.into_iter().flatten().flatten().collect();
    let best = best_attempt(&pairs.items, &settings, options.max_states, &control.share(0.85));
    match (best, clash) {
        (Some(best), _) if control.stopped_early() && !is_rare(best.lost, total, 2.0 * options.noise) => {
            // These pairs were never reached, so they are not known to be corrupt.
            let mut model = Model::new(best.sdt, pairs.sample.signature());
            model.note(format!(
                "the machine still rejects {:.1}% of the training pairs",
                100.0 * best.lost / total
            ));
            model.fact("set_aside", Vec::<usize>::new());
            Ok(model)
        }
        (Some(best), _) => Ok(finish(best.sdt, pairs)),
        _ if control.stopped_early() => Err(Error::Stopped),
        (None, Some((shorter, longer))) => Err(pairs.clash_error(shorter, longer)),
        (None, None) => Err(too_many_states(options.max_states)),
    }
}

/// The machine with the shortest code, under any of the `settings`.
///
/// An attempt counts only if it has at most about twice the states of each earlier one that
/// succeeded. Attempts run side by side, and one gives up as soon as it is known not to count.
fn best_attempt(
    items: &[Item],
    settings: &[Setting],
    max_states: usize,
    control: &Control,
) -> Option<Estimate> {
    let (total, cost) = (weight(items), |estimate: &Estimate| estimate.cost + DOUBT * estimate.lost);
    let bounds: Vec<AtomicUsize> = settings.iter().map(|_| max_states.into()).collect();
    let attempts = settings.par_iter().enumerate().map(|(index, setting)| {
        let is_wanted = index == 0 || !control.should_stop();
        let (sdt, states) = is_wanted.then(|| attempt(items, setting, &bounds[index], control))??;
        let estimates = [sdt.canonical(), sdt].into_par_iter().map(|sdt| Estimate::new(&sdt, items, setting));
        let is_allowed = |estimate: &Estimate| {
            setting.excuses(estimate.lost, total) || control.stopped_early() && estimate.lost < total
        };
        let allowed: Vec<Estimate> = estimates.filter(is_allowed).collect();
        if allowed.iter().any(|estimate| setting.excuses(estimate.lost, total)) {
            bounds[index + 1..].iter().for_each(|bound| _ = bound.fetch_min(2 * states + 8, Relaxed));
        }
        Some((states, allowed))
    });
    let attempts = attempts.collect::<Vec<_>>().into_iter().zip(bounds);
    let counted = attempts.filter_map(|(found, bound)| found.filter(|found| found.0 <= bound.into_inner()));
    counted.flat_map(|found| found.1).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

/// The mean nats of an output's symbols and its end. At any higher price, it would pay to peel sets
/// off long outputs merely because they code the symbols better.
fn output_entropy(pairs: &Pairs) -> f64 {
    let mut uses = vec![0.0; pairs.outputs.alphabet().len()];
    for item in &pairs.items {
        item.output.iter().for_each(|symbol| uses[symbol.index()] += item.weight);
    }
    uses.push(weight(&pairs.items));
    let total: f64 = uses.iter().sum();
    let terms = uses.iter().filter(|&&count| count > 0.0).map(|count| count / total * (total / count).ln());
    terms.sum::<f64>().max(std::f64::consts::LN_2)
}

/// The model, with a list of the rows that it does not accept.
fn finish(sdt: Sdt, pairs: &Pairs) -> Model {
    let sample = pairs.sample;
    let rejected: Vec<usize> =
        (0..sample.len()).filter(|&row| !sdt.accepts(&pairs.inputs[row], &pairs.outputs[row])).collect();
    let mut model = Model::new(sdt, sample.signature());
    model.note(match rejected.len() {
        0 => "the machine accepts every training pair".to_owned(),
        count if count <= MAX_LISTED => {
            format!("set aside {} as corrupt: {}", counted(count, "pair"), sample.place(&rejected))
        }
        count => format!(
            "set aside {count} pairs as corrupt, starting with {}; show --json lists them all",
            sample.place(&rejected[..MAX_LISTED])
        ),
    });
    let listed = rejected.iter().map(|&row| {
        let origin = sample.origins[row];
        serde_json::json!({
            "file": sample.sources[origin.source as usize].name,
            "line": origin.line,
            "input": pairs.inputs.text(row),
            "output": pairs.outputs.text(row),
        })
    });
    model.fact("set_aside", listed.collect::<Vec<_>>());
    model
}

/// The machine under one setting and the states that it took, unless it needs too many or loses
/// too many pairs.
fn attempt(
    items: &[Item],
    setting: &Setting,
    max_states: &AtomicUsize,
    control: &Control,
) -> Option<(Sdt, usize)> {
    let total = weight(items);
    let initial = stages(items.to_vec(), setting, control).pop()?;
    let mut draft = Draft::default();
    draft.promote(None, total, &initial, setting);
    while let Some((id, items)) = draft.take_heaviest().filter(|_| !control.should_stop()) {
        settle(&mut draft, id, items, setting, control);
        if draft.states.len() > max_states.load(Relaxed) || !setting.excuses(draft.lost, total) {
            return None;
        }
        control.progress("finding states", draft.states.len() as u64, None);
    }
    Some((draft.finish(&initial, setting), draft.states.len()))
}

/// The pairs as they are, and after each set that can be peeled from them.
fn stages<'a>(items: Vec<Item<'a>>, setting: &Setting, control: &Control) -> Vec<Stage<'a>> {
    let peel = |stage: &Stage<'a>| (!control.should_stop()).then(|| stage.peeled(setting))?;
    std::iter::successors(Some(Stage::new(items)), peel).take(MAX_SETS).collect()
}

/// A cost in nats, a target, and the sets that were fitted to it, unless they are the peeled ones.
type Candidate<'a> = (f64, StateId, Option<Stage<'a>>);

/// Gives the pending transition `id`, where `items` wait, its output and its target, unless it is stopped.
fn settle<'a>(draft: &mut Draft<'a>, id: StepId, items: Vec<Item<'a>>, setting: &Setting, control: &Control) {
    let total = weight(&items);
    let stages = stages(items, setting, control);
    let peeled = &stages[stages.len() - 1];
    let mut states: Vec<StateId> = (0..draft.states.len()).map(StateId::new).collect();
    states.sort_by(|a, b| draft.states[b.index()].weight.total_cmp(&draft.states[a.index()].weight));

    let profile = Profile::of(&peeled.rest, 0, setting.lengths);
    let alike = |draft: &Draft, profile: &Profile, state: StateId| {
        !profile.differs(&draft.states[state.index()].profile, setting.test)
    };
    let like_states =
        Vec::from_iter(states.iter().filter(|&&state| alike(draft, &profile, state)).take(MAX_FITS));
    let priced = like_states.into_par_iter().filter(|_| !control.should_stop()).map(|&state| {
        let cost = |item: &Item| {
            item.weight * draft.cost(state, item, setting).unwrap_or_else(|| setting.exception(item))
        };
        (peeled.cost + peeled.rest.iter().map(cost).sum::<f64>(), state, None)
    });
    let mut candidates: Vec<Candidate> = priced.collect();
    let merge_cheapest = |draft: &mut Draft<'a>, mut candidates: Vec<Candidate<'a>>| {
        candidates.retain(|candidate| candidate.0.is_finite());
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        candidates.iter().take_while(|_| !control.should_stop()).any(|(_, state, fitted)| {
            fitted
                .as_ref()
                .is_none_or(|stage| alike(draft, &Profile::of(&stage.rest, 0, setting.lengths), *state))
                && draft.merge(id, total, fitted.as_ref().unwrap_or(peeled), *state, setting)
        })
    };
    if total >= PLENTY
        && setting.lengths == Lengths::ByState
        && merge_cheapest(draft, std::mem::take(&mut candidates))
    {
        return;
    }
    candidates.par_extend(states.par_iter().take(MAX_FITS).filter_map(|&state| {
        let stages = stages.iter().take_while(|_| !control.should_stop());
        let fits = stages.filter_map(|stage| stage.fitted(|item| draft.cost(state, item, setting), setting));
        fits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(stage, cost)| (cost, state, Some(stage)))
    }));
    if merge_cheapest(draft, candidates) || control.should_stop() {
        return;
    }
    if setting.test.noise > 0.0 && total < setting.enough() {
        draft.lost += total;
    } else {
        draft.promote(Some(id), total, peeled, setting);
    }
}
