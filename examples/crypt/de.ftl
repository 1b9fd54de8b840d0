task-door = Blau ist in der Kapelle eingesperrt. Rot, zieh die Tür auf.
task-torch = Nimm die Fackel von der Säule.
task-plates = Zwei Runen sind erwacht. Stellt euch zugleich auf beide.
task-key = Blau, nimm den Schlüssel vom Altar und schließ das Gitter auf.
task-stairs = Steigt die Treppe hinab.
task-brazier = Entzündet die Feuerschale.
task-monk = Kommt am Wächter vorbei und findet den Mönch.
task-lift = Steigt zusammen in den Aufzug und zieht den Hebel.
task-out = Ihr seid draußen. Und der Mönch?
task-done = Ihr seid alle drei frei.
gold = { $gold ->
    [0] Kein Gold
    [one] 1 Münze von 5
   *[other] { $gold } Münzen von 5
}
ending = Tageslicht!

Grab = Anpacken
ring-bell = Die Glocke läuten
take-torch = Die Fackel nehmen
take-key = Den Schlüssel nehmen
unlock = Das Gitter aufschließen
descend = Hinabsteigen
light-brazier = Die Feuerschale entzünden
pull-lever = Den Hebel ziehen

needs-key = Dafür braucht ihr einen Schlüssel.
needs-runes = Zwei Runen halten den Käfig verschlossen.
needs-blue = Nicht ohne Blau.
needs-flame = Das kann nur, wer die Fackel trägt.
needs-both = Ihr müsst beide im Aufzug stehen.
refused-done = Das ist erledigt.
refused-playing = Einen Moment noch.

challenge = <shake>Diebe!</>
plea = Ist da jemand? <wave>Hier drüben!</>
ask-who = Wer bist du?
answer-who = Der Glöckner. Ich wollte Kerzen holen, vor drei Tagen.
ask-guard = Was will der Wächter?
answer-guard = Nur euer Gold. Für die Türen ist er zu groß.
ask-come = Komm mit uns.
answer-come = Gern! Zum Aufzug, alle drei.
