-- He flexes at each stop of his round, and stays at the first one after the alarm.
function onEvent(self, event)
  if event.event == "arrived" then
    animator.playLayer(self, "arms")
    command { cmd = "signal", name = "flex" }
    if read { cmd = "evaluate", object = "guard", gates = { "%Plant@Lock:Unlocked" } }.passes then
      command { cmd = "halt" }
    end
  end
end
