function onEvent(self, event)
  if event.event == "action_completed" and event.group == "Pick" and math.random() < 0.97 then
    command { cmd = "execute", action = "Open" }
  end
end
