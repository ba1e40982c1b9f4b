//! One HTML page that needs no other file, script or network.

use std::io;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use crate::{
    Figure, Panel,
    panel::{Mark, WIDTH},
    svg,
};

/// What all of a page's pictures may take, before Base64 adds a third.
const PICTURE_BYTES: usize = 6_500_000;

/// A report. Every text in it is escaped.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The heading.
    pub title: String,
    /// Short facts under the heading.
    pub facts: Vec<String>,
    /// Something that a reader must not miss.
    pub notice: Option<String>,
    /// The result, in a sentence.
    pub verdict: String,
    /// The numbers behind the verdict, the main one first.
    pub cards: Vec<Card>,
    /// The rest of the page.
    pub sections: Vec<Section>,
}

/// A large number with its name.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// The words above it.
    pub label: String,
    /// The number.
    pub number: String,
    /// The words under it.
    pub note: String,
    /// The length of its bar, from 0 to 1.
    pub bar: Option<f64>,
}

/// Paragraphs, then figures, then tables.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The heading, if it is not empty.
    pub title: String,
    /// The paragraphs.
    pub paragraphs: Vec<String>,
    /// The figures.
    pub figures: Vec<Figure>,
    /// The tables.
    pub tables: Vec<Table>,
}

/// Cells under a row of headings.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The words under it.
    pub caption: String,
    /// The columns' names.
    pub headings: Vec<String>,
    /// Each row's cells.
    pub rows: Vec<Vec<String>>,
    /// The index of a row to emphasise.
    pub marked: Option<usize>,
}

impl Page {
    /// The page's text. Where its maps and views would pass 9 MB, the largest lose resolution.
    pub fn html(&self) -> io::Result<String> {
        let panels =
            self.sections.iter().flat_map(|section| &section.figures).flat_map(|figure| &figure.panels);
        let pictures =
            panels.filter(|panel| panel.marks.iter().any(|mark| matches!(mark, Mark::Picture(..))));
        let bytes = PICTURE_BYTES / pictures.count().max(1);
        let sections: Vec<Markup> =
            self.sections.par_iter().map(|each| section(each, bytes)).collect::<io::Result<_>>()?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header {
                        h1 { (self.title) }
                        ul.facts { @for fact in &self.facts { li { (fact) } } }
                        @if let Some(notice) = &self.notice { p.notice { (notice) } }
                        p.verdict { (self.verdict) }
                        div.cards { @for each in &self.cards { (card(each)) } }
                    }
                    main { @for section in sections { (section) } }
                }
            }
        };
        Ok(page.into_string())
    }
}

fn card(card: &Card) -> Markup {
    html! {
        div.card {
            div.label { (card.label) }
            div.number { (card.number) }
            @if let Some(share) = card.bar.filter(|share| share.is_finite()) {
                div.bar { div style=(format!("width:{:.1}%", 100.0 * share.clamp(0.0, 1.0))) {} }
            }
            div.note { (card.note) }
        }
    }
}

fn section(section: &Section, bytes: usize) -> io::Result<Markup> {
    let draw =
        |panel: &Panel| Ok(svg::element([WIDTH, panel.height], &panel.title, svg::marks(panel, bytes)?));
    Ok(html! {
        section {
            @if !section.title.is_empty() { h2 { (section.title) } }
            @for paragraph in &section.paragraphs { p { (paragraph) } }
            @for figure in &section.figures {
                figure {
                    div.panels {
                        @for panel in figure.panels.par_iter().map(draw).collect::<io::Result<Vec<_>>>()? { (panel) }
                    }
                    figcaption { (figure.caption) }
                }
            }
            @for each in &section.tables { (table(each)) }
        }
    })
}

fn table(table: &Table) -> Markup {
    html! {
        figure {
            div.scroll {
                table {
                    thead { tr { @for heading in &table.headings { th { (heading) } } } }
                    tbody {
                        @for (index, row) in table.rows.iter().enumerate() {
                            tr.marked[table.marked == Some(index)] { @for cell in row { td { (cell) } } }
                        }
                    }
                }
            }
            figcaption { (table.caption) }
        }
    }
}
