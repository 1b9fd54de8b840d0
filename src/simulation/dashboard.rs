//! The dashboard of a simulation inside a host.

use std::net::ToSocketAddrs;

use cuework_actors::workers::ProcessBound;
use cuework_inspect::dashboard::{Painter, Tap};
use cuework_server::Dashboard;

use super::Simulation;
use crate::Error;

/// What draws a dashboard's pictures. It looks for an adapter when it is first asked for one.
pub(crate) fn painter() -> Option<Painter> {
    #[cfg(not(feature = "render"))]
    return None;
    #[cfg(feature = "render")]
    {
        use cuework_render::{Gpu, Renderer, Shot};
        let renderer = std::sync::Mutex::new(None);
        Some(std::sync::Arc::new(move |frame, size| {
            let mut renderer = renderer.lock().map_err(|_| "the renderer has stopped".to_owned())?;
            let renderer = renderer.get_or_insert_with(|| Gpu::new().map(|gpu| Renderer::new(&gpu))).as_mut();
            let picture =
                renderer.map_err(|error| error.to_string())?.picture(frame, &Shot { size, camera: None, density: 1.0 });
            picture.map(|picture| picture.pixels).map_err(|error| error.to_string())
        }))
    }
}

impl Simulation {
    /// Serves the tracing dashboard at a loopback address, in place of any earlier one, and gives its URL.
    ///
    /// Its history begins now. Looking changes nothing, but the page can submit commands, and it can pause, step and set the
    /// speed of [`Simulation::advance`].
    ///
    /// ```
    /// let mut simulation = cuework::Simulation::new(&cuework::Scene::from_text("[objects.crate]")?, 1);
    /// println!("the dashboard is at {}", simulation.dashboard("127.0.0.1:0")?);
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn dashboard(&mut self, address: &str) -> Result<String, Error> {
        self.check_process()?;
        self.session.engine.check()?;
        let found = address.to_socket_addrs().ok().and_then(|found| found.min_by_key(std::net::SocketAddr::is_ipv6));
        let found = found
            .ok_or_else(|| Error::Invalid(format!("`{address}` is no address; give one such as 127.0.0.1:7750")))?;
        self.close_dashboard();
        let (tap, handle) = (Tap::default(), self.handle());
        let line = tap.line.clone();
        self.session.observe(Some(Box::new(tap)));
        let dashboard = Dashboard::of_tap(line, move |command| handle.submit(command), found, painter(), self.threads);
        Ok(self.dashboard.insert(ProcessBound::new(dashboard.map_err(Error::Network)?)).url())
    }

    /// Ends the dashboard, with its threads and its history.
    pub fn close_dashboard(&mut self) {
        self.session.observe(None);
        self.dashboard = None;
    }
}
