//! Claims about endpoints, against servers that the tests themselves start.

use super::*;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Gives its origin, and the request lines that it has received. `/away` redirects to `away`.
fn serve(away: String) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, requests) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::new(Mutex::new(Vec::new())),
    );
    let (origin, log) = (
        format!("http://{}", listener.local_addr().unwrap()),
        Arc::clone(&requests),
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .remove(0);
            let reply = match request.split(' ').nth(1).unwrap() {
                "/health" => "200 OK".to_owned(),
                "/private" => "401 No".to_owned(),
                "/old" => "302 Moved\r\nLocation: /health".to_owned(),
                "/away" => format!("302 Moved\r\nLocation: {away}"),
                _ => "404 No".to_owned(),
            };
            log.lock().unwrap().push(request);
            write!(stream, "HTTP/1.1 {reply}\r\n\r\n").unwrap();
        }
    });
    (origin, requests)
}

#[test]
fn an_endpoint_is_asked_with_get_only() {
    let (project, (origin, requests)) = (World::new().project("first"), serve(String::new()));
    claims(&project, &format!("{origin}/health returns 200."))
        .ok()
        .says("/health gave 200");
    judged(
        &project,
        &format!("{origin}/old returns 200."),
        "PROVEN",
        &[],
    );
    judged(
        &project,
        &format!("{origin}/users returns 200."),
        "UNPROVEN",
        &["endpoint-failed"],
    );
    judged(
        &project,
        &format!("{origin}/private returns 200."),
        "PARTIAL",
        &["detail-differs"],
    );
    judged(
        &project,
        &format!("The server is running at {origin}."),
        "PARTIAL",
        &["detail-differs"],
    );
    judged(
        &project,
        &format!("DELETE {origin}/users returns 204."),
        "UNAVAILABLE",
        &["not-checkable"],
    );
    let requests = requests.lock().unwrap();
    assert!(
        requests.len() == 6 && requests.iter().all(|request| request.starts_with("GET /")),
        "{requests:?}"
    );
}

#[test]
fn only_the_three_loopback_names_are_followed() {
    // 127.1 is our own second server, under a name that the gate does not take for loopback.
    let (other, requests) = serve(String::new());
    let other = other.replace("127.0.0.1", "127.1");
    let (project, (origin, _)) = (
        World::new().project("first"),
        serve(format!("{other}/health")),
    );
    claims(&project, &format!("{origin}/away returns 200."))
        .exits(4)
        .says("redirects away");
    judged(
        &project,
        &format!("{other}/health returns 200."),
        "UNPROVEN",
        &["no-claims"],
    );
    assert_eq!(requests.lock().unwrap().len(), 0);
}

#[test]
fn a_stopped_server_refutes_only_what_is_said_of_the_present() {
    // Nobody can listen on the client's end of an open connection.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (project, origin) = (
        World::new().project("first"),
        format!("http://{}", held.local_addr().unwrap()),
    );
    judged(
        &project,
        &format!("The server is running at {origin}."),
        "UNPROVEN",
        &["endpoint-failed"],
    );
    judged(
        &project,
        &format!("{origin}/health returned 200."),
        "UNAVAILABLE",
        &["not-checkable"],
    );
    let still = format!("{origin}/health returned 200. The server is still running.");
    judged(&project, &still, "UNPROVEN", &["endpoint-failed"]);
}

#[test]
fn a_proxy_in_the_environment_is_not_used() {
    let (origin, requests) = serve(String::new());
    let (proxy, proxied) = serve(String::new());
    let mut project = World::new().project("first");
    for variable in ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"] {
        project = project.with_env(variable, &proxy);
    }

    let claim = format!("{origin}/health returns 200.");
    judged(&project, &claim, "PROVEN", &[]);
    assert_eq!(*requests.lock().unwrap(), ["GET /health HTTP/1.1"]);
    assert_eq!(proxied.lock().unwrap().len(), 0);
}

#[test]
fn a_redirect_to_localhost_is_followed_and_its_target_is_encoded() {
    let (other, requests) = serve(String::new());
    let other = other.replace("127.0.0.1", "localhost");
    let (origin, _) = serve(format!("{other}/é`>?q=\"a|b^\\}}\"#part"));
    let project = World::new().project("first");

    judged(
        &project,
        &format!("{origin}/away returns 404."),
        "PROVEN",
        &[],
    );
    assert_eq!(
        *requests.lock().unwrap(),
        ["GET /%C3%A9%60%3E?q=%22a|b^\\}%22 HTTP/1.1"]
    );
}

#[test]
fn a_server_that_never_answers_refutes_nothing() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = World::new().project("first");
    set_rules(&project, "budget = \"1s\"");

    let claim = format!(
        "http://{}/health returns 200.",
        silent.local_addr().unwrap()
    );
    claims(&project, &claim)
        .exits(4)
        .says("got no answer: timed out");
}
