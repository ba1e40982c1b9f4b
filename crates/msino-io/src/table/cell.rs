//! What one cell holds, and what a column's cells say about its decimal mark.

use crate::error::quoted;

/// How spreadsheets, R, pandas and databases write a missing number.
const MISSING: [&str; 7] = ["na", "n/a", "#n/a", "<na>", "null", "none", "missing"];

const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut exponent) = ([1; 20], 1);
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

#[derive(Clone, Copy)]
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
}

/// Reads the leading sign, digits and decimal mark, and says how many bytes they take.
///
/// There is a cell only if the digits fit in 64 bits.
#[inline]
pub(super) fn short_number(bytes: &[u8], allow_comma: bool) -> (Option<Cell>, usize) {
    let negative = bytes.first() == Some(&b'-');
    let (mut end, mut digits) = (usize::from(negative), 0u64);
    let mut read_digits = |end: &mut usize| {
        let start = *end;
        while let Some(eight) = bytes[*end..].first_chunk().and_then(eight_digits) {
            digits = digits.wrapping_mul(100_000_000).wrapping_add(eight);
            *end += 8;
        }
        while let Some(digit @ 0..10) = bytes.get(*end).map(|byte| byte.wrapping_sub(b'0')) {
            digits = digits.wrapping_mul(10).wrapping_add(digit.into());
            *end += 1;
        }
        *end - start
    };
    let whole = read_digits(&mut end);
    let comma = allow_comma && bytes.get(end) == Some(&b',');
    let mut decimals = 0;
    if comma || bytes.get(end) == Some(&b'.') {
        end += 1;
        decimals = read_digits(&mut end);
    }
    let cell = (1..POWERS_OF_TEN.len()).contains(&(whole + decimals)).then(|| {
        let size = quotient(digits, POWERS_OF_TEN[decimals]);
        let number = f64::from_bits(size.to_bits() | u64::from(negative) << 63);
        if comma { Cell::DecimalComma(number) } else { Cell::Number(number) }
    });
    (cell, end)
}

/// The `f64` nearest to `digits / power`.
#[inline]
fn quotient(digits: u64, power: u64) -> f64 {
    // Few digits and any power of ten here are exact as `f64`, so one division rounds correctly.
    if digits < POWERS_OF_TEN[14] {
        return digits as i64 as f64 / power as f64;
    }
    // An integer quotient of over 60 bits, made odd if it is inexact, rounds as the true one does.
    let (up, down) = (digits.leading_zeros(), power.leading_zeros());
    let (dividend, divisor) = (u128::from(digits << up) << 62, power << down);
    let whole = (dividend / u128::from(divisor)) as u64;
    let is_inexact = whole.wrapping_mul(divisor) != dividend as u64;
    let scale = f64::from_bits(u64::from(1023 + down - up - 62) << 52);
    (whole | u64::from(is_inexact)) as i64 as f64 * scale
}

/// The value of eight bytes if all are digits, worked out in one register.
#[inline]
fn eight_digits(bytes: &[u8; 8]) -> Option<u64> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let ones = u64::from_le_bytes(*bytes) ^ each(b'0');
    if (ones | ones.wrapping_add(each(6))) & each(0xf0) != 0 {
        return None;
    }
    // Each step joins neighbours, of which the lower one is the more significant.
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff_ffff) * 10_000 + (fours >> 32))
}

/// A column's use of one mark, point or comma.
#[derive(Clone, Default)]
pub(super) struct Mark {
    /// The row and text of the first number that has the mark.
    pub first: Option<(usize, String)>,
    /// Whether in some number the mark can only be a decimal mark.
    pub certain: bool,
    /// Whether some number lacks the mark, as `987` does beside `1.004`. Not kept up once it is certain.
    pub lacking: bool,
}

impl Mark {
    #[inline]
    pub fn observe(&mut self, mark: char, row: usize, text: &str) {
        if self.certain {
            return;
        }
        let Some((whole, fraction)) = text.split_once(mark) else {
            self.lacking |= text.as_bytes().last().is_some_and(u8::is_ascii_digit);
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
        self.lacking |= later.lacking;
    }

    /// The fault of a column where this mark may separate thousands.
    pub fn doubt(&self) -> Option<(usize, String)> {
        let (row, text) = self.first.as_ref().filter(|_| !self.certain)?;
        let advice = "save the file with decimal points and no thousands separators";
        Some((*row, format!("{} may have decimals or thousands; {advice}", quoted(text))))
    }
}
