//! What the check found, and its words for the user.

use std::fmt::{self, Display, Formatter};

/// A measured factor within this ratio of a telling one, such as −1, is taken for it.
const CLOSE: f64 = 1.3;

/// What [`Samples::check_gradients`](crate::Samples::check_gradients) found.
///
/// It displays as one line for each output.
#[derive(Clone, Debug, PartialEq)]
pub struct GradientCheck {
    /// One for each output that has gradient labels.
    pub outputs: Vec<OutputCheck>,
}

impl GradientCheck {
    /// Whether the labels of any output contradict its values.
    pub fn is_inconsistent(&self) -> bool {
        self.outputs.iter().any(|output| matches!(output.verdict, GradientVerdict::Inconsistent(_)))
    }
}

/// The finding for one output. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputCheck {
    /// The output's name.
    pub name: String,
    /// How its gradient labels compare with its values.
    pub verdict: GradientVerdict,
}

/// How gradient labels compare with values.
#[derive(Clone, Debug, PartialEq)]
pub enum GradientVerdict {
    /// They agree, apart from noise.
    Consistent,
    /// The samples are too few, too sparse or too noisy.
    CannotTell,
    /// They differ by more than noise or sparse samples can explain.
    Inconsistent(GradientMistake),
}

/// What is wrong with gradient labels.
///
/// `along` names an axis, such as `east`, or a factor of the domain, such as `the translations`.
/// `None` means all the labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GradientMistake {
    /// The labels are minus the derivatives.
    Sign {
        /// Which labels.
        along: Option<String>,
    },
    /// The labels are a multiple of the derivatives.
    Factor {
        /// Which labels.
        along: Option<String>,
        /// The labels over the derivatives. Near 57.3 or its inverse, degrees are mixed with radians.
        factor: f64,
    },
    /// The labels belong to other axes than they were given for.
    Axes {
        /// How the axes are mixed up, as a clause.
        description: String,
        /// A further mistake that remains once the axes are put right.
        also: Option<Box<GradientMistake>>,
    },
    /// The labels do not follow the values at all.
    Unrelated {
        /// Which labels.
        along: Option<String>,
    },
    /// The labels follow the values in part, and no one simple mistake explains the rest.
    Unexplained {
        /// The labels that differ most clearly.
        along: Option<String>,
    },
}

impl GradientMistake {
    /// The mistake in labels that are `factor` times the derivatives, if that is one.
    pub(super) fn of_factor(factor: f64, along: Option<String>) -> Option<Self> {
        match (is_near(factor, 1.0), is_near(factor, -1.0)) {
            (true, _) => None,
            (_, true) => Some(Self::Sign { along }),
            _ => Some(Self::Factor { along, factor }),
        }
    }
}

fn is_near(factor: f64, telling: f64) -> bool {
    (CLOSE.recip()..CLOSE).contains(&(factor / telling))
}

impl Display for GradientCheck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.outputs.iter().map(ToString::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl Display for OutputCheck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "the gradient labels of `{}` ", self.name)?;
        match &self.verdict {
            GradientVerdict::Consistent => f.write_str("agree with its values"),
            GradientVerdict::CannotTell => f.write_str(
                "could not be checked against its values: the samples are too few, too sparse or too noisy",
            ),
            GradientVerdict::Inconsistent(mistake) => write!(f, "contradict its values: {mistake}"),
        }
    }
}

impl Display for GradientMistake {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let subject = |along: &Option<String>| {
            along.as_ref().map_or("they".to_owned(), |axis| format!("those along {axis}"))
        };
        match self {
            Self::Sign { along } => write!(f, "{} have the wrong sign", subject(along)),
            Self::Factor { along, factor } => {
                let sign = if *factor < 0.0 { "have the wrong sign and " } else { "" };
                let (size, way) = match factor.abs() {
                    size @ 1.0.. => (size, "large"),
                    size => (size.recip(), "small"),
                };
                let size_in_words = match size {
                    ..10.0 => format!("{size:.1}"),
                    ..1e4 => format!("{size:.0}"),
                    _ => format!("{size:.1e}"),
                };
                let advice = match (is_near(size, 1.0_f64.to_degrees()), way) {
                    (true, "small") => "as if they were per degree and not per radian",
                    (true, _) => "as if degrees had been taken for radians",
                    _ => "so check the units of length and time, and a sphere's radius",
                };
                write!(f, "{} {sign}are about {size_in_words} times too {way}, {advice}", subject(along))
            }
            Self::Axes { description, also: None } => f.write_str(description),
            Self::Axes { description, also: Some(also) } => write!(f, "{description}; besides, {also}"),
            Self::Unrelated { along } => write!(
                f,
                "{} seem unrelated to the values, so check that rows and columns line up",
                subject(along)
            ),
            Self::Unexplained { along } => write!(
                f,
                "{} follow the values only in part, so check each column's axis, sign and unit",
                subject(along)
            ),
        }
    }
}
