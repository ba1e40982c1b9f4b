//! What one cell holds, and what a column's cells say about its decimal mark.

use crate::error::quoted;

/// How spreadsheets, R, pandas and databases write a missing number.
const MISSING: [&str; 7] = ["na", "n/a", "#n/a", "<na>", "null", "none", "missing"];

pub(super) enum Cell {
    Missing,
    /// A number as programs write it, with a decimal point if any.
    Number(f64),
    DecimalComma(f64),
    Text,
}

impl Cell {
    #[inline]
    pub fn read(text: &str) -> Self {
        match text.parse() {
            Ok(number) => Self::Number(number),
            Err(_) => Self::read_unusual(text),
        }
    }

    fn read_unusual(text: &str) -> Self {
        if text.is_empty() || MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Self::Missing;
        }
        if !text.contains([',', '\u{2212}']) {
            return Self::Text;
        }
        let plain = text.chars().map(|character| match character {
            ',' => '.',
            '\u{2212}' => '-',
            other => other,
        });
        match plain.collect::<String>().parse() {
            Ok(number) if text.contains(',') => Self::DecimalComma(number),
            Ok(number) => Self::Number(number),
            Err(_) => Self::Text,
        }
    }

    pub fn is_number(text: &str) -> bool {
        matches!(Self::read(text), Self::Number(_) | Self::DecimalComma(_))
    }
}

/// A column's use of one mark, point or comma.
#[derive(Clone, Default)]
pub(super) struct Mark {
    /// The row and text of the first number that has the mark.
    pub first: Option<(usize, String)>,
    /// Whether in some number the mark can only be a decimal mark.
    pub certain: bool,
}

impl Mark {
    #[inline]
    pub fn observe(&mut self, mark: char, row: usize, text: &str) {
        if self.certain {
            return;
        }
        let Some((whole, fraction)) = text.split_once(mark) else {
            return;
        };
        self.first.get_or_insert_with(|| (row, text.to_owned()));
        let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
        let could_group_thousands = (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
        self.certain = !could_group_thousands;
    }

    /// Takes in what later rows, which start at row `offset`, have shown.
    pub fn merge(&mut self, later: Self, offset: usize) {
        let first = later.first.map(|(row, text)| (row + offset, text));
        self.first = self.first.take().or(first);
        self.certain |= later.certain;
    }

    /// The fault of a column where this mark may separate thousands.
    pub fn doubt(&self) -> Option<(usize, String)> {
        let (row, text) = self.first.as_ref().filter(|_| !self.certain)?;
        let advice = "save the file with decimal points and no thousands separators";
        Some((
            *row,
            format!("{} may have decimals or thousands; {advice}", quoted(text)),
        ))
    }
}
