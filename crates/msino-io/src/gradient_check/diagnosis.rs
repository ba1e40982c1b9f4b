//! Names a mistake, by finding the repair that makes the labels fit the values best.

use std::ops::Range;

use rayon::prelude::*;

use super::GradientMistake;
use super::axes::Mixing;
use super::evidence::{CERTAIN, CLOSE_FIT, Evidence, LIKELY, TOLERANCE, clipped, quantile};
use super::pairs::dot;

/// A repair must fit this much better for each further thing that it assumes.
const PARSIMONY: f64 = 1.15;

/// Differences are spiky if their size lies in fewer pairs than this, or the largest fiftieth are
/// this many times the ordinary ones. The labels may then have missed the field's steep places.
const FEWEST_CARRIERS: f64 = 40.0;
const SPIKE: f64 = 25.0;

/// With more pairs than this, any mistake that a repair would show also shows in the factors.
const FEW_PAIRS: usize = 4000;

struct Repair {
    mistake: GradientMistake,
    predicted: Vec<f64>,
    misfit: f64,
    /// Whether it does more than rescale by a tolerable factor.
    is_substantial: bool,
}

/// The mistake in the labels, if there certainly is one.
pub(super) fn find_mistake(evidence: &Evidence) -> Option<GradientMistake> {
    let is_spiky = is_spiky(&evidence.predicted) || is_spiky(&evidence.observed);
    let (worst, score) = evidence.worst_part(&evidence.predicted);
    if score >= CERTAIN && !is_spiky {
        explain_factor(evidence, &worst)
    } else if is_spiky || evidence.pairs.len() < FEW_PAIRS || score > LIKELY {
        find_close_repair(evidence)
    } else {
        None
    }
}

/// A repair that makes labels fit closely which do not as given. Noise never allows one.
fn find_close_repair(evidence: &Evidence) -> Option<GradientMistake> {
    let as_given = evidence.miss(&evidence.predicted);
    if as_given < 0.5 * CLOSE_FIT
        || evidence.moments(&evidence.observed, &evidence.axes.whole()).score() < LIKELY
    {
        return None;
    }
    // Shrinking one part's labels would help wherever they are the noisiest.
    let repair = best_repair(evidence, vec![evidence.axes.whole()])?;
    let is_close = evidence.miss(&repair.predicted) < CLOSE_FIT.min(0.6 * as_given);
    (repair.is_substantial && is_close && evidence.gain(&repair.predicted) > CERTAIN)
        .then_some(repair.mistake)
}

/// Why the labels' factor along `worst` is out of tolerance.
fn explain_factor(evidence: &Evidence, worst: &Range<usize>) -> Option<GradientMistake> {
    let repair = best_repair(evidence, evidence.axes.parts())
        .filter(|repair| evidence.worst_part(&repair.predicted).1 < CERTAIN);
    // Jumps in the values lower the labels' factor, but leave most pairs in agreement.
    let miss = |predicted: &[f64]| quantile(evidence.misses(predicted), 0.5);
    let as_given = miss(&evidence.predicted);
    let is_improved = repair.as_ref().is_some_and(|repair| miss(&repair.predicted) < 0.8 * as_given);
    if !is_improved && as_given <= 0.5 * miss(&vec![0.0; evidence.pairs.len()]) {
        return None;
    }
    // Faint labels that follow nothing may be noise on the flats between jumps, unless the slopes are plain.
    let size = |differences: &[f64]| dot(differences, differences).sqrt();
    let is_faint = size(&evidence.predicted) < 0.4 * size(&evidence.observed);
    if repair.is_none() && is_faint && evidence.moments(&evidence.observed, worst).score() < 4.0 * CERTAIN {
        return None;
    }
    let is_unrelated = |part: &Range<usize>| {
        let [labels, values] =
            [&evidence.predicted, &evidence.observed].map(|differences| evidence.moments(differences, part));
        labels.clarity() < LIKELY
            || labels.total().abs() < 0.15 * values.total() && labels.clarity() < CERTAIN
    };
    let along = evidence.axes.name_of(worst);
    Some(match repair {
        Some(repair) => repair.mistake,
        None if is_unrelated(&evidence.axes.whole()) => GradientMistake::Unrelated { along: None },
        None if is_unrelated(worst) => GradientMistake::Unrelated { along },
        None => GradientMistake::Unexplained { along },
    })
}

