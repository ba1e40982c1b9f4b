//! Finds columns by name, and remembers the role that each was given.

use crate::error::{listed, quoted};
use crate::{Error, Result, Table};

pub(crate) struct Finder<'a> {
    pub table: &'a Table,
    roles: Vec<Option<String>>,
}

impl<'a> Finder<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, roles: vec![None; table.names.len()] }
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.table.names[column]
    }

    /// The columns that have no role yet.
    pub fn free(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column].is_none()).collect()
    }

    /// The free column with this name: as spelt, or else in any letter case.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let mut matches = self.free();
        matches.retain(|&column| self.name(column).eq_ignore_ascii_case(name));
        if let Some(&exact) = matches.iter().find(|&&column| self.name(column) == name) {
            return Ok(Some(exact));
        }
        if matches.len() > 1 {
            let names = listed(matches.iter().map(|&column| self.name(column)));
            return Err(Error::layout(format!("{} could be any of {names}", quoted(name))));
        }
        Ok(matches.pop())
    }

    /// The columns with these names, if all are there.
    pub fn find_all(&self, names: &[impl AsRef<str>]) -> Result<Option<Vec<usize>>> {
        names.iter().map(|name| self.find(name.as_ref())).collect()
    }

    /// The column with this name, which `purpose` needs.
    pub fn require(&self, name: &str, purpose: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| self.lacking(&format!("{purpose} needs the column {}", quoted(name))))
    }

    /// An error that says what is needed and what is there.
    pub fn lacking(&self, need: &str) -> Error {
        Error::layout(format!("{need}; the columns are {}", listed(&self.table.names)))
    }

    /// Gives a column a role, or a further one.
    pub fn assign(&mut self, column: usize, role: impl Into<String>) {
        let role = role.into();
        self.roles[column] = Some(match self.roles[column].take() {
            Some(first) if first != role => format!("{first} and {role}"),
            _ => role,
        });
    }

    /// Gives a column its role and returns its numbers.
    pub fn take(&mut self, column: usize, role: impl Into<String>) -> Result<&'a [f64]> {
        self.assign(column, role);
        self.table.numbers(column)
    }

    /// A line for each role, naming its columns.
    pub fn report(&self) -> Vec<String> {
        let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
        for (role, name) in self.roles.iter().zip(&self.table.names) {
            let role = role.as_deref().unwrap_or("ignored");
            match groups.iter_mut().find(|(other, _)| *other == role) {
                Some((_, names)) => names.push(name),
                None => groups.push((role, vec![name])),
            }
        }
        groups.iter().map(|(role, names)| format!("{}: {role}", names.join(", "))).collect()
    }
}
