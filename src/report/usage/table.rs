//! Rows in aligned columns.

use crate::model::redact;

/// A longer cell pushes the rest of its own row aside, and widens no other.
const WIDEST_COLUMN: usize = 40;

#[derive(Default)]
pub(super) struct Table(Vec<Vec<String>>);

impl Table {
    pub fn row(&mut self, cells: &[&str]) {
        let used = cells.iter().rposition(|cell| !cell.is_empty());
        let cells = cells.iter().take(used.map_or(0, |last| last + 1));
        let one_line = |cell: &&str| redact::printable(cell).replace('\n', " ");
        self.0.push(cells.map(one_line).collect());
    }

    /// A row's last cell takes no part in the widths, so a heading is a row of one cell.
    pub fn render(&self) -> String {
        let mut widths: Vec<usize> = Vec::new();
        for (_, padded) in self.0.iter().filter_map(|row| row.split_last()) {
            widths.resize(widths.len().max(padded.len()), 0);
            for (width, cell) in widths.iter_mut().zip(padded) {
                let length = cell.chars().count();
                if length <= WIDEST_COLUMN {
                    *width = length.max(*width);
                }
            }
        }
        let mut text = String::new();
        for row in &self.0 {
            if let Some((last, padded)) = row.split_last() {
                let mut line = String::new();
                let mut end = 0;
                for (cell, width) in padded.iter().zip(&widths) {
                    end += width;
                    line = format!("{:<end$}  ", line + cell);
                    end += "  ".len();
                }
                text += &(line + last);
            }
            text.push('\n');
        }
        text
    }
}
