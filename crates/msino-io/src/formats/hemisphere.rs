//! Which half of a brain a cortex file says that it belongs to.

use crate::{Error, Result};

/// A half of the brain. Both often have the same number of vertices, so only this tells their files apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hemisphere {
    /// The left half.
    Left,
    /// The right half.
    Right,
}

impl Hemisphere {
    /// From a file name in lower case or a GIFTI structure, if it names exactly one side.
    pub fn named_by(name: &str) -> Option<Self> {
        let says = |words: [&str; 3], marks: [&str; 2]| {
            name.split(['.', '_', '-']).any(|word| words.contains(&word))
                || marks.iter().any(|mark| name.contains(mark))
        };
        let left = says(["lh", "left", "CortexLeft"], [".l.", "hemi-l"]);
        let right = says(["rh", "right", "CortexRight"], [".r.", "hemi-r"]);
        (left != right).then_some(if left { Self::Left } else { Self::Right })
    }

    /// Refuses two things of different halves. Each comes with its words in the message, such as `the model is`.
    pub fn check_same(given: (&str, Option<Self>), own: (&str, Option<Self>)) -> Result<()> {
        match (given, own) {
            ((given, Some(one)), (own, Some(other))) if one != other => {
                let (one, other) = (one.name(), other.name());
                Err(Error::layout(format!("{given} of the {one} hemisphere, but {own} of the {other}")))
            }
            _ => Ok(()),
        }
    }

    /// `left` or `right`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
        }
    }
}
