//! One error type, which says where and why.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of reading or writing.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal, displayed as `file, line N: cause`.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The file at fault, if the data came from one.
    pub file: Option<PathBuf>,
    /// The place at fault, if there is a single one.
    pub place: Option<Place>,
    /// What is wrong.
    pub cause: Cause,
}

/// A place in the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of a text file, counted from 1.
    Line(usize),
    /// A row of data that has no lines, counted from 0.
    Row(usize),
}

/// What is wrong with the data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error(transparent)]
    Io(io::Error),
    /// The bytes do not follow their format.
    #[error("{0}")]
    Format(String),
    /// The input is past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// Columns, arrays or options are absent or do not fit together.
    #[error("{0}")]
    Layout(String),
    /// A number cannot be what its place asks for.
    #[error("{0}")]
    Value(String),
}

impl Error {
    pub(crate) fn format(message: impl Into<String>) -> Self {
        Cause::Format(message.into()).into()
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Cause::Limit(message.into()).into()
    }

    pub(crate) fn layout(message: impl Into<String>) -> Self {
        Cause::Layout(message.into()).into()
    }

    pub(crate) fn value(message: impl Into<String>) -> Self {
        Cause::Value(message.into()).into()
    }

    /// Names the place, unless one is named already.
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.place.get_or_insert(place);
        self
    }

    pub(crate) fn at_line(self, line: usize) -> Self {
        self.at(Place::Line(line))
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.file.get_or_insert_with(|| path.to_owned());
        self
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { file: None, place: None, cause }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Cause::Io(error).into()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Row(row) => write!(formatter, "row {row} (from 0)"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.place) {
            (Some(file), Some(place)) => write!(formatter, "{}, {place}: ", file.display())?,
            (Some(file), None) => write!(formatter, "{}: ", file.display())?,
            (None, Some(place)) => write!(formatter, "{place}: ")?,
            (None, None) => {}
        }
        self.cause.fmt(formatter)
    }
}

/// Text from a file, quoted and cut short for a message.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown = text.chars().take(LONGEST);
    let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
    let more = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// Names from a file as a list for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MOST).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
