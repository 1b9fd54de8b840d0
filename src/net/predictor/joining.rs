//! How a predictor comes to be: it waits for the world, and then for the world's clock.

use std::time::Duration;

use super::{Figures, Predictor};
use crate::Error;
use crate::net::replica::JOIN_TIME;
use crate::net::{Client, Mode, Replica, Subscription};

/// A predictor that has yet to hear all that it needs.
#[derive(Debug)]
pub struct Joining {
    /// Present until the world has come.
    replica: Option<Replica>,
    predictor: Option<Predictor>,
    address: String,
    threads: usize,
}

impl Joining {
    /// Begins to join over a connection that the host keeps. `address` is only for messages.
    #[cfg(target_family = "wasm")]
    pub fn new(transport: Box<dyn crate::net::Transport>, address: &str, player: u8) -> Result<Self, Error> {
        let link = cuework_actors::workers::ProcessBound::new(cuework_server::client::Link::over(transport));
        Self::of(Client(link), player, address, 1)
    }

    /// Takes what the server has sent, and gives the predictor once that is enough.
    #[cfg(target_family = "wasm")]
    pub fn poll(&mut self) -> Result<Option<Predictor>, Error> {
        self.listen(Duration::ZERO)
    }

    fn of(client: Client, player: u8, address: &str, threads: usize) -> Result<Self, Error> {
        let replica = Some(Replica::new(client, Predictor::subscription(player), threads)?);
        Ok(Self { replica, predictor: None, address: address.to_owned(), threads })
    }

    /// Waits up to `wait` for each message.
    fn listen(&mut self, wait: Duration) -> Result<Option<Predictor>, Error> {
        let Self { replica, predictor, address, threads } = self;
        if replica.as_mut().map_or(Ok(false), |replica| replica.join(address, wait))? {
            *predictor = replica.take().map(|replica| Predictor::new(replica, *threads));
        }
        let Some(joined) = predictor else { return Ok(None) };
        while !joined.clock.is_set() {
            if joined.began.elapsed() > JOIN_TIME {
                return Err(Error::Network(format!("cannot join {address}: the server answers no `ping`; upgrade it")));
            }
            joined.ping();
            let Some(arrival) = joined.replica.receive(wait)? else { return Ok(None) };
            joined.take(arrival);
        }
        joined.update()?;
        joined.figures = Figures::default();
        Ok(predictor.take())
    }
}

impl Predictor {
    /// Connects, and waits for the world and its clock. `threads` is as for [`Simulation::new`](crate::Simulation::new).
    ///
    /// It plays as `player`, unless the token is a player's.
    #[cfg(not(target_family = "wasm"))]
    pub fn connect(address: &str, options: &crate::net::Options, player: u8, threads: usize) -> Result<Self, Error> {
        let client = Client::connect_with(address, &options.clone().binary(), Self::subscription(player))?;
        Self::join(client, player, address, threads)
    }

    pub(crate) fn subscription(player: u8) -> Subscription {
        Subscription::new(Mode::Replica).player(player)
    }

    /// Waits for the world of a client that has connected to `address` with [`Predictor::subscription`].
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn join(client: Client, player: u8, address: &str, threads: usize) -> Result<Self, Error> {
        let mut joining = Joining::of(client, player, address, threads)?;
        loop {
            if let Some(predictor) = joining.listen(super::arrivals::PING)? {
                return Ok(predictor);
            }
        }
    }
}
