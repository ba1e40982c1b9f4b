//! Delimited text to columns, a block of lines to each thread.

use rayon::prelude::*;

use super::Table;
use super::block::{Block, Hash, Stop, text_code};
use super::decimal_mark::DecimalMark;
use super::header::{self, Header};
use crate::error::quoted;
use crate::limits::check_columns;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 1 << 18;
/// Blocks are parsed this many to a thread at a time, which bounds the memory held twice.
const BLOCKS_PER_THREAD: usize = 8;
/// How spreadsheets label a last row that sums up the others.
const SUMMARIES: [&str; 7] = ["Total", "total", "TOTAL", "Grand Total", "Sum", "Mean", "Average"];

pub(crate) fn parse(text: &str) -> Result<Table> {
    parse_under(header::find(text)?, text)
}

/// A table that starts with numbers, if this is one. Its columns are `u1`, `u2`, ...
pub(crate) fn parse_headless(text: &str) -> Option<Result<Table>> {
    header::invent(text).map(|header| parse_under(header, text))
}

fn parse_under(header: Header, text: &str) -> Result<Table> {
    check_columns(header.names.len())?;
    let no_rows = || Error::format("there are no rows under the header").at_line(header.line);
    let (start, first_line) = header.body.ok_or_else(no_rows)?;
    let body = &text[start..];
    let parse_body = |hash| {
        let parsed = match parse_blocks(&split(body), &header, first_line, hash) {
            // A block may have ended at a line break between quotes.
            Err(Stop { unclosed: true, .. }) => parse_blocks(&[body], &header, first_line, hash),
            parsed => parsed,
        };
        parsed.map_err(|stop| Error::format(stop.why).at_line(stop.line))
    };
    let mut whole = parse_body(Hash::Comment)?;
    if meaning_of_hash(&whole)? == Hash::Data {
        whole = parse_body(Hash::Data)?;
    }
    if whole.lines.is_empty() {
        return Err(no_rows());
    }
    check_summary(&whole)?;
    assemble(header, whole)
}

/// Judges by the first column of the rows that start with no `#`.
fn meaning_of_hash(others: &Block) -> Result<Hash> {
    let (first, commented) = (&others.drafts[0].column, others.commented);
    if commented > 0 && !first.has_text && first.numbers.iter().all(|number| number.is_nan()) {
        return Ok(Hash::Data);
    }
    if first.has_text && commented > others.lines.len() {
        return Err(Error::format(format!(
            "{commented} rows start with `#` and {} do not, so they could be comments or data; \
             remove them, or quote their first cells",
            others.lines.len()
        )));
    }
    Ok(Hash::Comment)
}

/// Blocks of whole lines.
fn split(mut text: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    while !text.is_empty() {
        let least = text.floor_char_boundary(BLOCK_BYTES);
        let end = text[least..].find('\n').map_or(text.len(), |end| least + end + 1);
        blocks.push(&text[..end]);
        text = &text[end..];
    }
    blocks
}

fn parse_blocks(
    texts: &[&str],
    header: &Header,
    first_line: usize,
    hash: Hash,
) -> std::result::Result<Block, Stop> {
    let width = header.names.len();
    let mut whole = Block::new(width, first_line);
    for round in texts.chunks(BLOCKS_PER_THREAD * rayon::current_num_threads()) {
        let blocks = round.par_iter().map(|text| Block::parse(text, header.delimiter, width, hash));
        for block in blocks.collect::<Vec<_>>() {
            if let (Ok(first), true) = (&block, whole.lines.capacity() == 0) {
                whole.expect_rows(first.lines.len() * (texts.len() + texts.len() / 16));
            }
            whole.append(block.map_err(|stop| Stop { line: stop.line + whole.next_line, ..stop })?);
        }
    }
    Ok(whole)
}

fn check_summary(block: &Block) -> Result<()> {
    let last = block.lines.len() - 1;
    let ends_with = |word: &&str| {
        block.drafts.iter().any(|draft| draft.column.numbers[last].to_bits() == text_code(word).to_bits())
    };
    match SUMMARIES.into_iter().find(ends_with) {
        Some(word) if last > 0 => {
            let message = format!("the last row is labelled `{word}`, so it is no sample; remove it");
            Err(Error::format(message).at_line(block.lines[last] as usize))
        }
        _ => Ok(()),
    }
}

fn assemble(header: Header, mut block: Block) -> Result<Table> {
    let mut table = Table { lines: block.lines, ..Table::default() };
    if header.titled {
        table.notes.push(format!("skipped the lines above the header on line {}", header.line));
    }
    if let Some(line) = header.units_line {
        table.notes.push(format!("skipped line {line}, which holds no numbers"));
    }
    if block.commented > 0 {
        table.notes.push(format!("skipped {} rows that are commented out with `#`", block.commented));
    }
    let mark = DecimalMark::of(&header, &mut block.drafts);
    if mark.is_comma {
        table.notes.push("read commas in numbers as decimal marks".to_owned());
    }
    for (index, (name, draft)) in header.names.into_iter().zip(block.drafts).enumerate() {
        let doubt = mark.doubt(&draft);
        let mut column = draft.column;
        column.fault = column.fault.or(doubt);
        column.unnamed = name.is_empty() || name.starts_with("Unnamed: ");
        let name = if name.is_empty() { format!("column {}", index + 1) } else { name };
        if table.names.contains(&name) {
            let message = format!("two columns are named {}", quoted(&name));
            return Err(Error::layout(message).at_line(header.line));
        }
        table.push(name, column);
    }
    Ok(table)
}
