//! ASCII armor as people paste it into a registry's form, which the OpenPGP crate refuses.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, general_purpose};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    general_purpose::NO_PAD.with_decode_allow_trailing_bits(true),
);

/// The packets of the first block. As in the engines, the headers and the checksum are not read.
pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let body = text
        .lines()
        .map(str::trim)
        .skip_while(|line| !line.starts_with("-----BEGIN "))
        .skip_while(|line| !line.is_empty());
    // The padding, the checksum or the END line comes after the data.
    let encoded: String = body
        .flat_map(str::chars)
        .filter(|character| !character.is_whitespace())
        .take_while(|character| !['=', '-'].contains(character))
        .collect();
    let packets = BASE64.decode(encoded).ok()?;
    (!packets.is_empty()).then_some(packets)
}
