# How a node forgets. Nothing is learned here: the examples are just run.
#
# After firing, a node's level returns to its resting bias, and covers half of the remaining distance
# in each half-life:  level = resting_bias + (output - resting_bias) * 2 ** (-pause / half_life)
description: A node's level halves its distance from home in every half-life.

nodes:
  # A stimulus of 1 lifts this node from 0.25 to 1.25.
  memory: {flavor: linear, resting_bias: 0.25, half_life: 2}
  # A node fires only when something reaches it, so the probe is there to make the reader look.
  probe:  {flavor: linear}
  reader: {flavor: linear}

links:
  - {from: memory, to: reader}
  - {from: probe, to: reader, weight: 0}

inputs: [memory, probe]
outputs: [reader]

# Each target is the formula above, so every error should be 0. See them go wrong with
#   flavornet run decay --set nodes.memory.half_life=4
examples:
  - {name: no pause, text: memory probe, gap: 0, target: [0.25 + 1]}
  - {name: pause 1, text: memory probe, gap: 1, target: [0.25 + 2**-0.5]}
  - {name: pause 2, text: memory probe, gap: 2, target: [0.25 + 1/2]}
  - {name: pause 4, text: memory probe, gap: 4, target: [0.25 + 1/4]}
  - {name: pause 8, text: memory probe, gap: 8, target: [0.25 + 1/16]}
  # Decay is worked out when it is needed, so a long pause costs no more than a short one.
  - {name: pause 1e9, text: memory probe, gap: 1e9, target: [0.25]}
  # A second stimulus builds on the half that is left of the first: (1/2 + 1) / 2.
  - {name: "twice, then pause 2", text: memory memory probe, gap: 2, target: [0.25 + 3/4]}
