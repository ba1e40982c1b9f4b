//! Decides whether a file's points and commas are decimal marks or may separate thousands.

use super::block::Draft;
use super::header::Header;
use crate::columns::{LATITUDE, LONGITUDE};
use crate::error::quoted;

pub(super) struct DecimalMark {
    delimiter: u8,
    pub is_comma: bool,
    /// Whether some number can only have a decimal point.
    has_sure_point: bool,
}

impl DecimalMark {
    pub fn of(header: &Header, drafts: &mut [Draft]) -> Self {
        // No angle has thousands.
        for (name, draft) in header.names.iter().zip(&mut *drafts) {
            if LATITUDE.iter().chain(&LONGITUDE).any(|angle| name.eq_ignore_ascii_case(angle)) {
                for mark in [&mut draft.point, &mut draft.comma] {
                    mark.certain |= mark.first.is_some();
                }
            }
        }
        let numeric = || drafts.iter().filter(|draft| !draft.column.has_text);
        let has_commas = |draft: &Draft| draft.comma.first.is_some();
        // Spreadsheets separate by semicolons where the comma is the decimal mark.
        let continental = header.delimiter == b';'
            && numeric()
                .all(|draft| draft.point.first.is_none() && !(has_commas(draft) && draft.point.lacking));
        Self {
            delimiter: header.delimiter,
            is_comma: numeric().any(|draft| draft.comma.certain || continental && has_commas(draft)),
            has_sure_point: numeric().any(|draft| draft.point.certain),
        }
    }

    /// The first row of a column whose number cannot be trusted, and why.
    pub fn doubt(&self, draft: &Draft) -> Option<(usize, String)> {
        if let (Some(point), Some(comma)) = (&draft.point.first, &draft.comma.first) {
            let (both, row) = ([quoted(&point.1), quoted(&comma.1)], point.0.max(comma.0));
            return Some((row, format!("{} mix points and commas", both.join(" and "))));
        }
        let points_may_group = match self.delimiter {
            b';' => true,
            b'\t' | b'|' => draft.point.lacking,
            _ => false,
        };
        let point = draft.point.doubt().filter(|_| self.is_comma || points_may_group && !self.has_sure_point);
        point.or_else(|| draft.comma.doubt().filter(|_| !self.is_comma))
    }
}
