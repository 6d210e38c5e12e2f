//! HTTPS in front of the sandbox's registry, for protocols that have no plain HTTP.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::Registry;
use super::scripted::{Asked, read_request};

/// A self-signed certificate for 127.0.0.1, with its key.
pub struct Identity {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

pub static IDENTITY: LazyLock<Identity> = LazyLock::new(Identity::generate);

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let length = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, low @ ..0x80] => vec![low],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [vec![tag], length, content].concat()
}

impl Identity {
    fn generate() -> Self {
        let (random, curve) = (SystemRandom::new(), &ECDSA_P256_SHA256_ASN1_SIGNING);
        let key = EcdsaKeyPair::generate_pkcs8(curve, &random).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(curve, key.as_ref(), &random).unwrap();

        let sequence = |parts: &[&[u8]]| der(0x30, parts);
        let oid = |digits: &str| der(0x06, &[&hex::decode(digits).unwrap()]);
        let bits = |bytes: &[u8]| der(0x03, &[&[0], bytes]);
        let time = |text: &str| der(0x17, &[text.as_bytes()]);
        let ecdsa_with_sha256 = sequence(&[&oid("2a8648ce3d040302")]);
        let p256 = sequence(&[&oid("2a8648ce3d0201"), &oid("2a8648ce3d030107")]);
        let common_name = sequence(&[&oid("550403"), &der(0x0c, &[b"test"])]);
        let name = sequence(&[&der(0x31, &[&common_name])]);
        let loopback = sequence(&[&der(0x87, &[&[127, 0, 0, 1]])]);
        let alternative_name = sequence(&[&oid("551d11"), &der(0x04, &[&loopback])]);
        let version_3 = der(0xa0, &[&der(0x02, &[&[2]])]);
        let serial = der(0x02, &[&[1]]);
        let signed = sequence(&[
            &version_3,
            &serial,
            &ecdsa_with_sha256,
            &name,
            &sequence(&[&time("200101000000Z"), &time("491231000000Z")]),
            &name,
            &sequence(&[&p256, &bits(pair.public_key().as_ref())]),
            &der(0xa3, &[&sequence(&[&alternative_name])]),
        ]);
        let signature = pair.sign(&random, &signed).unwrap();
        Self {
            certificate: sequence(&[&signed, &ecdsa_with_sha256, &bits(signature.as_ref())]),
            key: key.as_ref().to_vec(),
        }
    }

    pub fn certificate_pem(&self) -> String {
        pem("CERTIFICATE", &self.certificate)
    }

    #[allow(dead_code, reason = "only the tests against real servers need it")]
    pub fn key_pem(&self) -> String {
        pem("PRIVATE KEY", &self.key)
    }

    #[allow(deprecated, reason = "ring is the only provider that is built")]
    fn server_config(&self) -> ServerConfig {
        let key = PrivateKeyDer::Pkcs8(self.key.clone().into());
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.clone().into()], key)
            .unwrap()
    }
}

fn pem(label: &str, bytes: &[u8]) -> String {
    let lines = bytes
        .chunks(48)
        .map(|line| BASE64_STANDARD.encode(line) + "\n");
    let lines = String::from_iter(lines);
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

pub struct TlsFront {
    /// `127.0.0.1:PORT`.
    pub host: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl TlsFront {
    /// `gate` may give a whole reply in the registry's place. It serves until the tests end.
    pub fn start(
        registry: &Registry,
        gate: impl Fn(&Asked) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let upstream = registry.url("").replace("http://", "").replace('/', "");
        let config = Arc::new(IDENTITY.server_config());
        let asked = Arc::<Mutex<Vec<Asked>>>::default();
        let log = asked.clone();
        let serve = Arc::new(move |socket: TcpStream| -> io::Result<()> {
            let connection = ServerConnection::new(config.clone()).unwrap();
            let mut client = StreamOwned::new(connection, socket);
            let request = read_request(&mut client)?;
            log.lock().unwrap().push(request.clone());
            let reply = match gate(&request) {
                Some(reply) => reply.into_bytes(),
                None => forward(&request, &upstream)?,
            };
            client.write_all(&reply)?;
            client.conn.send_close_notify();
            client.flush()
        });
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(socket));
            }
        });
        Self { host, asked }
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

fn forward(request: &Asked, upstream: &str) -> io::Result<Vec<u8>> {
    let mut server = TcpStream::connect(upstream)?;
    let head = format!("{} {} HTTP/1.0\r\n\r\n", request.method, request.target);
    server.write_all(head.as_bytes())?;
    let (mut rest, mut status) = (BufReader::new(server), String::new());
    rest.read_line(&mut status)?;
    let mut reply = format!("{status}Connection: close\r\n").into_bytes();
    rest.read_to_end(&mut reply)?;
    Ok(reply)
}
