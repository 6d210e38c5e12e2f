//! A throwaway OpenPGP key that signs checksum files.

use std::io;

use pgp::composed::{
    ArmorOptions, DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedPublicKey,
    SignedSecretKey,
};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::{KeyDetails, Password};

pub struct Key(SignedSecretKey);

impl Key {
    /// Legacy Ed25519 takes no time to generate, and Terraform's OpenPGP library reads it.
    pub fn generate() -> io::Result<Key> {
        let parameters = SecretKeyParamsBuilder::default()
            .key_type(KeyType::Ed25519Legacy)
            .can_certify(true)
            .can_sign(true)
            .primary_user_id("tfinit sample registry".to_owned())
            .build()
            .map_err(io::Error::other)?;
        parameters
            .generate(rand::thread_rng())
            .map(Key)
            .map_err(io::Error::other)
    }

    pub fn id(&self) -> String {
        hex::encode_upper(self.0.legacy_key_id())
    }

    pub fn public_armor(&self) -> io::Result<String> {
        SignedPublicKey::from(self.0.clone())
            .to_armored_string(ArmorOptions::default())
            .map_err(io::Error::other)
    }

    /// A detached signature, in binary: Terraform refuses an armoured one.
    pub fn sign(&self, data: &[u8]) -> io::Result<Vec<u8>> {
        let key = &self.0.primary_key;
        let password = Password::empty();
        DetachedSignature::sign_binary_data(
            rand::thread_rng(),
            key,
            &password,
            HashAlgorithm::Sha256,
            data,
        )
        .and_then(|signature| signature.to_bytes())
        .map_err(io::Error::other)
    }
}