fn is_spiky(differences: &[f64]) -> bool {
    let sizes = differences.iter().map(|number| number.abs());
    sizes.clone().sum::<f64>().powi(2) < FEWEST_CARRIERS * dot(differences, differences)
        || quantile(sizes.clone(), 0.98) > SPIKE * quantile(sizes, 0.6)
}

/// Tries rescaling each of `parts`, and undoing each mix-up before rescaling one that holds it.
fn best_repair(evidence: &Evidence, parts: Vec<Range<usize>>) -> Option<Repair> {
    let (axes, mixings) = (evidence.axes, evidence.axes.mixings());
    // One ambient axis cannot be rescaled apart from the others.
    let is_ambient = |part: &Range<usize>| {
        part.len() == 1
            && axes.families().any(|family| family.is_ambient && family.axes.contains(&part.start))
    };
    let mut trials = Vec::new();
    for part in parts.into_iter().filter(|part| !is_ambient(part)) {
        let within = mixings.iter().filter(|mixing| part == axes.whole() || part == mixing.family.axes);
        trials.extend(within.map(Some).chain([None]).map(|mixing| (mixing, part.clone())));
    }
    let repairs = trials.into_par_iter().filter_map(|(mixing, part)| repair(evidence, mixing, &part));
    repairs.min_by(|a, b| a.misfit.total_cmp(&b.misfit))
}

/// Undoes `mixing`, then divides the labels along `part` by their measured factor.
fn repair(evidence: &Evidence, mixing: Option<&Mixing>, part: &Range<usize>) -> Option<Repair> {
    let [within, beside] = split_prediction(evidence, mixing, part);
    let wanted: Vec<f64> =
        evidence.observed.iter().zip(&beside).map(|(observed, beside)| observed - beside).collect();
    let (labels, values) = (evidence.moments(&within, part), evidence.moments(&wanted, part));
    if labels.clarity().min(values.clarity()) < LIKELY {
        return None;
    }
    let factor = labels.total() / values.total();
    let along = evidence.axes.name_of(part);
    let rescaling = GradientMistake::of_factor(factor, along.clone());
    let assumptions =
        i32::from(mixing.is_some()) + i32::from(along.is_some()) + i32::from(rescaling.is_some());
    let mistake = match (mixing, rescaling) {
        (None, rescaling) => rescaling?,
        (Some(Mixing { description: None, moves, .. }), None) => {
            GradientMistake::Sign { along: evidence.axes.name_of(&(moves[0].0..moves[0].0 + 1)) }
        }
        (Some(Mixing { description, moves, .. }), also) => GradientMistake::Axes {
            description: description.clone().unwrap_or_else(|| {
                format!("those along {} have the wrong sign", evidence.axes.names[moves[0].0])
            }),
            also: also.map(Box::new),
        },
    };
    let predicted: Vec<f64> =
        within.iter().zip(beside).map(|(within, beside)| within / factor + beside).collect();
    // The odds against the repair: the unexplained share of the differences over the explained.
    let observed = &evidence.observed;
    let explained =
        dot(&predicted, observed).max(0.0).powi(2) / dot(&predicted, &predicted) / dot(observed, observed);
    let misfit = (explained.recip() - 1.0).max(1e-9) * PARSIMONY.powi(assumptions);
    let is_substantial = mixing.is_some() || !(TOLERANCE.recip()..TOLERANCE).contains(&factor);
    // Among many repairs, some fit unrelated labels a little by chance.
    let is_credible = explained > 0.25 || assumptions == 1 && labels.clarity() > CERTAIN;
    (is_credible && misfit.is_finite()).then_some(Repair { mistake, predicted, misfit, is_substantial })
}

/// The differences that the labels predict along `part`, and along the other axes.
fn split_prediction(evidence: &Evidence, mixing: Option<&Mixing>, part: &Range<usize>) -> [Vec<f64>; 2] {
    let (within, beside) = evidence
        .pairs
        .iter()
        .map(|pair| {
            let (mut within, mut all) = (0.0, 0.0);
            for end in &pair.ends {
                let undone = mixing.map(|mixing| mixing.undo(&end.label, &end.vectors));
                let label = undone.as_ref().unwrap_or(&end.label);
                let vectors = end.vectors.chunks_exact(label.len()).take(part.end).skip(part.start);
                within += vectors.map(|vector| dot(vector, label) * dot(vector, &end.step)).sum::<f64>();
                all += dot(label, &end.step);
            }
            (within / pair.spread, (all - within) / pair.spread)
        })
        .unzip();
    [clipped(within), clipped(beside)]
}
