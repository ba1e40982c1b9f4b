//! A table as one NumPy matrix.

use std::io::{self, Write};

use super::Named;
use crate::formats::npy::MAGIC;

/// The format starts its data at a multiple of this many bytes.
const ALIGNMENT: usize = 64;

pub(super) fn write(out: &mut dyn Write, columns: &[Named]) -> io::Result<()> {
    let (rows, width) = (columns[0].1.len(), columns.len());
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({rows}, {width})}}");
    // The version and the header's length take four bytes, and a line break ends it.
    let before = MAGIC.len() + 4;
    let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    out.write_all(&[MAGIC, &[1, 0], &(length as u16).to_le_bytes()].concat())?;
    writeln!(out, "{header:<0$}", length - 1)?;
    (0..rows).try_for_each(|row| {
        columns.iter().try_for_each(|(_, numbers)| out.write_all(&numbers[row].to_le_bytes()))
    })
}
