//! An entry of `backend-config` or `var-file`, in which `{root}` and `{name}` stand for the root.

use serde::Serialize;

use super::error::ProjectFault;

#[derive(Serialize)]
pub(super) struct Template(Vec<Part>);

#[derive(Serialize)]
enum Part {
    Text(String),
    Root,
    Name,
}

impl Template {
    /// Another word in braces is refused, since every root would get the same value from it. All other braces are
    /// text, as a setting may be an HCL object.
    pub fn parse(text: &str) -> Result<Self, ProjectFault> {
        if text.is_empty() {
            return Err(ProjectFault::EmptyEntry);
        }
        let is_word = |word: &str| {
            let is_letter = |byte: u8| byte.is_ascii_alphabetic() || b"_-".contains(&byte);
            !word.is_empty() && word.bytes().all(is_letter)
        };
        let mut pieces = text.split('{');
        let mut literal = pieces.next().unwrap_or_default().to_owned();
        let mut parts = Vec::new();
        for piece in pieces {
            let (part, rest) = match piece.split_once('}') {
                Some(("root", rest)) if !literal.ends_with('$') => (Part::Root, rest),
                Some(("name", rest)) if !literal.ends_with('$') => (Part::Name, rest),
                Some((word, _)) if is_word(word.trim()) => return Err(ProjectFault::Placeholder),
                _ => {
                    literal.push('{');
                    literal.push_str(piece);
                    continue;
                }
            };
            parts.extend([Part::Text(literal), part]);
            literal = rest.to_owned();
        }
        parts.push(Part::Text(literal));
        Ok(Self(parts))
    }

    /// `root` is the root's path from the project file's folder.
    pub fn expand(&self, root: &str) -> String {
        let texts = self.0.iter().map(|part| match part {
            Part::Text(text) => text.as_str(),
            Part::Root => root,
            Part::Name => root.rsplit('/').next().unwrap_or(root),
        });
        texts.collect()
    }
}
