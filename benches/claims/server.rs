//! A loopback port of the benchmark's own: one that answers, or one that refuses.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

pub fn serve(routes: BTreeMap<String, u16>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let port = listener.local_addr().expect("an address").port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let target = head
                .first()
                .and_then(|line| line.split(' ').nth(1))
                .unwrap_or_default();
            let status = routes
                .get(target)
                .or(routes.get(target.split('?').next().unwrap_or_default()));
            let _ = write!(
                stream,
                "HTTP/1.1 {} -\r\nContent-Length: 0\r\n\r\n",
                status.unwrap_or(&404)
            );
        }
    });
    port
}

/// Nobody can listen on the client's end of a connection for as long as that is open.
pub struct ClosedPort {
    pub number: u16,
    _held: (TcpListener, TcpStream),
}

impl ClosedPort {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let client = listener
            .local_addr()
            .and_then(TcpStream::connect)
            .expect("a connection");
        Self {
            number: client.local_addr().expect("an address").port(),
            _held: (listener, client),
        }
    }
}
