//! One end of a connection. A thread reads it all the time, to notice its loss during a run.

use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::protocol::{self, Frame, Message};
use parking_lot::Mutex;
use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

const PING_INTERVAL: Duration = Duration::from_secs(10);
/// Silence this long means that the other side has frozen, or that the network has gone.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(90);
/// How many frames are read ahead of the caller.
const QUEUED_FRAMES: usize = 8;
const CHUNK_BYTES: usize = 64 << 10;

type Output = Mutex<Box<dyn Write + Send>>;

#[derive(Clone)]
pub struct Sender(Arc<Output>);

pub struct Connection {
    pub sender: Sender,
    frames: Receiver<io::Result<Frame>>,
}

fn lost(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidData => Error {
            message: cause.to_string(),
            ..unexpected()
        },
        io::ErrorKind::TimedOut => {
            Error::new(ErrorCode::SyncFailed, "it stopped answering", "try again")
                .of_kind(FailureKind::TimedOut)
        }
        _ => Error::new(
            ErrorCode::SyncFailed,
            "the connection was lost",
            "try again",
        )
        .of_kind(FailureKind::ConnectionLost)
        .caused_by(cause),
    }
}

pub fn unexpected() -> Error {
    Error::new(
        ErrorCode::BadInput,
        "the other side sent a message out of turn",
        "install the same git-receipt on both sides",
    )
}

impl Sender {
    pub fn send(&self, message: &Message) -> Result<()> {
        protocol::write_message(&mut *self.0.lock(), message).map_err(lost)
    }

    pub fn send_data(&self, data: &[u8]) -> Result<()> {
        protocol::write_data(&mut *self.0.lock(), data).map_err(lost)
    }

    /// Sends `heading`, all of `content`, and `End`.
    pub fn send_stream(&self, heading: &Message, mut content: impl Read) -> Result<()> {
        self.send(heading)?;
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let length = content
                .read(&mut buffer)
                .during("read what is to be sent")?;
            if length == 0 {
                return self.send(&Message::End);
            }
            self.send_data(&buffer[..length])?;
        }
    }
}

impl Connection {
    /// `on_loss` is called, on another thread, as soon as `input` ends or fails.
    pub fn new(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        on_loss: impl Fn() + Send + 'static,
    ) -> Self {
        let (queue, frames) = sync_channel(QUEUED_FRAMES);
        thread::spawn(move || read_frames(input, &queue, on_loss));

        let sender = Sender(Arc::new(Mutex::new(Box::new(output))));
        // Weak, so that dropping the connection closes it at once.
        let output = Arc::downgrade(&sender.0);
        thread::spawn(move || ping_until_closed(&output));
        Self { sender, frames }
    }

    /// The other side's own error comes back as an error.
    pub fn frame(&self) -> Result<Frame> {
        let Ok(received) = self.frames.recv() else {
            return Err(lost(io::ErrorKind::UnexpectedEof.into()));
        };
        match received.map_err(lost)? {
            Frame::Message(Message::Error { message, hint }) => {
                Err(Error::new(ErrorCode::BadInput, message, hint))
            }
            frame => Ok(frame),
        }
    }

    pub fn message(&self) -> Result<Message> {
        match self.frame()? {
            Frame::Message(message) => Ok(message),
            Frame::Data(_) => Err(unexpected()),
        }
    }

    /// Copies data up to `End`, and no more than `limit` bytes of it.
    pub fn receive_stream(&self, destination: &mut dyn Write, mut limit: u64) -> Result<()> {
        loop {
            match self.frame()? {
                Frame::Data(data) => {
                    limit = limit
                        .checked_sub(data.len() as u64)
                        .ok_or_else(unexpected)?;
                    destination
                        .write_all(&data)
                        .during("store what was received")?;
                }
                Frame::Message(Message::End) => return Ok(()),
                Frame::Message(_) => return Err(unexpected()),
            }
        }
    }
}

/// Reads to the end even if nobody takes the frames any more, so that the other side never blocks.
fn read_frames(mut input: impl Read, queue: &SyncSender<io::Result<Frame>>, on_loss: impl Fn()) {
    loop {
        match protocol::read_frame(&mut input) {
            Ok(Frame::Message(Message::Ping)) => {}
            Ok(frame) => {
                queue.send(Ok(frame)).or_log("pass on a frame");
            }
            Err(cause) => {
                on_loss();
                queue
                    .send(Err(cause))
                    .or_log("pass on the end of the input");
                return;
            }
        }
    }
}

fn ping_until_closed(output: &Weak<Output>) {
    loop {
        thread::sleep(PING_INTERVAL);
        let Some(output) = output.upgrade() else {
            return;
        };
        if Sender(output).send(&Message::Ping).is_err() {
            return;
        }
    }
}
