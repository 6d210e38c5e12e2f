//! Errors and warnings: a fixed summary, a place, the particulars and a way forward.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::redact;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
}

/// All text is masked on the way in, so a diagnostic is safe to print and to store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: Cow<'static, str>,
    pub place: Option<Box<Place>>,
    pub detail: String,
    pub hint: Option<String>,
    /// Stands for `detail` where that differs between diagnostics of one cause. It is never shown or stored.
    #[serde(skip)]
    cause: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// Relative to the root.
    pub file: String,
    /// Counted from 1; 0 stands for the whole file.
    pub line: usize,
    pub snippet: Option<Snippet>,
}

/// One line of source, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    pub start: usize,
    pub end: usize,
}

/// A typed error that can be put into words. Code decides by the error's type, never by those words.
pub trait Diagnose: std::error::Error + 'static {
    fn diagnostic(&self) -> Diagnostic;
}

impl<E: Diagnose> From<E> for Diagnostic {
    fn from(error: E) -> Self {
        error.diagnostic()
    }
}

impl Diagnostic {
    pub fn error(summary: &'static str, detail: impl fmt::Display) -> Self {
        let detail = redact::clean(&detail.to_string());
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            place: None,
            detail,
            hint: None,
            cause: None,
        }
    }

    pub fn warning(summary: &'static str, detail: impl fmt::Display) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(summary, detail)
        }
    }

    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.hint = Some(redact::clean(&hint.to_string()));
        self
    }

    /// Sets the place, unless a closer one is already known.
    pub fn at(mut self, place: Place) -> Self {
        self.place.get_or_insert_with(|| Box::new(place));
        self
    }

    /// Re-bases a place that is relative to `folder`.
    pub fn within(mut self, folder: &str) -> Self {
        if let Some(place) = &mut self.place {
            place.file = super::slash_path::join(folder, &place.file);
        }
        self
    }

    /// Says what was being done, for an error that many roots may share.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        let subject = redact::clean(&subject.to_string());
        Self {
            detail: format!("{subject}: {}", self.detail),
            cause: self.cause.map(|cause| format!("{subject}: {cause}").into()),
            ..self
        }
    }

    /// Sets what tells this cause from others, for a detail that also names a call or a path from the root.
    pub fn caused_by(mut self, cause: impl fmt::Display) -> Self {
        self.cause = Some(redact::clean(&cause.to_string()).into());
        self
    }

    /// Diagnostics with the same summary and the same text here have one cause, wherever they were met.
    pub fn cause(&self) -> &str {
        self.cause.as_deref().unwrap_or(&self.detail)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.summary, self.detail)
    }
}

impl std::error::Error for Diagnostic {}

impl Snippet {
    /// The line on which `span` starts, which must lie in `source`. `None` if that line may hold a secret.
    fn of(source: &[u8], span: Range<usize>) -> Option<Self> {
        /// Bytes kept on each side of the start, for generated files that are one long line.
        const REACH: usize = 120;
        let text =
            |range: Range<usize>| redact::printable(&String::from_utf8_lossy(&source[range]));
        let start = span.start;
        let line_start = memchr::memrchr(b'\n', &source[..start]).map_or(0, |at| at + 1);
        let line_end = memchr::memchr2(b'\r', b'\n', &source[start..])
            .map_or(source.len(), |length| start + length);
        if redact::may_hold_secret(&text(line_start..line_end)) {
            return None;
        }
        let shown = line_start.max(start.saturating_sub(REACH))..line_end.min(start + REACH);
        let end = span.end.clamp(start, shown.end);
        let before = text(shown.start..start);
        let marked = text(start..end);
        Some(Self {
            start: before.len(),
            end: before.len() + marked.len(),
            text: before + &marked + &text(end..shown.end),
        })
    }
}

impl Place {
    pub fn file(file: &str) -> Self {
        Self {
            file: redact::printable(file),
            line: 0,
            snippet: None,
        }
    }

    /// The line of `source` on which `span` starts, with its text.
    pub fn span(file: &str, source: &[u8], span: Range<usize>) -> Self {
        let start = span.start.min(source.len());
        Self {
            line: 1 + memchr::memchr_iter(b'\n', &source[..start]).count(),
            snippet: Snippet::of(source, start..span.end),
            ..Self::file(file)
        }
    }

    /// For files that are likely to hold secrets.
    pub fn without_snippet(self) -> Self {
        Self {
            snippet: None,
            ..self
        }
    }
}
