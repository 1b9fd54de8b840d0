-- He flexes at each stop of his round.
function onEvent(self, event)
  if event.event == "arrived" then
    animator.playLayer(self, "arms")
    command { cmd = "signal", name = "flex" }
  end
end
