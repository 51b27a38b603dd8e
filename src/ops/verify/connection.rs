//! One end of a connection. It is read all the time, so that its loss is noticed in the middle of a run.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::protocol::{self, Frame, Message};
use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const PING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Sender(Arc<Mutex<Box<dyn Write + Send>>>);

pub struct Link {
    pub sender: Sender,
    frames: Receiver<io::Result<Frame>>,
}

fn lost(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidData => Error {
            message: cause.to_string(),
            ..unexpected()
        },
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
        protocol::write_message(
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner),
            message,
        )
        .map_err(lost)
    }

    pub fn send_data(&self, data: &[u8]) -> Result<()> {
        protocol::write_data(
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner),
            data,
        )
        .map_err(lost)
    }

    /// Sends `heading`, all of `content`, and `End`.
    pub fn send_stream(&self, heading: &Message, mut content: impl Read) -> Result<()> {
        self.send(heading)?;
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = crate::model::error::During::during(
            content.read(&mut buffer),
            "read what is to be sent",
        )? {
            self.send_data(&buffer[..length])?;
        }
        self.send(&Message::End)
    }
}

impl Link {
    pub fn new(
        mut input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        on_loss: impl Fn() + Send + 'static,
    ) -> Self {
        let (queue, frames) = sync_channel(8);
        std::thread::spawn(move || {
            loop {
                match protocol::read_frame(&mut input) {
                    Ok(Frame::Message(Message::Ping)) => {}
                    Ok(frame) => drop(queue.send(Ok(frame))),
                    Err(cause) => {
                        on_loss();
                        return drop(queue.send(Err(cause)));
                    }
                }
            }
        });
        let sender = Sender(Arc::new(Mutex::new(Box::new(output))));
        // Weak, so that dropping the link closes the connection at once.
        let output = Arc::downgrade(&sender.0);
        std::thread::spawn(move || {
            std::thread::sleep(PING_INTERVAL);
            while output
                .upgrade()
                .is_some_and(|output| Sender(output).send(&Message::Ping).is_ok())
            {
                std::thread::sleep(PING_INTERVAL);
            }
        });
        Self { sender, frames }
    }

    /// The other side's own error comes back as an error.
    pub fn frame(&self) -> Result<Frame> {
        match self
            .frames
            .recv()
            .unwrap_or_else(|_| Err(io::ErrorKind::UnexpectedEof.into()))
            .map_err(lost)?
        {
            Frame::Message(Message::Error { message, hint }) => {
                Err(Error::new(ErrorCode::BadInput, message, hint))
            }
            frame => Ok(frame),
        }
    }

    pub fn message(&self) -> Result<Message> {
        if let Frame::Message(message) = self.frame()? {
            Ok(message)
        } else {
            Err(unexpected())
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
                    crate::model::error::During::during(
                        destination.write_all(&data),
                        "store what was received",
                    )?;
                }
                Frame::Message(Message::End) => return Ok(()),
                Frame::Message(_) => return Err(unexpected()),
            }
        }
    }
}
