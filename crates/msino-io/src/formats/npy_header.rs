//! The header of an npy file: a Python dictionary with the type, the order and the shape.

use super::binary::{Endian, Scalar};
use crate::error::quoted;
use crate::limits::{check_columns, check_count};
use crate::{Error, Result};

pub(super) struct Header {
    /// One without a name, or the fields of a structured array.
    pub fields: Vec<Field>,
    pub is_column_major: bool,
    pub shape: Vec<usize>,
}

pub(super) struct Field {
    pub name: Option<String>,
    pub scalar: Scalar,
    pub endian: Endian,
}

fn damaged() -> Error {
    Error::format("the npy header is damaged")
}

impl Header {
    pub fn parse(text: &str) -> Result<Self> {
        let after = |key: &str| {
            let starts = [format!("'{key}':"), format!("\"{key}\":")];
            let rest = starts.iter().find_map(|start| text.split_once(start.as_str()));
            rest.map(|(_, rest)| rest.trim_start()).ok_or_else(damaged)
        };
        let (sizes, _) =
            after("shape")?.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(damaged)?;
        let sizes =
            sizes.split(',').map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
        let shape = sizes.map(|size| check_count(size.parse().map_err(|_| damaged())?, "rows or columns"));
        Ok(Self {
            shape: shape.collect::<Result<_>>()?,
            fields: fields(after("descr")?)?,
            is_column_major: after("fortran_order")?.starts_with("True"),
        })
    }
}

/// The text between the quotes that `text` starts with, and what follows them.
fn string(text: &str) -> Result<(&str, &str)> {
    let text = text.trim_start_matches([' ', ',']);
    let quote = text.chars().next().filter(|quote| matches!(quote, '\'' | '"'));
    quote.and_then(|quote| text[1..].split_once(quote)).ok_or_else(nested)
}

fn nested() -> Error {
    Error::format("the array's type is damaged or nested; save plain numbers, or fields of one number each")
}

/// Reads `'<f4'` or `[('lat', '<f8'), ('u', '<f4')]`.
fn fields(text: &str) -> Result<Vec<Field>> {
    let Some(mut rest) = text.strip_prefix('[') else {
        return Ok(vec![field(None, string(text)?.0)?]);
    };
    let mut fields = Vec::new();
    while let Some(tuple) = rest.trim_start_matches([' ', ',']).strip_prefix('(') {
        let (name, after_name) = string(tuple)?;
        let (code, after_code) = string(after_name)?;
        rest = after_code.trim_start().strip_prefix(')').ok_or_else(nested)?;
        fields.push(field(Some(name), code)?);
        check_columns(fields.len())?;
    }
    if fields.is_empty() { Err(damaged()) } else { Ok(fields) }
}

fn field(name: Option<&str>, code: &str) -> Result<Field> {
    let scalar = match code.trim_start_matches(['<', '>', '|', '=']) {
        "i1" => Scalar::I8,
        "u1" | "b1" => Scalar::U8,
        "i2" => Scalar::I16,
        "u2" => Scalar::U16,
        "i4" => Scalar::I32,
        "u4" => Scalar::U32,
        "i8" => Scalar::I64,
        "u8" => Scalar::U64,
        "f4" => Scalar::F32,
        "f8" => Scalar::F64,
        _ => {
            let message =
                format!("the type {} is not read; save float32, float64, integers or booleans", quoted(code));
            return Err(Error::format(message));
        }
    };
    let endian = if code.starts_with('>') { Endian::Big } else { Endian::Little };
    Ok(Field { name: name.map(str::to_owned), scalar, endian })
}
