//! A real OpenSSH server on a free loopback port, with a home and a key of its own.

use super::{Place, World, eventually};
use std::net::TcpListener;
use std::process::{Child, Stdio};

pub struct Sshd {
    pub name: String,
    /// The host's account.
    pub account: Place,
    port: u16,
    server: Child,
}

impl Sshd {
    pub fn start(world: &World, name: &str) -> Self {
        let account = world.person(name);
        let dir = account.dir.display();
        account.sh("ssh-keygen -q -t ed25519 -N '' -f host_key && ssh-keygen -q -t ed25519 -N '' -f login && cp login.pub authorized_keys").ok();
        // Run as root, sshd wants this folder, which only its service would make.
        let _ = std::fs::create_dir_all("/run/sshd");
        let variables: Vec<String> = account
            .variables
            .iter()
            .map(|(name, value)| format!("\"{name}={}\"", value.display()))
            .collect();
        let program = account
            .sh("PATH=\"$PATH:/usr/sbin\" command -v sshd")
            .ok()
            .stdout
            .trim()
            .to_owned();
        // Another test can take the port between our finding it and sshd's binding it.
        for _ in 0..20 {
            let port = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .port();
            account.write(
                "sshd_config",
                format!(
                    "ListenAddress 127.0.0.1:{port}\nHostKey {dir}/host_key\nAuthorizedKeysFile {dir}/authorized_keys\nPidFile none\n\
                     StrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\nMaxStartups 100\n\
                     KexAlgorithms curve25519-sha256\nSetEnv {}\n",
                    variables.join(" ")
                ),
            );
            account.write("log", "");
            let arguments = [
                "-D",
                "-f",
                &format!("{dir}/sshd_config"),
                "-E",
                &format!("{dir}/log"),
            ];
            let mut server = account
                .command(&program)
                .args(arguments)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let listening = || account.read("log").contains("Server listening");
            eventually("sshd starts or gives up", || {
                listening() || server.try_wait().unwrap().is_some()
            });
            if listening() {
                return Self {
                    name: name.to_owned(),
                    account,
                    port,
                    server,
                };
            }
            server.wait().unwrap();
        }
        panic!("sshd did not start: {}", account.read("log"));
    }

    /// Lets `user` reach this host by its name.
    pub fn admit(&self, user: &Place) {
        self.admit_as(user, &self.name, self.port);
    }

    /// Adds a host to `user`'s SSH config at which nothing listens.
    pub fn add_dead_twin(&self, user: &Place, name: &str) {
        self.admit_as(user, name, 1);
    }

    fn admit_as(&self, user: &Place, name: &str, port: u16) {
        let (config, dir) = (user.home.join("ssh_config"), self.account.dir.display());
        let entry = format!(
            "Host {name}\nHostName 127.0.0.1\nPort {port}\nIdentityFile {dir}/login\nIdentitiesOnly yes\n\
             UserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nLogLevel ERROR\n"
        );
        user.write(
            &config,
            std::fs::read_to_string(&config).unwrap_or_default() + &entry,
        );
        user.git(&format!(
            "config --global core.sshCommand 'ssh -F {}'",
            config.display()
        ));
    }

    /// Every login now runs `command` and nothing else.
    pub fn force_command(&self, command: &str) {
        self.account.write(
            "authorized_keys",
            format!(
                "restrict,command=\"{command}\" {}",
                self.account.read("login.pub")
            ),
        );
    }

    /// Runs `serve` in a namespace with this host's name as its own, so that it is another machine.
    pub fn use_own_host_name(&self) {
        self.force_command(&format!(
            "bwrap --dev-bind / / --unshare-uts --hostname {} git-receipt serve",
            self.name
        ));
    }

    pub fn logins(&self) -> usize {
        self.account
            .read("log")
            .matches("Accepted publickey")
            .count()
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
