//! Numbers from bytes, never past their end.

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// A number from text, at the precision that its binary form would have.
    pub fn round(self, number: f64) -> f64 {
        if self == Self::F32 { f64::from(number as f32) } else { number }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Endian {
    Little,
    Big,
}

#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub rest: &'a [u8],
    pub endian: Endian,
}

#[cold]
pub(super) fn cut_short() -> Error {
    Error::format("the file is cut short: it holds less than its header says")
}

impl Bytes<'_> {
    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.rest = self.rest.get(count..).ok_or_else(cut_short)?;
        Ok(())
    }

    /// The next bytes, least significant first.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        if matches!(self.endian, Endian::Big) {
            bytes.reverse();
        }
        Ok(bytes)
    }

    #[inline(always)]
    pub fn number(&mut self, scalar: Scalar) -> Result<f64> {
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.take()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    /// A 32-bit count.
    pub fn count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.take()?) as usize)
    }

    pub fn triple(&mut self, scalar: Scalar) -> Result<[f64; 3]> {
        Ok([self.number(scalar)?, self.number(scalar)?, self.number(scalar)?])
    }

    pub fn numbers(&mut self, scalar: Scalar, count: usize) -> Result<Vec<f64>> {
        if count > self.rest.len() / scalar.size() {
            return Err(cut_short());
        }
        (0..count).map(|_| self.number(scalar)).collect()
    }
}
