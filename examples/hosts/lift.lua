-- The lift sets off half a second after someone steps onto it.

function onCollisionEnter(self, event)
  if event.other == "hero" then self.state.waited = 0 end
end

function onTick(self)
  if self.state.waited then self.state.waited = self.state.waited + 1 end
  if self.state.waited == 30 then command { cmd = "execute", action = "Rise" } end
end
