//! Lines and words of the text formats for meshes.

use std::str::FromStr;

use crate::error::quoted;
use crate::{Error, Result};

/// The lines that hold more than a `#` comment, each with its number.
pub(super) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let newline = if text.contains('\n') { '\n' } else { '\r' };
    let content = text
        .split(newline)
        .map(|line| line.split_once('#').map_or(line, |(content, _)| content).trim_ascii());
    (1..).zip(content).filter(|(_, line)| !line.is_empty())
}

/// The next word, parsed. `what` names it in an error.
pub(super) fn next<'a, T: FromStr>(words: &mut impl Iterator<Item = &'a str>, what: &str) -> Result<T> {
    let word = words.next().ok_or_else(|| Error::format(format!("{what} is missing")))?;
    word.parse().map_err(|_| Error::format(format!("{} is not {what}", quoted(word))))
}

pub(super) fn position<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<[f64; 3]> {
    let mut coordinate = || next(words, "a coordinate");
    Ok([coordinate()?, coordinate()?, coordinate()?])
}
