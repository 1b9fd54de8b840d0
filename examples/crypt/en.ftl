task-door = Blue is locked in the chapel. Red, pull its door open.
task-torch = Take the torch from its pillar.
task-plates = Two runes have woken. Stand on both at once.
task-key = Blue, take the key from the altar and unlock the gate.
task-stairs = Go down the stairs.
task-brazier = Light the brazier.
task-monk = Get past the guard, and find the monk.
task-lift = Board the lift together, and pull its lever.
task-out = You are out. And the monk?
task-done = All three of you are free.
gold = { $gold ->
    [0] No gold
    [one] 1 coin of 5
   *[other] { $gold } coins of 5
}
ending = Daylight!

Grab = Take hold
ring-bell = Ring the bell
take-torch = Take the torch
take-key = Take the key
unlock = Unlock the gate
descend = Go down
light-brazier = Light the brazier
pull-lever = Pull the lever

needs-key = It needs a key.
needs-runes = Two runes hold the cage shut.
needs-blue = Not without Blue.
needs-flame = Whoever has the torch must do it.
needs-both = You must both be on the lift.
refused-done = That is done.
refused-playing = Wait a moment.

challenge = <shake>Thieves!</>
plea = Is someone there? <wave>Over here!</>
ask-who = Who are you?
answer-who = The bell-ringer. I came down for candles, three days ago.
ask-guard = What does the guard want?
answer-guard = Only your gold. He is too tall for the doorways.
ask-come = Come with us.
answer-come = Gladly! To the lift, all three of us.
