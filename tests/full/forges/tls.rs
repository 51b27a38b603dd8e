//! `publish` over TLS, through a proxy.

use crate::support::World;
use crate::support::forge::{Forge, TOKEN};
use std::io::{BufRead, BufReader};

/// A proxy that plays the other end itself: it ends the TLS, and passes the rest on to the stand-in.
const PROXY: &str = r#"
import select, socket, ssl, sys
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("site.pem", "site.key")
listener = socket.create_server(("127.0.0.1", 0))
listener.settimeout(120)
print(listener.getsockname()[1], flush=True)
while True:
    client = listener.accept()[0]
    request = b""
    while not request.endswith(b"\r\n\r\n"):
        request += client.recv(999)
    open("proxied", "ab", 0).write(request)
    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    try:
        ends = [context.wrap_socket(client, server_side=True), socket.create_connection(("127.0.0.1", int(sys.argv[1])))]
        while data := (ready := select.select(ends, [], [])[0][0]).recv(99999):
            ends[1 - ends.index(ready)].sendall(data)
    except OSError:
        pass
"#;

#[test]
fn the_systems_proxy_and_certificates_are_used() {
    let world = World::new();
    let (place, office) = (world.published_project("ana"), world.person("office"));
    let forge = Forge::start("github", &world.remote().dir);
    let new_key = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    office
        .sh(&format!(
            "{new_key} -subj /CN=office -keyout ca.key -out ca.pem && {new_key} -subj /CN=site -keyout site.key -out site.pem \
             -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:forge.invalid -addext basicConstraints=CA:FALSE"
        ))
        .ok();
    let port = forge.url.rsplit(':').next().unwrap();
    let mut proxy = office
        .command("python3")
        .args(["-c", PROXY, port])
        .spawn()
        .unwrap();
    let proxy_port = BufReader::new(proxy.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();

    let place = forge
        .serve(&place)
        .with_env("HTTPS_PROXY", format!("http://127.0.0.1:{proxy_port}"));
    place.git("config receipt.forgeUrl https://forge.invalid");
    let untrusted = place.receipt("publish");
    let requests_before = forge.state().requests.len();
    let trusted = place
        .with_env("SSL_CERT_FILE", office.dir.join("ca.pem"))
        .receipt("publish");
    proxy.kill().unwrap();
    proxy.wait().unwrap();

    untrusted.refuses("SSL_CERT_FILE");
    assert_eq!(requests_before, 0);
    trusted.ok().says("Posted");
    assert!(
        office
            .read("proxied")
            .starts_with("CONNECT forge.invalid:443")
            && !office.read("proxied").contains(TOKEN)
    );
}
