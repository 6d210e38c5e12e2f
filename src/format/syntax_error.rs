//! Why bytes are not HCL or JSON.

use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::limits;

/// A fault, and the byte at which it was found.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault}")]
pub struct SyntaxError {
    pub offset: usize,
    pub fault: SyntaxFault,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SyntaxFault {
    #[error("Expected {expected}, but found {found}.")]
    Unexpected { expected: String, found: Found },
    /// The parser's sentence for a rule of the grammar that the text breaks.
    #[error("{0}")]
    Malformed(&'static str),
    #[error("This is past the limit of {}.", limits::NESTING)]
    TooDeep,
    #[error("The argument {0:?} is set twice.")]
    RepeatedArgument(String),
    #[error("This heredoc needs a line that holds only {marker} and ends with a line break.")]
    OpenHeredoc { marker: String },
    #[error("This is not valid JSON: {0}.")]
    InvalidJson(String),
    #[error("The top level must be an object or an array of objects.")]
    JsonTopLevel,
    #[error(
        "The value of {0:?}, and of each of its labels, must be an object or an array of objects."
    )]
    JsonBlock(String),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Found {
    #[error("the end of the file")]
    EndOfFile,
    #[error("the end of the line")]
    EndOfLine,
    #[error("a carriage return without a line feed")]
    CarriageReturn,
    #[error("{0:?}")]
    Character(char),
    #[error("a byte that is not UTF-8")]
    InvalidByte,
}

/// A syntax error with its place in a file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault}")]
pub struct InvalidFile {
    fault: SyntaxFault,
    place: Box<Place>,
    is_utf16: bool,
}

impl SyntaxError {
    pub fn malformed(offset: usize, rule: &'static str) -> Self {
        Self {
            offset,
            fault: SyntaxFault::Malformed(rule),
        }
    }

    pub fn in_file(self, name: &str, source: &[u8]) -> InvalidFile {
        InvalidFile {
            fault: self.fault,
            place: Box::new(Place::span(name, source, self.offset..self.offset + 1)),
            is_utf16: matches!(source, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, ..]),
        }
    }
}

impl InvalidFile {
    /// For files that are likely to hold secrets.
    pub fn without_snippet(mut self) -> Self {
        self.place.snippet = None;
        self
    }
}

impl Diagnose for InvalidFile {
    fn diagnostic(&self) -> Diagnostic {
        let hint = if self.is_utf16 {
            "the file seems to be UTF-16; save it as UTF-8"
        } else {
            "correct the syntax there"
        };
        // The words alone fit many mistakes.
        let line = self
            .place
            .snippet
            .as_ref()
            .map(|snippet| snippet.text.trim());
        Diagnostic::error("Invalid syntax", self)
            .caused_by(format_args!("{self} {}", line.unwrap_or(&self.place.file)))
            .at((*self.place).clone())
            .hint(hint)
    }
}
