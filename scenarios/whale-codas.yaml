# Sperm whales exchange codas: short runs of clicks, whose rhythm tells one type from another.
#
# One input node hears every click alike, so all that the network has to go on is their timing. Each
# memory node adds the clicks up while it forgets at its own speed, and the pattern of their levels at the
# last click stands for the rhythm. For the control, space the clicks evenly, which leaves only their number:
#   flavornet run whale-codas --set examples.gap=0.15
#
# The codas were recorded and labelled by the Dominica Sperm Whale Project, and released with
# Sharma and others (2024), Nature Communications 15:3617. They are not bundled.
description: Tells sperm whale codas apart by the timing of their clicks (needs the public data).
engine: compiled

nodes:
  click:  {flavor: linear, learn: []}
  memory: {size: 16, flavor: linear, half_life: {geometric: [0.02, 2]}, learn: [half_life]}
  rhythm: {size: 128, offset: {uniform: [-pi, pi]}}
  type:   {names: from-data}

links:
  - {from: click, to: memory, learn: []}
  - {from: memory, to: rhythm, weight: {uniform: [-4, 4]}}
  - {from: rhythm, to: type}

inputs: [click]
outputs: [type]

examples:
  file: DominicaCodas.csv
  source: Get it from https://github.com/pratyushasharma/sw-combinatoriality.
  gaps: ICI*  # seconds between clicks, padded with zeros
  target: CodaType
  exclude: {CodaType: "*NOISE"}

train: {rule: adagrad, loss: softmax, learn: [weight, offset], rate: 0.05, shuffle: true, max_passes: 60}

test: {folds: 5}
