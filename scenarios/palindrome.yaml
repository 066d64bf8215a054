# Palindromes of six bits, with no hidden node.
#
# Give each bit the opposite weight of its mirror image, and every palindrome has a net input of 0, at
# the crest of an output's sine; the other patterns fall on its flanks. What the paper lacked was a way
# to tell crest from flank. A softmax over the two outputs is one: a logistic function of their difference.
description: Six inputs and two sine outputs recognise palindromes, with no hidden node.
engine: compiled

nodes:
  bit:   {size: 6, flavor: linear, learn: []}
  class: {names: [palindrome, other]}

links:
  - {from: bit, to: class, weight: {uniform: [-1, 1]}}

inputs: [bit]
outputs: [class]

examples: {file: data/palindromes.tsv, inputs: bit*, target: class}

train:
  rule: adam
  loss: softmax
  learn: [weight, offset, connection_bias, resting_bias]
  rate: 0.2
  batch: 64
  tolerance: 0.4
  max_passes: 5000
